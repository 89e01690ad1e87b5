//! How often a new session may be started.
//!
//! Discord resets the token of a bot that identifies more than 1,000 times in a day, which a crash
//! loop would do in under two hours. So the count is committed before each Identify, and outlives the
//! process: ten may come 5 s apart, and after that one every two minutes.

use std::collections::HashMap;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tenax_adapter::Cursor;

/// The least time between two Identifies. Discord refuses an Identify that follows another sooner.
pub(super) const LEAST_GAP: Duration = Duration::from_secs(5);
const REFILL: SignedDuration = SignedDuration::from_mins(2);
const BURST: i32 = 10;
const CURSOR: &str = "identify";

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct IdentifyLimit {
    last_spent: Timestamp,
    /// When all of the burst is available again.
    full_at: Timestamp,
}

impl IdentifyLimit {
    pub fn load(cursors: &HashMap<String, String>, now: Timestamp) -> Self {
        let stored = cursors.get(CURSOR).and_then(|value| serde_json::from_str::<Self>(value).ok());
        // One from the future means that the clock was set back, which must not lock the bot out.
        stored.filter(|it| it.last_spent <= now && it.full_at <= now + REFILL * BURST).unwrap_or_default()
    }

    pub fn cursor(self) -> Cursor {
        Cursor { name: CURSOR.to_owned(), value: json!(self).to_string() }
    }

    /// Returns when the next Identify may be sent.
    pub fn next(self, now: Timestamp) -> Timestamp {
        (self.full_at.max(now) - REFILL * (BURST - 1)).max(self.last_spent + LEAST_GAP).max(now)
    }

    pub fn spend(self, now: Timestamp) -> Self {
        Self { last_spent: now, full_at: self.full_at.max(now) + REFILL }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stored(identify_limit: IdentifyLimit) -> HashMap<String, String> {
        let Cursor { name, value } = identify_limit.cursor();
        HashMap::from([(name, value)])
    }

    #[test]
    fn a_day_of_crashes_stays_below_discords_limit() {
        let start: Timestamp = "2026-01-01T00:00:00Z".parse().unwrap();
        let (mut now, mut cursors, mut seconds) = (start, HashMap::new(), Vec::new());
        while now < start + SignedDuration::from_hours(24) {
            let identify_limit = IdentifyLimit::load(&cursors, now);
            now = identify_limit.next(now);
            cursors = stored(identify_limit.spend(now));
            seconds.push(now.duration_since(start).as_secs());
        }
        assert_eq!(seconds[..12], [0, 5, 10, 15, 20, 25, 30, 35, 40, 45, 120, 240]);
        assert_eq!(seconds.len(), 730);
    }

    #[test]
    fn a_clock_that_was_set_back_locks_nobody_out() {
        let now: Timestamp = "2026-01-01T00:00:00Z".parse().unwrap();
        let cursors = stored(IdentifyLimit::default().spend(now + SignedDuration::from_hours(9)));
        assert_eq!(IdentifyLimit::load(&cursors, now).next(now), now);
    }
}
