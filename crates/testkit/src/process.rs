//! What Linux says of a process.

use std::fs;
use std::time::Duration;

#[derive(Clone, Copy, Debug)]
pub struct Footprint {
    pub resident_kb: u64,
    /// The most that has ever been resident.
    pub peak_kb: u64,
    /// The part of that which is no mapped file, such as the program's own code.
    pub private_kb: u64,
    pub descriptors: u64,
    /// Zombies too.
    pub children: usize,
    pub cpu: Duration,
}

impl Footprint {
    pub fn of(pid: u32) -> Self {
        let number = |text: &str, label: &str| -> u64 {
            let line = text.lines().find_map(|line| line.strip_prefix(label)).unwrap();
            line.split_whitespace().next().unwrap().parse().unwrap()
        };
        let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
        let each = |folder: &str, file: &'static str| {
            fs::read_dir(folder).unwrap().flat_map(move |entry| fs::read_to_string(entry?.path().join(file)))
        };
        Self {
            resident_kb: number(&status, "VmRSS:"),
            peak_kb: number(&status, "VmHWM:"),
            private_kb: number(&status, "RssAnon:"),
            descriptors: fs::read_dir(format!("/proc/{pid}/fd")).unwrap().count() as u64,
            children: each("/proc", "status")
                .filter(|status| number(status, "PPid:") == u64::from(pid))
                .count(),
            // Of the threads that are alive, but in nanoseconds where the process's own count is in ticks.
            cpu: each(&format!("/proc/{pid}/task"), "schedstat")
                .map(|it| Duration::from_nanos(number(&it, "")))
                .sum(),
        }
    }
}
