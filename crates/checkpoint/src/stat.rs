//! A file's metadata, and when it can stand in for reading the file.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use rustix::fs::FileType;
use serde::{Deserialize, Serialize};

/// How coarse a file system's clock is taken to be if its times have fractions of a second.
const FINE_TICK: Duration = Duration::from_millis(50);

/// How coarse it is taken to be if they have none.
const COARSE_TICK: Duration = Duration::from_secs(3);

pub(crate) struct Stat {
    pub kind: FileType,
    /// The permission bits.
    pub mode: u32,
    pub stamp: Stamp,
}

/// The metadata that changes when a file's contents do. Times are seconds and nanoseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Stamp {
    pub size: u64,
    inode: u64,
    modified: (i64, u32),
    changed: (i64, u32),
}

impl Stamp {
    /// Whether any edit after `now` is sure to change the stamp. An edit in the same tick of the file
    /// system's clock as the last one may not, so a file that recent has to be read again next time.
    pub fn is_settled(&self, now: SystemTime) -> bool {
        let (seconds, nanos) = self.changed;
        let tick = if nanos == 0 { COARSE_TICK } else { FINE_TICK };
        let cutoff = now.duration_since(UNIX_EPOCH).unwrap_or_default().saturating_sub(tick);
        (seconds, nanos) < (cutoff.as_secs() as i64, cutoff.subsec_nanos())
    }
}

impl From<rustix::fs::Stat> for Stat {
    #[allow(clippy::unnecessary_cast, reason = "the fields' types differ between systems")]
    fn from(stat: rustix::fs::Stat) -> Self {
        let stamp = Stamp {
            size: stat.st_size as u64,
            inode: stat.st_ino as u64,
            modified: (stat.st_mtime as i64, stat.st_mtime_nsec as u32),
            changed: (stat.st_ctime as i64, stat.st_ctime_nsec as u32),
        };
        Self { kind: FileType::from_raw_mode(stat.st_mode), mode: stat.st_mode as u32 & 0o7777, stamp }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stamp_settles_once_the_file_systems_clock_has_moved_on() {
        let settled = |changed, millis| {
            let stamp = Stamp { size: 1, inode: 1, modified: (0, 0), changed };
            stamp.is_settled(UNIX_EPOCH + Duration::from_millis(millis))
        };
        assert!(!settled((100, 1), 100_010));
        assert!(settled((100, 1), 100_100));
        assert!(!settled((100, 0), 101_900));
        assert!(settled((100, 0), 104_000));
        assert!(!settled((200, 1), 100_000));
    }
}
