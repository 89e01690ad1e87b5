//! The guard's part on systems other than Linux, where commands have none.

use std::io;

use crate::grants::Grant;
use crate::refusal::Refusals;
use crate::sandbox::Sandbox;

pub fn obstacle() -> Option<&'static str> {
    Some("this system is not Linux")
}

/// Returns a function that fails for a reviewer's command, which must not run with a network.
pub fn prepare(
    sandbox: &Sandbox,
    _refusals: &Refusals,
) -> io::Result<impl FnOnce() -> io::Result<()> + Send + use<>> {
    let is_for_review = sandbox.is_for_review();
    Ok(move || if is_for_review { Err(io::ErrorKind::Unsupported.into()) } else { Ok(()) })
}

pub fn grants_for_own_sockets(_sandbox: &Sandbox, _grants: &[Grant]) -> Vec<Grant> {
    Vec::new()
}
