//! The working time that workers have yet to bill.
//!
//! A goal's working time is the time that workers spend on it, so waiting of any kind is free. It is
//! kept outside the worker, so that `/stop` can bill the time of a command that it ends.

use std::collections::HashMap;
use std::convert::Infallible;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tenax_core::ids::SessionId;

use super::clock::{Clock, Uptime};

const TICK: Duration = Duration::from_secs(1);
/// A gap between two ticks that is longer than this means that the daemon was frozen.
const LONGEST_TICK: Duration = Duration::from_secs(3);

/// The stopwatch of every session that has a worker.
pub(crate) struct Stopwatches {
    clock: Clock,
    readings: Mutex<HashMap<SessionId, Reading>>,
}

#[derive(Clone, Copy, Default)]
struct Reading {
    unbilled: Duration,
    running_since: Option<Uptime>,
    last_tick: Option<Instant>,
}

/// One worker's stopwatch. Dropping it discards what is unbilled.
pub(crate) struct Stopwatch<'a> {
    all: &'a Stopwatches,
    session: SessionId,
}

impl Stopwatches {
    pub fn new(clock: Clock) -> Self {
        Self { clock, readings: Mutex::default() }
    }

    pub fn start(&self, session: SessionId) -> Stopwatch<'_> {
        let stopwatch = Stopwatch { all: self, session };
        stopwatch.resume();
        stopwatch
    }

    /// Returns the session's unbilled time, and leaves its stopwatch as it is.
    pub fn read(&self, session: SessionId) -> Duration {
        let mut reading = self.readings.lock().get(&session).copied().unwrap_or_default();
        reading.pause(self.clock.uptime(), Instant::now());
        reading.unbilled
    }

    /// Takes the session's unbilled time, and leaves its stopwatch paused.
    pub fn take(&self, session: SessionId) -> Duration {
        let mut readings = self.readings.lock();
        let Some(reading) = readings.get_mut(&session) else { return Duration::ZERO };
        reading.pause(self.clock.uptime(), Instant::now());
        std::mem::take(&mut reading.unbilled)
    }
}

impl Reading {
    /// Notes that the daemon is running, and leaves out the time since the last tick if it was not.
    fn tick(&mut self, at: Instant) {
        let gap = self.last_tick.replace(at).map_or(Duration::ZERO, |last| at - last);
        if let Some(since) = self.running_since.as_mut().filter(|_| gap > LONGEST_TICK) {
            *since += gap;
        }
    }

    fn resume(&mut self, now: Uptime, at: Instant) {
        self.tick(at);
        self.running_since.get_or_insert(now);
    }

    fn pause(&mut self, now: Uptime, at: Instant) {
        self.tick(at);
        self.unbilled += self.running_since.take().map_or(Duration::ZERO, |since| now.saturating_sub(since));
    }
}

impl Stopwatch<'_> {
    pub fn pause(&self) {
        self.change(|reading| reading.pause(self.all.clock.uptime(), Instant::now()));
    }

    pub fn resume(&self) {
        self.change(|reading| reading.resume(self.all.clock.uptime(), Instant::now()));
    }

    /// Forgets the time since the last step, and leaves the stopwatch paused.
    pub fn discard(&self) {
        self.all.take(self.session);
    }

    /// Ticks for ever. Poll it beside the work, so that a freeze can be told from a long command.
    pub async fn tick(&self) -> Infallible {
        loop {
            tokio::time::sleep(TICK).await;
            self.change(|reading| reading.tick(Instant::now()));
        }
    }

    fn change(&self, change: impl FnOnce(&mut Reading)) {
        change(self.all.readings.lock().entry(self.session).or_default());
    }
}

impl Drop for Stopwatch<'_> {
    fn drop(&mut self) {
        self.all.readings.lock().remove(&self.session);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_time_in_which_the_daemon_was_frozen_is_not_billed() {
        let (mut reading, start, seconds) = (Reading::default(), Instant::now(), Duration::from_secs);
        reading.resume(seconds(0), start);
        for second in [1, 2, 3, 4, 3604, 3605] {
            reading.tick(start + seconds(second));
        }
        reading.pause(seconds(3606), start + seconds(3606));
        assert_eq!(reading.unbilled, seconds(6));
    }
}
