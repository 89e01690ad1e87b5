//! The times at which sessions and jobs need attention. They are rebuilt from the rows at start.

use std::collections::BTreeSet;

use jiff::Timestamp;
use parking_lot::Mutex;
use tenax_core::ids::{JobId, SessionId};
use tokio::sync::Notify;

use super::clock::Clock;

/// The most alarms handled in one transaction. It bounds how long a command can wait behind them.
const MOST_AT_ONCE: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Alarm {
    Session(SessionId),
    Job(JobId),
}

#[derive(Default)]
pub(crate) struct Alarms {
    deadlines: Mutex<BTreeSet<(Timestamp, Alarm)>>,
    /// The time at which the clock was last read.
    last_look: Mutex<Timestamp>,
    changed: Notify,
}

impl Alarms {
    /// Moves `alarm` from the time `old` to the time `new`.
    pub fn reset(&self, alarm: Alarm, old: Option<Timestamp>, new: Option<Timestamp>) {
        let mut deadlines = self.deadlines.lock();
        if let Some(old) = old {
            deadlines.remove(&(old, alarm));
        }
        deadlines.extend(new.map(|new| (new, alarm)));
        self.changed.notify_one();
    }

    /// Waits until the first alarm's time has come, and takes those that are due.
    pub async fn next_due(&self, clock: &Clock) -> Vec<Alarm> {
        loop {
            let now = self.look_at(clock);
            let first = self.deadlines.lock().first().map(|&(at, _)| at);
            tokio::select! {
                () = self.changed.notified() => {}
                () = clock.sleep_until_or_before(first.unwrap_or(Timestamp::MAX), now), if first.is_some() => break,
            }
        }
        let now = self.look_at(clock);
        let mut deadlines = self.deadlines.lock();
        let due = deadlines.extract_if(..=(now, Alarm::Job(JobId(i64::MAX))), |_| true);
        due.take(MOST_AT_ONCE).map(|(_, alarm)| alarm).collect()
    }

    /// Reads the clock. If it has been set back, every alarm falls due, so that each back-off can end on time.
    fn look_at(&self, clock: &Clock) -> Timestamp {
        let now = clock.now();
        if now < std::mem::replace(&mut *self.last_look.lock(), now) {
            let mut deadlines = self.deadlines.lock();
            *deadlines = deadlines.iter().map(|&(_, alarm)| (now, alarm)).collect();
        }
        now
    }
}
