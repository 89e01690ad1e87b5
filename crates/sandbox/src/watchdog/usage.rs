//! Measuring what a command's processes use.

use crate::processes::{field, read};

/// What the processes of one command use together.
#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    /// The bytes of memory and swap, apart from files that the kernel can read again.
    pub memory: u64,
    /// The processes and their threads, which the kernel counts alike.
    pub processes: u64,
    /// The bytes that have been written to disks so far.
    pub written: u64,
}

impl Usage {
    /// Measures quickly, and so counts memory that processes share once for each of them.
    pub fn of(processes: &[u32]) -> Self {
        let mut usage = Self::default();
        for &process in processes {
            let status = read(process, "status");
            usage.memory += resident(&status);
            usage.processes += field(&status, "Threads").unwrap_or_default();
            usage.written += field(&read(process, "io"), "write_bytes").unwrap_or_default();
        }
        usage
    }

    /// Measures the memory again, more slowly, so that a program which forks is not charged for each copy.
    pub fn count_shared_memory_once(&mut self, processes: &[u32]) {
        let share = |&process: &u32| match read(process, "smaps_rollup") {
            text if text.contains("Pss_Anon") => bytes(&text, ["Pss_Anon", "Pss_Shmem", "SwapPss"]),
            _ => resident(&read(process, "status")),
        };
        self.memory = processes.iter().map(share).sum();
    }
}

fn resident(status: &str) -> u64 {
    bytes(status, ["RssAnon", "RssShmem", "VmSwap"])
}

fn bytes(text: &str, kilobyte_fields: [&str; 3]) -> u64 {
    kilobyte_fields.iter().filter_map(|name| field(text, name)).sum::<u64>() * 1024
}
