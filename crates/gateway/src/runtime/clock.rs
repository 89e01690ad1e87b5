//! The gateway's only source of time.
//!
//! What people name, such as the end of a wait, goes by the system's clock. Every length of time
//! that the gateway measures for itself goes by its [`Uptime`], which setting that clock can't move.

use std::time::{Duration, Instant};

use jiff::{SignedDuration, Timestamp};
use tokio::sync::watch;

/// How often a long sleep looks at the time, since timers don't run while a machine is suspended.
const LONGEST_NAP: Duration = Duration::from_secs(30);

/// A moment, as the time since the clock was made.
pub(crate) type Uptime = Duration;

/// The system's time, plus whatever tests have added.
#[derive(Clone, Debug)]
pub struct Clock {
    started: Instant,
    shifts: watch::Sender<Shifts>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Shifts {
    skipped: Duration,
    misset: SignedDuration,
}

impl Default for Clock {
    fn default() -> Self {
        Self { started: Instant::now(), shifts: watch::Sender::default() }
    }
}

impl Clock {
    pub fn now(&self) -> Timestamp {
        let Shifts { skipped, misset } = *self.shifts.borrow();
        Timestamp::now() + skipped + misset
    }

    pub(crate) fn uptime(&self) -> Uptime {
        self.started.elapsed() + self.shifts.borrow().skipped
    }

    /// Jumps ahead and wakes whatever is then due, so that a test needn't wait for a day to pass.
    pub fn skip(&self, ahead: Duration) {
        self.shifts.send_modify(|shifts| shifts.skipped += ahead);
    }

    /// Acts as if somebody had set the system's clock, so that no time passes.
    pub fn set_by(&self, change: SignedDuration) {
        self.shifts.send_modify(|shifts| shifts.misset += change);
    }

    pub(crate) fn time_until(&self, time: Timestamp) -> Duration {
        time.duration_since(self.now()).try_into().unwrap_or_default()
    }

    pub(crate) async fn sleep_until(&self, time: Timestamp) {
        self.sleep_while(|| self.time_until(time)).await;
    }

    /// Sleeps until `time`, or until the clock is found to have been set back to before `floor`.
    pub(crate) async fn sleep_until_or_before(&self, time: Timestamp, floor: Timestamp) {
        self.sleep_while(|| if self.now() < floor { Duration::ZERO } else { self.time_until(time) }).await;
    }

    pub(crate) async fn sleep_until_uptime(&self, moment: Uptime) {
        self.sleep_while(|| moment.saturating_sub(self.uptime())).await;
    }

    pub(crate) async fn sleep(&self, duration: Duration) {
        self.sleep_until_uptime(self.uptime().saturating_add(duration)).await;
    }

    async fn sleep_while(&self, time_left: impl Fn() -> Duration) {
        let mut shifts = self.shifts.subscribe();
        while !time_left().is_zero() {
            tokio::select! {
                () = tokio::time::sleep(time_left().min(LONGEST_NAP)) => {}
                _ = shifts.changed() => {}
            }
        }
    }
}

/// Returns the wait after `failures` failures in a row: a second, doubling up to `longest`. Up to a fifth
/// is taken off at random, so that what failed together doesn't all come back together.
pub(crate) fn back_off(failures: u32, longest: Duration) -> Duration {
    let doubled = Duration::from_secs(2u64.saturating_pow(failures.saturating_sub(1)));
    doubled.min(longest).mul_f64(rand::random_range(0.8..=1.0))
}
