//! The limits on memory and processes, and which command breaks them.

use std::path::Path;
use std::{fmt, fs};

use rustix::process::{Resource, getrlimit};

use super::usage::Usage;
use crate::config::SandboxConfig;
use crate::processes::field;

/// The most processes and threads that a command has by default, on a machine with few processors.
const PROCESSES: u64 = 4096;
/// The same for each processor of a large machine, where builds and test suites run wider.
const PROCESSES_PER_PROCESSOR: u64 = 256;

/// What a command took too much of. Each number is the limit that was passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Excess {
    /// The limit is in bytes.
    Memory(u64),
    Processes(u64),
    Disk,
}

impl fmt::Display for Excess {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Memory(limit) => write!(f, "memory use passed {} MB (tools.max_memory)", limit >> 20),
            Self::Processes(limit) => write!(f, "processes and threads passed {limit} (tools.max_processes)"),
            Self::Disk => f.write_str("it kept writing to a disk that is nearly full"),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    memory: Limit,
    processes: Limit,
}

#[derive(Clone, Copy, Debug)]
struct Limit {
    /// The most for one command.
    each: u64,
    /// The most for all commands together.
    all: u64,
}

impl Limits {
    /// Gives commands three quarters of what the machine, the container or the service has.
    pub fn of_this_machine(config: &SandboxConfig) -> Self {
        let installed = field(&read("/proc/meminfo"), "MemTotal").map(|kilobytes| kilobytes * 1024);
        let memory = share([
            installed,
            cgroup_limit("memory", "memory.max"),
            cgroup_limit("memory", "memory.limit_in_bytes"),
        ]);
        let ids = read("/proc/sys/kernel/pid_max").trim().parse().ok();
        let processes = share([ids, getrlimit(Resource::Nproc).current, cgroup_limit("pids", "pids.max")]);
        let processors = std::thread::available_parallelism().map_or(1, |count| count.get() as u64);
        let usual = PROCESSES.max(PROCESSES_PER_PROCESSOR * processors).min(processes);
        Self {
            memory: Limit::new(config.max_memory.unwrap_or(memory), memory),
            processes: Limit::new(config.max_processes.map_or(usual, u64::from), processes),
        }
    }

    /// Returns the index of the command that has to end, if one has to, and the reason.
    pub fn worst_of(&self, usages: &[Usage]) -> Option<(usize, Excess)> {
        let processes = self.processes.broken_by(usages.iter().map(|it| it.processes));
        let memory = self.memory.broken_by(usages.iter().map(|it| it.memory));
        (processes.map(|(index, limit)| (index, Excess::Processes(limit))))
            .or(memory.map(|(index, limit)| (index, Excess::Memory(limit))))
    }
}

impl Limit {
    fn new(each: u64, machines_share: u64) -> Self {
        Self { each, all: each.max(machines_share) }
    }

    /// Returns the index of the largest amount and the limit that is passed, if one is.
    fn broken_by(self, amounts: impl Iterator<Item = u64> + Clone) -> Option<(usize, u64)> {
        let (index, largest) = amounts.clone().enumerate().max_by_key(|&(_, amount)| amount)?;
        let passed =
            [(largest, self.each), (amounts.sum(), self.all)].into_iter().find(|(used, most)| used > most);
        passed.map(|(_, limit)| (index, limit))
    }
}

fn share(limits: [Option<u64>; 3]) -> u64 {
    limits.into_iter().flatten().min().unwrap_or(u64::MAX) / 4 * 3
}

/// Returns the lowest number in `file` among this process's cgroup and those above it, in cgroups v2 or v1.
fn cgroup_limit(controller: &str, file: &str) -> Option<u64> {
    let groups = read("/proc/self/cgroup");
    let groups = groups.lines().filter_map(|line| line.split_once(':')?.1.split_once(":/"));
    let folders = groups.filter(|(kind, _)| ["", controller].contains(kind)).flat_map(|(kind, group)| {
        Path::new(group).ancestors().map(move |group| Path::new("/sys/fs/cgroup").join(kind).join(group))
    });
    folders.filter_map(|folder| read(folder.join(file)).trim().parse().ok()).min()
}

fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(path).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_largest_command_ends_when_it_or_all_together_take_too_much() {
        let broken_by = |amounts: &[u64]| Limit::new(10, 20).broken_by(amounts.iter().copied());
        assert_eq!(broken_by(&[10, 10]), None);
        assert_eq!(broken_by(&[1, 11]), Some((1, 10)));
        assert_eq!(broken_by(&[7, 9, 8]), Some((1, 20)));
    }

    #[test]
    fn a_setting_above_the_machines_share_holds() {
        assert_eq!(Limit::new(30, 20).broken_by([25].into_iter()), None);
    }
}
