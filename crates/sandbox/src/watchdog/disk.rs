//! Noticing that a command is filling a disk.
//!
//! A full disk is no reason to end a command, since one is needed to clean it up. A command ends only if it
//! goes on writing while the last of the room is shrinking.

use std::path::{Path, PathBuf};

/// The room that is kept free on a large disk. On a small one it is a twentieth.
const RESERVE: u64 = 1 << 30;
/// Once the free space is below the reserve, a command may use up one part in this many of the reserve.
const PARTS: u64 = 16;

/// The disks that one command can write, as they were at the last look.
#[derive(Debug)]
pub struct DiskWatch {
    disks: Vec<(PathBuf, Disk)>,
    written: u64,
}

#[derive(Debug, Default)]
struct Disk {
    free: Option<u64>,
    /// The bytes of the reserve that are put down to this command.
    taken: u64,
}

impl DiskWatch {
    pub fn new(folders: Vec<PathBuf>) -> Self {
        Self { disks: folders.into_iter().map(|folder| (folder, Disk::default())).collect(), written: 0 }
    }

    /// Looks at the disks, and returns whether the command has to end. It has `written` so many bytes in all.
    pub fn is_being_filled(&mut self, written: u64) -> bool {
        let newly_written = written.saturating_sub(std::mem::replace(&mut self.written, written));
        self.disks.iter_mut().any(|(folder, disk)| {
            room(folder).is_some_and(|(free, size)| disk.is_being_filled(free, size, newly_written))
        })
    }
}

impl Disk {
    fn is_being_filled(&mut self, free: u64, size: u64, newly_written: u64) -> bool {
        let reserve = RESERVE.min(size / 20);
        let lost = self.free.replace(free).map_or(0, |before| before.min(reserve).saturating_sub(free));
        self.taken = if free < reserve { self.taken + lost.min(newly_written) } else { 0 };
        self.taken > reserve / PARTS
    }
}

/// Returns the free bytes and the size of the disk that holds `folder`.
fn room(folder: &Path) -> Option<(u64, u64)> {
    let disk = rustix::fs::statvfs(folder).ok()?;
    Some((disk.f_bavail.saturating_mul(disk.f_frsize), disk.f_blocks.saturating_mul(disk.f_frsize)))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each look is the free megabytes of a disk of 100 GB, and those that the command has just written.
    fn ends(looks: &[(u64, u64)]) -> bool {
        let mut disk = Disk::default();
        looks.iter().any(|(free, written)| disk.is_being_filled(free << 20, 100 << 30, written << 20))
    }

    #[test]
    fn only_a_command_that_eats_into_the_reserve_ends() {
        assert!(ends(&[(1100, 0), (1000, 100), (900, 100)]));
        assert!(!ends(&[(9000, 0), (1000, 8000)]), "it has barely touched the reserve");
        assert!(!ends(&[(900, 0), (500, 1), (100, 1)]), "something else fills the disk");
        assert!(!ends(&[(900, 0), (900, 500), (950, 500)]), "it writes to another disk");
    }
}
