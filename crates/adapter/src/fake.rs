//! What the fake services share.

use std::sync::Arc;

use axum::Router;
use axum::http::header::DATE;
use axum::middleware::map_response;
use axum::response::Response;
use jiff::fmt::rfc2822::DateTimePrinter;
use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;

/// A fake's clock. To the adapter, one that is behind is as if its own were ahead. Clones share it.
#[derive(Clone, Debug, Default)]
pub struct FakeClock(Arc<Mutex<SignedDuration>>);

impl FakeClock {
    /// Puts it this far ahead of the machine's clock, or behind it.
    pub fn set_ahead(&self, hours: i64) {
        *self.0.lock() = SignedDuration::from_hours(hours);
    }

    pub fn now(&self) -> Timestamp {
        Timestamp::now() + *self.0.lock()
    }

    /// Has every answer of `routes` carry this clock's `Date`.
    pub fn dating(&self, routes: Router) -> Router {
        let clock = self.clone();
        routes.layer(map_response(move |response: Response| {
            let date = DateTimePrinter::new().timestamp_to_rfc9110_string(&clock.now());
            async move { ([(DATE, date.expect("a year of four digits"))], response) }
        }))
    }
}
