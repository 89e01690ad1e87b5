//! The sockets that the running commands of one principal hold.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::unix_sockets;
use crate::grants::{Access, Grant, SHARED_MEMORY, TMP};
use crate::paths::real_paths;
use crate::processes;
use crate::sandbox::Sandbox;

/// The version of Landlock that brought rules for socket files.
const SOCKET_FILES_SINCE: u8 = 9;

/// A principal's sockets as they were at the last look: for each inode, a link in `/proc` that led to it.
#[derive(Default)]
pub struct OwnSockets(HashMap<u64, PathBuf>);

impl OwnSockets {
    /// Returns whether commands of the sandbox's principal hold all of `inodes`.
    pub fn include(&mut self, sandbox: &Sandbox, inodes: &[u64]) -> bool {
        // It looks twice, since `/proc` can skip a process while its siblings come and go.
        for _ in 0..2 {
            if self.still_include(inodes) {
                return true;
            }
            self.0 = held_by_principal(sandbox);
        }
        inodes.iter().all(|inode| self.0.contains_key(inode))
    }

    /// Returns whether all of `inodes` are still held where the last look found them.
    pub fn still_include(&self, inodes: &[u64]) -> bool {
        inodes.iter().all(|inode| self.0.get(inode).is_some_and(|link| socket_at(link) == Some(*inode)))
    }
}

fn held_by_principal(sandbox: &Sandbox) -> HashMap<u64, PathBuf> {
    let roots = sandbox.policy.watchdog.roots_of(sandbox.principal());
    let processes = roots.into_iter().flat_map(processes::descendants);
    let descriptors = processes.flat_map(|id| fs::read_dir(format!("/proc/{id}/fd"))).flatten().flatten();
    descriptors.filter_map(|entry| Some((socket_at(&entry.path())?, entry.path()))).collect()
}

fn socket_at(link: &Path) -> Option<u64> {
    fs::read_link(link).ok()?.to_str()?.strip_prefix("socket:[")?.strip_suffix(']')?.parse().ok()
}

/// Lists the grants that let a command reach the socket files of its principal's other commands, which a
/// recent Landlock would refuse before the guard could allow them.
///
/// They cover the folders that it can write. In `/tmp` they cover only the sockets that are its own by now,
/// so that Landlock itself still closes those of tmux and ssh-agent.
pub fn grants_for_own_sockets(sandbox: &Sandbox, grants: &[Grant]) -> Vec<Grant> {
    if sandbox.policy.landlock < Some(SOCKET_FILES_SINCE) || !sandbox.policy.is_guarded() {
        return Vec::new();
    }
    let writable = grants.iter().filter(|it| it.access == Access::Write).map(|it| it.path.clone());
    let scratch = real_paths([TMP, SHARED_MEMORY]);
    let (scratch, mut paths): (Vec<_>, Vec<_>) = writable.partition(|path| scratch.contains(path));
    let held = if scratch.is_empty() { HashMap::new() } else { held_by_principal(sandbox) };
    if !held.is_empty() {
        let servers = unix_sockets::servers().unwrap_or_default();
        let names = servers
            .iter()
            .filter(|it| held.contains_key(&it.inode))
            .flat_map(|it| it.name.split(|&byte| byte == 0).next());
        let is_own = |path: &PathBuf| {
            let serving =
                path.metadata().map(|file| unix_sockets::serving(&servers, &file)).unwrap_or_default();
            !serving.is_empty() && serving.iter().all(|inode| held.contains_key(inode)) && !path.is_dir()
        };
        paths.extend(
            real_paths(names.map(|name| Path::new(OsStr::from_bytes(name)))).into_iter().filter(is_own),
        );
    }
    paths.into_iter().map(|path| Grant { path, access: Access::Connect }).collect()
}
