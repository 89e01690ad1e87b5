//! Deleting what a session leaves on disk.

use std::fs;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, CWD, Dir, Mode, OFlags, fchmod, openat, unlinkat};
use rustix::io::Errno;
use rustix::path::Arg;
use tenax_core::ids::SessionId;

use crate::sandbox::Sandbox;

/// The depth to which folders are deleted. It bounds the stack and the open files that a deletion needs.
const DEEPEST: usize = 100;

impl Sandbox {
    /// Deletes a session's private workspace, and the shell state and long outputs of everyone in it.
    pub async fn remove_session(&self, session: SessionId) {
        let paths = &self.policy.paths;
        remove_those([paths.sessions(), paths.private_folders()], move |it| it == session).await;
    }

    /// Deletes the private workspaces of each session that `is_gone`.
    pub async fn prune_private_folders(&self, is_gone: impl Fn(SessionId) -> bool + Send + 'static) {
        remove_those([self.policy.paths.private_folders()], is_gone).await;
    }
}

/// Deletes the entries of `folders` whose names begin with the id of a session that `is_gone`.
async fn remove_those<const N: usize>(
    folders: [PathBuf; N],
    is_gone: impl Fn(SessionId) -> bool + Send + 'static,
) {
    let session_of = |path: &Path| path.file_name()?.to_str()?.split('.').next()?.parse().ok();
    let removed = tokio::task::spawn_blocking(move || {
        let entries = folders.iter().flat_map(fs::read_dir).flatten().flatten().map(|entry| entry.path());
        for path in entries.filter(|path| session_of(path).is_some_and(&is_gone)) {
            if let Err(error) = remove(CWD, path.as_path(), DEEPEST) {
                tracing::warn!(%error, path = %path.display(), "a deleted session's folder is left");
            }
        }
    });
    removed.await.ok();
}

/// Deletes a file or a folder, even one that is read-only, as Go's module cache is. It follows no link.
fn remove(parent: BorrowedFd<'_>, name: impl Arg + Copy, depth: usize) -> Result<(), Errno> {
    if matches!(unlinkat(parent, name, AtFlags::empty()), Ok(()) | Err(Errno::NOENT)) {
        return Ok(());
    }
    let depth = depth.checked_sub(1).ok_or(Errno::NAMETOOLONG)?;
    let folder = open_unlocked(parent, name)?;
    let entries: Vec<_> = Dir::read_from(&folder)?.collect::<Result<_, _>>()?;
    let names = entries.iter().map(|entry| entry.file_name()).filter(|it| ![c".", c".."].contains(it));
    // One entry that stays is no reason to keep the others.
    names.map(|name| remove(folder.as_fd(), name, depth)).fold(Ok(()), Result::and)?;
    unlinkat(parent, name, AtFlags::REMOVEDIR)
}

/// Opens a folder, and gives its owner all rights to it.
fn open_unlocked(parent: BorrowedFd<'_>, name: impl Arg + Copy) -> Result<OwnedFd, Errno> {
    let flags = OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    // A folder that can't be read can't be opened either. Linux can still hold on to it by its path.
    #[cfg(target_os = "linux")]
    if let Ok(held) = openat(parent, name, flags | OFlags::PATH, Mode::empty()) {
        rustix::fs::chmod(format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(&held)), Mode::RWXU)
            .ok();
    }
    let folder = openat(parent, name, flags, Mode::empty())?;
    fchmod(&folder, Mode::RWXU).ok();
    Ok(folder)
}
