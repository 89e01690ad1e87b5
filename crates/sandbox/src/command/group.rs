//! A process group that can't outlive its owner.

use std::process::Stdio;
use std::{fs, io};

use rustix::process::{Pid, Signal, kill_process_group};
use tokio::process::{Child, Command};

/// Nothing is ever written to its stdin, so `read` returns when the daemon is gone, however it went.
const WATCH: &str = "trap '' HUP INT QUIT TERM; read -r _; kill -s KILL 0";

/// Dropping it kills every member. Tokio then reaps our children, and init theirs.
pub struct Group {
    id: Pid,
    /// Leads the group from outside the sandbox. It is not reaped before the drop, so the id can't
    /// have passed to another group by then.
    _watcher: Child,
}

impl Group {
    pub fn new() -> io::Result<Self> {
        let watcher = Command::new("/bin/sh")
            .args(["-c", WATCH])
            .env_clear()
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        Ok(Self { id: pid(&watcher).ok_or(io::ErrorKind::NotFound)?, _watcher: watcher })
    }

    pub fn id(&self) -> i32 {
        self.id.as_raw_pid()
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        kill(self.id);
    }
}

/// A command's shell in its group. Dropping it also kills the groups that the shell's descendants
/// have started, as `timeout` and test runners do.
pub struct Job {
    pub shell: Child,
    _group: Group,
}

impl Job {
    pub fn new(shell: Child, group: Group) -> Self {
        Self { shell, _group: group }
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        // All are found before any is killed, since an orphan can't be traced to us.
        let mut family = Vec::from_iter(pid(&self.shell));
        let mut visited = 0;
        while let Some(&parent) = family.get(visited) {
            family.extend(children(parent));
            visited += 1;
        }
        family.into_iter().for_each(kill);
    }
}

/// `None` once it has been reaped, when the number may be another's.
fn pid(child: &Child) -> Option<Pid> {
    Pid::from_raw(child.id()?.cast_signed())
}

/// Empty where there is no `/proc`.
fn children(parent: Pid) -> Vec<Pid> {
    let threads = fs::read_dir(format!("/proc/{parent}/task")).into_iter().flatten().flatten();
    let lists: String =
        threads.flat_map(|thread| fs::read_to_string(thread.path().join("children"))).collect();
    lists.split_whitespace().filter_map(|id| Pid::from_raw(id.parse().ok()?)).collect()
}

/// Kills the group that `leader` leads. It is no fault if there is none.
fn kill(leader: Pid) {
    kill_process_group(leader, Signal::KILL).ok();
}
