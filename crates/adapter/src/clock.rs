//! The time by a service's clock, which dates its messages. This machine's may be off by years, so a
//! position in a service's history is never taken from it or compared with it.

use std::sync::Arc;
use std::time::Instant;

use jiff::fmt::rfc2822::DateTimeParser;
use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;
use reqwest::Response;
use reqwest::header::DATE;

/// The largest difference at which the local clock is preferred. A `Date` has only whole seconds, and takes
/// time to arrive.
const CLOCK_TOLERANCE: SignedDuration = SignedDuration::from_secs(5);

/// Returns the time in a response's `Date` header.
pub fn answered_at(response: &Response) -> Option<Timestamp> {
    DateTimeParser::new().parse_timestamp(response.headers().get(DATE)?).ok()
}

/// A service's clock, which runs on from the date of its last answer. Until there is one it shows the local
/// time. Clones share it.
#[derive(Clone, Debug, Default)]
pub struct ServiceClock(Arc<Mutex<Option<(Timestamp, Instant)>>>);

impl ServiceClock {
    pub fn set_by(&self, response: &Response) {
        // A failure may be a proxy's, with a clock of its own.
        if let Some(date) = answered_at(response).filter(|_| response.status().is_success()) {
            *self.0.lock() = Some((date, Instant::now()));
        }
    }

    pub fn now(&self) -> Timestamp {
        let local = Timestamp::now();
        let theirs = self.0.lock().and_then(|(date, set_at)| date.checked_add(set_at.elapsed()).ok());
        theirs.filter(|theirs| theirs.duration_since(local).abs() > CLOCK_TOLERANCE).unwrap_or(local)
    }
}
