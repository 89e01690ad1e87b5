//! The calls that the guard makes in a command's place, because Landlock could only grant them too widely.
//!
//! A grant of `/proc`, `/dev/shm` or `/dev/pts` would show a guest other people's command lines, shared
//! memory and terminals. So it has no such grant, and the guard hands it the part that is its own.

use std::fs;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};

use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;

use super::Bounds;
use super::caller::{Caller, errno};
use crate::grants::{Access, SHARED_MEMORY};
use crate::kernel::{self, Answer, Call};
use crate::processes;
use crate::sandbox::Sandbox;

/// The files that a guest may read about its own processes and their threads.
#[rustfmt::skip]
const PROCESS_FILES: &[&str] = &[
    "auxv", "cgroup", "children", "cmdline", "comm", "cpuset", "environ", "io", "limits", "maps", "mountinfo",
    "mounts", "oom_score_adj", "smaps", "smaps_rollup", "stat", "statm", "status",
];

pub fn answer(call: &Call, caller: &Caller, bounds: &Bounds) -> Result<Answer, Errno> {
    let ([first, second, third, fourth, ..], sandbox) = (call.arguments, &bounds.sandbox);
    let shared = |address| in_shared_memory(sandbox, &caller.read_path(address).ok()?);
    let link =
        |from, to| Some(fs::hard_link(shared(from)?, shared(to)?).map(|()| Answer::Done).map_err(errno));
    let unlink = |path| Some(fs::remove_file(shared(path)?).map(|()| Answer::Done).map_err(errno));
    let answer = match call.number {
        libc::SYS_truncate => Some(truncate(caller, bounds, first, second)),
        libc::SYS_ioctl => open_terminal(caller, first, third),
        libc::SYS_openat => {
            open(caller, sandbox, Some(first).filter(|&it| it as i32 != libc::AT_FDCWD), second, third)
        }
        libc::SYS_linkat => link(second, fourth),
        libc::SYS_unlinkat => unlink(second),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_open => open(caller, sandbox, None, first, second),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_link => link(first, second),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_unlink => unlink(first),
        _ => None,
    };
    // What is none of the guard's business is left to Landlock.
    answer.unwrap_or(Ok(Answer::Proceed))
}

/// Truncates a file that the command may write, on a kernel whose Landlock would let it truncate any.
fn truncate(caller: &Caller, bounds: &Bounds, path: u64, length: u64) -> Result<Answer, Errno> {
    let path = caller.resolve(&caller.read_path(path)?)?;
    if !bounds.allows(Access::Write, &path) {
        return Err(Errno::ACCESS);
    }
    let held = kernel::open_following_no_link(&path)?;
    let flags = OFlags::WRONLY | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
    let file = rustix::fs::open(format!("/proc/self/fd/{}", held.as_raw_fd()), flags, Mode::empty())?;
    rustix::fs::ftruncate(file, length).map(|()| Answer::Done)
}

/// Opens the other end of a pseudo-terminal whose master the caller holds.
fn open_terminal(caller: &Caller, master: u64, flags: u64) -> Option<Result<Answer, Errno>> {
    let about = fs::read_to_string(caller.entry(format!("fdinfo/{}", master as i32))).ok()?;
    let path = format!("/dev/pts/{}", processes::field(&about, "tty-index")?);
    Some(hand_over(Path::new(&path), flags, OFlags::RWMODE | OFlags::NONBLOCK))
}

fn open(
    caller: &Caller,
    sandbox: &Sandbox,
    folder: Option<u64>,
    path: u64,
    flags: u64,
) -> Option<Result<Answer, Errno>> {
    let mut path = caller.read_path(path).ok()?;
    if let Some(folder) = folder.filter(|_| path.is_relative()) {
        path = fs::read_link(caller.descriptor(folder)).ok()?.join(path);
    }
    if let Some(file) = in_shared_memory(sandbox, &path) {
        return Some(hand_over(&file, flags, OFlags::RWMODE | OFlags::CREATE | OFlags::EXCL | OFlags::TRUNC));
    }
    Some(hand_over(&own_process_file(caller, sandbox, &path)?, flags, OFlags::empty()))
}

/// Opens `path` for the caller, with those of its `flags` that are `kept`.
fn hand_over(path: &Path, flags: u64, kept: OFlags) -> Result<Answer, Errno> {
    let flags = OFlags::from_bits_retain(flags as u32);
    let always = OFlags::NOFOLLOW | OFlags::NOCTTY | OFlags::CLOEXEC;
    let file = rustix::fs::open(path, flags & kept | always, Mode::RUSR | Mode::WUSR)?;
    Ok(Answer::File { file, close_on_exec: flags.contains(OFlags::CLOEXEC) })
}

/// Returns the principal's own file that stands for `path`, if that is directly in `/dev/shm`.
fn in_shared_memory(sandbox: &Sandbox, path: &Path) -> Option<PathBuf> {
    let name = path.file_name().filter(|_| path.parent() == Some(Path::new(SHARED_MEMORY)))?;
    Some(sandbox.account.shared_memory.join(name))
}

/// Returns the file in `/proc` that the caller means by `path`, if that is about a process of its principal.
fn own_process_file(caller: &Caller, sandbox: &Sandbox, path: &Path) -> Option<PathBuf> {
    let path = if path == Path::new("/etc/mtab") { Path::new("/proc/mounts") } else { path };
    let parts: Vec<_> =
        path.strip_prefix("/proc").ok()?.iter().map(|part| part.to_str()).collect::<Option<_>>()?;
    let (process, rest) = match parts.as_slice() {
        ["mounts"] | ["net", _] => (caller.thread, parts.as_slice()),
        ["thread-self", rest @ ..] => (caller.thread, rest),
        ["self", rest @ ..] => (caller.process()?, rest),
        [id, rest @ ..] => (id.parse().ok().filter(|&id| is_own(caller, sandbox, id))?, rest),
        [] => return None,
    };
    let is_harmless = match rest {
        ["net", table] => ["dev", "if_inet6", "route", "tcp", "tcp6", "udp", "udp6"].contains(table),
        ["task", thread, file] => thread.parse::<u32>().is_ok() && PROCESS_FILES.contains(file),
        [file] => PROCESS_FILES.contains(file),
        _ => false,
    };
    is_harmless.then(|| format!("/proc/{process}/{}", rest.join("/")).into())
}

fn is_own(caller: &Caller, sandbox: &Sandbox, process: u32) -> bool {
    let roots = sandbox.policy.watchdog.roots_of(sandbox.principal());
    caller.process() == Some(process) || processes::with_ancestors(process).any(|it| roots.contains(&it))
}
