//! What the fake services share.

use std::sync::Arc;

use axum::Router;
use axum::http::header::{CONTENT_TYPE, DATE};
use axum::middleware::map_response;
use axum::response::{IntoResponse, Response};
use jiff::fmt::rfc2822::DateTimePrinter;
use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;
use serde_json::Value;

/// A stand-in for half an emoji, which no Rust string can hold. [`encode`] writes it as `\ud83d`.
pub const HALF_AN_EMOJI: &str = "\u{e000}";
/// A text that [`encode`] replaces with arrays, nested deeper than serde_json parses.
pub const UNREADABLE_TEXT: &str = "\u{e001}";

/// Writes JSON as a fake sends it, with the faults that the two stand-ins above ask for.
pub fn encode(json: &Value) -> String {
    let nested = "[".repeat(200) + &"]".repeat(200);
    json.to_string().replace(&format!("\"{UNREADABLE_TEXT}\""), &nested).replace(HALF_AN_EMOJI, "\\ud83d")
}

/// Returns a response whose body [`encode`] has written.
pub fn respond(json: Value) -> Response {
    ([(CONTENT_TYPE, "application/json")], encode(&json)).into_response()
}

/// A fake service's clock. Clones share it.
#[derive(Clone, Debug, Default)]
pub struct FakeClock(Arc<Mutex<SignedDuration>>);

impl FakeClock {
    /// Sets the clock this many hours ahead of the machine's, or behind it.
    pub fn set_ahead(&self, hours: i64) {
        *self.0.lock() = SignedDuration::from_hours(hours);
    }

    pub fn now(&self) -> Timestamp {
        Timestamp::now() + *self.0.lock()
    }

    /// Adds this clock's `Date` header to every answer of `routes`.
    pub fn dating(&self, routes: Router) -> Router {
        let clock = self.clone();
        routes.layer(map_response(move |response: Response| {
            let date = DateTimePrinter::new().timestamp_to_rfc9110_string(&clock.now());
            async move { ([(DATE, date.expect("a year of four digits"))], response) }
        }))
    }
}
