//! A turn's wait for a provider that is down.

use std::fmt::{self, Display, Formatter};
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::duration;

const SHORTEST_WAIT: Duration = Duration::from_secs(1);
const LONGEST_BACK_OFF: Duration = Duration::from_secs(30);
const RING_AFTER: Duration = Duration::from_secs(3600);
const GIVE_UP_AFTER: Duration = Duration::from_secs(24 * 3600);
/// The number of calls that must fail after the 24 hours. One is too few, since a machine that has
/// just woken up or started may need a moment to find its network.
const LAST_TRIES: u32 = 3;

/// A model call that failed for a cause that may pass.
#[derive(Clone, Debug, PartialEq)]
pub struct FailedCall {
    pub cause: String,
    /// The wait that the provider asked for.
    pub retry_after: Option<Duration>,
    /// The call was billed by an estimate.
    pub was_estimated: bool,
    pub at: Timestamp,
    /// A random number from 0 to 1. It spreads the retries of turns that failed together.
    pub jitter: f64,
}

/// The failures of one model call, from its first until it succeeds or is given up.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outage {
    cause: String,
    since: Timestamp,
    failed_at: Timestamp,
    /// The time of the next try. It is `None` once that is due.
    retry_at: Option<Timestamp>,
    failures: u32,
    /// The failures since the 24 hours ran out.
    late_failures: u32,
    has_rung: bool,
    was_estimated: bool,
}

impl Outage {
    /// Adds `call` to the `earlier` failures, and sets the time of the next try.
    pub(super) fn after(earlier: Option<&Self>, call: FailedCall) -> Self {
        let since = earlier.map_or(call.at, |it| it.since.min(call.at));
        let failures = earlier.map_or(0, |it| it.failures).saturating_add(1);
        Self {
            since,
            failed_at: call.at,
            retry_at: Some(call.at + wait(&call, failures)),
            failures,
            late_failures: earlier.map_or(0, |it| it.late_failures)
                + u32::from(call.at >= since + GIVE_UP_AFTER),
            has_rung: earlier.is_some_and(|it| it.has_rung),
            was_estimated: call.was_estimated || earlier.is_some_and(|it| it.was_estimated),
            cause: call.cause,
        }
    }

    /// Returns the cause with which the turn fails, if the provider has been down for too long.
    pub(super) fn reason_to_give_up(&self) -> Option<String> {
        (self.late_failures >= LAST_TRIES)
            .then(|| format!("the model has not answered for over 24 hours. {}", self.cause))
    }

    /// Ends the wait if its time has come, and returns the news if the chat must now be rung.
    pub(super) fn advance_to(&mut self, now: Timestamp) -> Option<String> {
        // A clock that was set back must not prolong the wait.
        self.retry_at.take_if(|retry_at| *retry_at <= now || now < self.failed_at);
        self.ring_at().filter(|ring_at| *ring_at <= now)?;
        self.has_rung = true;
        Some(format!("The model has not answered for an hour. {self}"))
    }

    pub(super) fn retry_now(&mut self) {
        self.retry_at = None;
    }

    /// Returns the last failure's cause, with its cure.
    pub fn cause(&self) -> &str {
        &self.cause
    }

    /// Returns the time of the first failure.
    pub fn since(&self) -> Timestamp {
        self.since
    }

    /// Returns the time of the next try, or `None` if that is due or under way.
    pub fn retry_at(&self) -> Option<Timestamp> {
        self.retry_at
    }

    /// Returns whether the call has been billed by an estimate, which is done once for all its retries.
    pub fn was_estimated(&self) -> bool {
        self.was_estimated
    }

    /// Returns the next time at which the turn tries again or rings.
    pub fn deadline(&self) -> Option<Timestamp> {
        self.retry_at.map(|retry_at| retry_at.min(self.ring_at().unwrap_or(retry_at)))
    }

    fn ring_at(&self) -> Option<Timestamp> {
        (!self.has_rung).then(|| self.since + RING_AFTER)
    }
}

/// Returns the wait after the failure of this number: a little over the provider's time, or else a
/// back-off that doubles.
fn wait(call: &FailedCall, failures: u32) -> Duration {
    let back_off = SHORTEST_WAIT.saturating_mul(2u32.saturating_pow(failures)).min(LONGEST_BACK_OFF);
    match call.retry_after.filter(|asked| *asked >= SHORTEST_WAIT) {
        Some(asked) => asked.min(duration::LONGEST) + (asked / 10).min(LONGEST_BACK_OFF).mul_f64(call.jitter),
        None => back_off.mul_f64(0.5 + call.jitter / 2.0),
    }
}

impl Display for Outage {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str("The turn waits for the model, and tries again by itself")?;
        if let Some(at) = self.retry_at.filter(|at| *at > self.failed_at + 2 * LONGEST_BACK_OFF) {
            write!(f, " at {}", at.strftime("%Y-%m-%d %H:%M UTC"))?;
        }
        write!(f, ". {} /stop ends the wait.", self.cause)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn call(at: Timestamp, retry_after: Option<Duration>, jitter: f64) -> FailedCall {
        FailedCall { cause: "It is down.".into(), retry_after, was_estimated: false, at, jitter }
    }

    fn seconds(retry_after: Option<u64>, failures: u32) -> [u64; 2] {
        let call = |jitter| call(Timestamp::UNIX_EPOCH, retry_after.map(Duration::from_secs), jitter);
        [0.0, 1.0].map(|jitter| wait(&call(jitter), failures).as_secs())
    }

    #[test]
    fn waits_grow_to_half_a_minute_unless_the_provider_names_a_time() {
        assert_eq!(
            [1, 2, 5, u32::MAX].map(|failures| seconds(None, failures)),
            [[1, 2], [2, 4], [15, 30], [15, 30]]
        );
        assert_eq!([0, 100, 7200].map(|asked| seconds(Some(asked), 9)), [[15, 30], [100, 110], [7200, 7230]]);
        assert_eq!(seconds(Some(u64::MAX), 1)[0], duration::LONGEST.as_secs());
    }

    #[test]
    fn it_rings_once_after_an_hour_and_gives_up_just_after_a_day() {
        let mut outage = Outage::after(None, call(Timestamp::UNIX_EPOCH, None, 1.0));
        let mut rings = Vec::new();
        while outage.reason_to_give_up().is_none() {
            let now = outage.deadline().unwrap();
            rings.extend(outage.advance_to(now).map(|_| now.as_second()));
            if outage.retry_at().is_none() {
                outage = Outage::after(Some(&outage), call(now, None, 1.0));
            }
        }
        assert_eq!((rings, outage.failed_at.as_second()), (vec![3600], 86_460));
    }
}
