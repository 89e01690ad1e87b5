//! The kernel's part on systems other than Linux, which have no sandbox. Approvals stand in for it.

use std::io;

use crate::config::Network;
use crate::grants::Grant;

pub const CAN_FILTER: bool = false;

pub fn landlock_version() -> Option<u8> {
    None
}

pub fn confine<'a, T: Send>(
    _grants: impl IntoIterator<Item = &'a Grant>,
    _network: Network,
    work: impl FnOnce() -> io::Result<T> + Send,
) -> io::Result<T> {
    work()
}

pub fn seal_process() -> io::Result<()> {
    Ok(())
}
