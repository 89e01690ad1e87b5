//! The working time that workers have yet to bill.
//!
//! A goal's working time is the time that workers spend on it, so waiting of any kind is free. It is
//! kept outside the worker, so that `/stop` can bill the time of a command that it ends.

use std::collections::HashMap;
use std::time::Duration;

use parking_lot::Mutex;
use tenax_core::ids::SessionId;

use super::clock::{Clock, Uptime};

/// The stopwatch of every session that has a worker.
pub(crate) struct Stopwatches {
    clock: Clock,
    readings: Mutex<HashMap<SessionId, Reading>>,
}

#[derive(Default)]
struct Reading {
    unbilled: Duration,
    running_since: Option<Uptime>,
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

    /// Takes the session's unbilled time, and leaves its stopwatch paused.
    pub fn take(&self, session: SessionId) -> Duration {
        let mut readings = self.readings.lock();
        let Some(reading) = readings.get_mut(&session) else { return Duration::ZERO };
        reading.pause(self.clock.uptime());
        std::mem::take(&mut reading.unbilled)
    }
}

impl Reading {
    fn pause(&mut self, now: Uptime) {
        self.unbilled += self.running_since.take().map_or(Duration::ZERO, |since| now.saturating_sub(since));
    }
}

impl Stopwatch<'_> {
    pub fn pause(&self) {
        self.all.readings.lock().entry(self.session).or_default().pause(self.all.clock.uptime());
    }

    pub fn resume(&self) {
        let mut readings = self.all.readings.lock();
        readings.entry(self.session).or_default().running_since.get_or_insert(self.all.clock.uptime());
    }
}

impl Drop for Stopwatch<'_> {
    fn drop(&mut self) {
        self.all.readings.lock().remove(&self.session);
    }
}
