//! The limit on open files: raised for the daemon, and shared out so that turns always have room.
//!
//! A running turn needs up to 9 descriptors, and a background process 8. Under a limit of 1,024 the
//! shares below take 448, which leaves enough for the database and for 56 turns at their most.

use std::io;
use std::sync::OnceLock;

use rustix::process::{Resource, Rlimit, getrlimit};

/// The soft limit that the daemon asks for. It is enough for every share to reach its maximum.
const WANTED: u64 = 32_768;

static ORIGINAL: OnceLock<Rlimit> = OnceLock::new();

/// Raises this process's soft limit, as far as the hard limit allows.
pub fn raise_limit() -> io::Result<()> {
    original_limit();
    rlimit::increase_nofile_limit(WANTED).map(drop)
}

/// Returns the limit from before it was raised. Child processes get that one, since programs that
/// use `select` break on descriptors above 1,023.
pub(crate) fn original_limit() -> Rlimit {
    *ORIGINAL.get_or_init(|| getrlimit(Resource::Nofile))
}

/// The most that may be open at once of each thing that would otherwise use up the descriptors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shares {
    /// The connections to the owner's listener.
    pub connections: usize,
    /// The connections to the public listener.
    pub public_connections: usize,
    /// The background processes of all sessions together.
    pub background_processes: usize,
}

impl Shares {
    /// Shares out this process's current soft limit.
    pub fn current() -> Self {
        Self::of(getrlimit(Resource::Nofile).current.unwrap_or(WANTED))
    }

    fn of(limit: u64) -> Self {
        let limit = limit.min(WANTED) as usize;
        Self {
            connections: (limit / 8).max(16),
            public_connections: (limit / 16).max(16),
            background_processes: (limit / 32).clamp(16, 256),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shares_leave_room_for_56_turns_and_the_database() {
        for limit in [1024, 4096, 20_000, u64::MAX] {
            let Shares { connections, public_connections, background_processes } = Shares::of(limit);
            let taken = connections + public_connections + 8 * background_processes;
            assert!((taken + 56 * 9 + 64) as u64 <= limit, "{limit}");
        }
    }
}
