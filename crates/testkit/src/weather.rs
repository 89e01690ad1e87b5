//! How often a fake misbehaves.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use rand::random_range;

/// The default is calm. Clones count together.
#[derive(Clone, Default)]
pub struct Weather {
    mishaps_in_100: u32,
    mishaps: Arc<AtomicU64>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mishap {
    ServerError,
    /// A 429 that asks for a second's wait.
    RateLimit,
    /// The answer breaks off.
    Break,
    Stall(Duration),
}

impl Weather {
    pub fn with_mishaps_in_100(mishaps_in_100: u32) -> Self {
        Self { mishaps_in_100, ..Self::default() }
    }

    /// Draws the mishap of the next call, if it has one.
    pub fn next(&self) -> Option<Mishap> {
        (random_range(0..100) < self.mishaps_in_100).then(|| {
            self.mishaps.fetch_add(1, Ordering::Relaxed);
            let stall = Mishap::Stall(Duration::from_millis(random_range(0..3000)));
            [Mishap::ServerError, Mishap::RateLimit, Mishap::Break, stall][random_range(0..4)]
        })
    }

    pub fn mishaps_so_far(&self) -> u64 {
        self.mishaps.load(Ordering::Relaxed)
    }
}
