//! A seccomp filter that forbids new sockets. Unlike Landlock's rules, it cuts off UDP and Unix sockets on every kernel.

use std::io;

use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};

/// Applies the filter to this thread and all that it starts. `io_uring` could make a socket too, so it is forbidden as well.
pub fn restrict_this_thread() -> io::Result<()> {
    let forbidden = [libc::SYS_socket, libc::SYS_io_uring_setup].map(|call| (call as _, Vec::new()));
    let (architecture, denial) =
        (std::env::consts::ARCH.try_into(), SeccompAction::Errno(libc::EACCES.unsigned_abs()));
    let filter =
        architecture.and_then(|it| SeccompFilter::new(forbidden.into(), SeccompAction::Allow, denial, it));
    let program = filter.and_then(BpfProgram::try_from).map_err(io::Error::other)?;
    seccompiler::apply_filter(&program).map_err(io::Error::other)
}
