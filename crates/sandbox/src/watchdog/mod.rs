//! The watchdog, which ends a command that eats memory, processes or disk.
//!
//! It is one thread, which runs while there are commands and looks at them through `/proc`. The kernel's
//! own limits don't fit: a cgroup can't be made in Docker or without delegation, `RLIMIT_AS` breaks programs
//! that reserve address space, and `RLIMIT_NPROC` counts all of the user's processes.

mod disk;
mod limits;
mod usage;

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::Duration;
use std::{fs, io, thread};

use parking_lot::Mutex;
use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use tenax_core::principal::Principal;

use self::disk::DiskWatch;
pub use self::limits::Excess;
use self::limits::Limits;
use self::usage::Usage;
use crate::config::SandboxConfig;
use crate::processes;

/// The time between two looks at the commands.
const INTERVAL: Duration = Duration::from_millis(200);
/// The most times that a command's processes are killed, while new ones keep appearing.
const MOST_ROUNDS: usize = 50;

/// The list of running commands, and the thread that watches them. Clones share both.
#[derive(Clone, Debug)]
pub struct Watchdog {
    limits: Limits,
    state: Arc<Mutex<State>>,
}

#[derive(Debug, Default)]
struct State {
    commands: Vec<Arc<Watched>>,
    has_thread: bool,
}

#[derive(Debug)]
struct Watched {
    /// The command's launcher, which leads its process group.
    root: u32,
    #[cfg_attr(not(target_os = "linux"), expect(dead_code, reason = "only the guard reads it"))]
    principal: Principal,
    disks: Mutex<DiskWatch>,
    excess: OnceLock<Excess>,
}

/// A command's place on the watchdog's list, which it leaves when this is dropped.
pub struct Watch {
    command: Arc<Watched>,
    state: Arc<Mutex<State>>,
}

impl Watchdog {
    pub fn new(config: &SandboxConfig) -> Self {
        Self { limits: Limits::of_this_machine(config), state: Arc::default() }
    }

    /// Starts to watch the processes below `root`, which write to the disks of `folders`.
    pub fn watch(&self, root: u32, principal: &Principal, folders: Vec<PathBuf>) -> io::Result<Watch> {
        // If memory runs out between two looks, the kernel then kills a command and not the daemon.
        fs::write(format!("/proc/{root}/oom_score_adj"), "1000").ok();
        let disks = Mutex::new(DiskWatch::new(folders));
        let command =
            Arc::new(Watched { root, principal: principal.clone(), disks, excess: OnceLock::new() });
        let mut state = self.state.lock();
        if !state.has_thread {
            let watchdog = self.clone();
            thread::Builder::new().name("watchdog".into()).spawn(move || watchdog.run())?;
            state.has_thread = true;
        }
        state.commands.push(command.clone());
        Ok(Watch { command, state: self.state.clone() })
    }

    /// Lists the launchers of the running commands of `principal`.
    #[cfg(target_os = "linux")]
    pub fn roots_of(&self, principal: &Principal) -> Vec<u32> {
        self.state.lock().commands.iter().filter(|it| it.principal == *principal).map(|it| it.root).collect()
    }

    fn run(&self) {
        loop {
            thread::sleep(INTERVAL);
            let mut state = self.state.lock();
            state.has_thread = !state.commands.is_empty();
            if !state.has_thread {
                return;
            }
            let commands = state.commands.clone();
            drop(state);
            self.look_at(&commands);
        }
    }

    fn look_at(&self, commands: &[Arc<Watched>]) {
        let trees: Vec<_> = commands.iter().map(|it| processes::descendants(it.root)).collect();
        let mut usages: Vec<_> = trees.iter().map(|tree| Usage::of(tree)).collect();
        if let Some((_, Excess::Memory(_))) = self.limits.worst_of(&usages) {
            usages.iter_mut().zip(&trees).for_each(|(usage, tree)| usage.count_shared_memory_once(tree));
        }
        if let Some((index, excess)) = self.limits.worst_of(&usages) {
            commands[index].end(excess);
        }
        for (command, usage) in commands.iter().zip(usages) {
            if command.disks.lock().is_being_filled(usage.written) {
                command.end(Excess::Disk);
            }
        }
    }
}

impl Watched {
    /// Kills the command's processes at once, since with time to clean up they would only use more. The
    /// launcher is spared, because it adopts the orphans and reports how the command ended.
    fn end(&self, excess: Excess) {
        let pid = |id: u32| Pid::from_raw(id.cast_signed());
        let Some(group) = pid(self.root) else { return };
        self.excess.get_or_init(|| excess);
        kill_process_group(group, Signal::STOP).ok();
        let mut killed = Vec::new();
        for _ in 0..MOST_ROUNDS {
            let found = processes::descendants(self.root);
            if found == killed {
                break;
            }
            found
                .iter()
                .filter_map(|&id| pid(id))
                .for_each(|it| kill_process(it, Signal::KILL).unwrap_or(()));
            killed = found;
        }
        kill_process_group(group, Signal::CONT).ok();
    }
}

impl Watch {
    /// Returns why the watchdog ended the command, if it did.
    pub fn excess(&self) -> Option<Excess> {
        self.command.excess.get().copied()
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.state.lock().commands.retain(|it| !Arc::ptr_eq(it, &self.command));
    }
}
