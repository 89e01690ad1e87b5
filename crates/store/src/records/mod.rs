//! What the owner can look up about sessions. Nothing here writes, and no list is read whole that grows with age.

mod children;
mod goals;
mod history;
pub(crate) mod queue;
mod sessions;
mod usage;

pub use children::Child;
pub use goals::GoalRecord;
pub(crate) use goals::decode as decode_goals;
pub use history::{Content, Entry};
pub use queue::QueuedMessage;
pub use sessions::{Listed, Selection};
pub use usage::DailyUsage;

use crate::Store;

#[derive(Clone, Copy)]
pub struct Records<'a>(&'a Store);

impl Store {
    pub fn records(&self) -> Records<'_> {
        Records(self)
    }
}

/// The newest `limit` rows whose ids are below `before`.
#[derive(Clone, Copy, Debug)]
pub struct Page {
    pub before: i64,
    pub limit: i64,
}

impl Page {
    pub fn newest(limit: i64) -> Self {
        Self { before: i64::MAX, limit }
    }
}
