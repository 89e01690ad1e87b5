//! The guard: a thread beside each command, outside the sandbox, that judges what Landlock can't.
//!
//! A seccomp filter stops the command at each call that names an address. The guard reads the address
//! from the command's memory, and either lets the call proceed or fails it. The kernel reads the address
//! again as it proceeds, so a program that rewrites it from another thread can get past the guard, though
//! not past Landlock. Closing that gap takes `pidfd_getfd`, which Docker's default profile refuses.
//!
//! The guard also stands in for a few things that Landlock could only grant too widely. There it does
//! the work itself, and so leaves no such gap.

mod caller;
mod connections;
mod destination;
mod exceptions;
mod ip_sockets;
mod own_sockets;
mod stand_ins;
mod unix_sockets;

use std::cell::OnceCell;
use std::path::Path;
use std::sync::mpsc;
use std::{fs, io, thread};

use rustix::io::Errno;

use self::caller::Caller;
use self::connections::Connections;
pub use self::own_sockets::grants_for_own_sockets;
use crate::grants::{Access, Grant};
use crate::kernel::{self, Answer, Call, Listener, Restrictions};
use crate::refusal::Refusals;
use crate::sandbox::Sandbox;

/// Returns why commands can't have a guard on this system, if they can't.
pub fn obstacle() -> Option<&'static str> {
    let ptrace_scope = fs::read_to_string("/proc/sys/kernel/yama/ptrace_scope").unwrap_or_default();
    if matches!(ptrace_scope.trim(), "2" | "3") {
        return Some("kernel.yama.ptrace_scope is above 1");
    }
    if !Path::new("/proc/thread-self/children").exists() {
        return Some("this kernel's /proc does not list a process's children");
    }
    let trial = || kernel::restrict_calls(Restrictions { guarded: true, ..Restrictions::default() }).is_ok();
    let works = thread::Builder::new().spawn(trial).is_ok_and(|thread| thread.join().unwrap_or(false));
    (!works).then_some(
        "Tenax can't use a seccomp listener here (WSL2 may have taken it, and a systemd unit needs seccomp in \
         its SystemCallFilter)",
    )
}

/// Starts the guard of one command, if it is to have one. It returns the function that puts a thread, and all
/// that it starts, under the command's filter.
pub fn prepare(
    sandbox: &Sandbox,
    refusals: &Refusals,
) -> io::Result<impl FnOnce() -> io::Result<()> + Send + use<>> {
    let (restrictions, (sender, receiver)) = (sandbox.restrictions(), mpsc::channel());
    if restrictions.is_some_and(|it| it.guarded) {
        let (sandbox, refusals) = (sandbox.clone(), refusals.clone());
        let guard = move || receiver.recv().map(|listener| serve(&listener, sandbox, refusals));
        thread::Builder::new().name("guard".into()).spawn(guard)?;
    }
    Ok(move || match restrictions.map(kernel::restrict_calls).transpose()?.flatten() {
        Some(listener) => sender.send(listener).map_err(|_| io::Error::other("its guard has ended")),
        None => Ok(()),
    })
}

fn serve(listener: &Listener, sandbox: Sandbox, refusals: Refusals) {
    let bounds = Bounds { sandbox, grants: OnceCell::new() };
    let mut connections = Connections::new(&bounds, refusals);
    while let Some(call) = listener.next_call() {
        listener.answer(&call, judge(&call, &bounds, &mut connections).unwrap_or_else(Answer::Fail));
    }
}

fn judge(call: &Call, bounds: &Bounds, connections: &mut Connections) -> Result<Answer, Errno> {
    let caller = Caller::new(call.thread);
    match call.number {
        libc::SYS_connect | libc::SYS_sendto | libc::SYS_sendmsg | libc::SYS_sendmmsg => {
            for destination in destination::of(call, &caller)? {
                connections.check(&caller, call.arguments[0], destination)?;
            }
            Ok(Answer::Proceed)
        }
        _ => stand_ins::answer(call, &caller, bounds),
    }
}

/// A command's sandbox with its grants, which are listed only if the guard needs them.
struct Bounds {
    sandbox: Sandbox,
    grants: OnceCell<Vec<Grant>>,
}

impl Bounds {
    /// Returns whether `access` is granted to `path`, which has no symlink in it.
    fn allows(&self, access: Access, path: &Path) -> bool {
        let grants = self.grants.get_or_init(|| self.sandbox.grants());
        grants.iter().any(|grant| grant.access == access && path.starts_with(&grant.path))
    }
}
