//! The failures that any HTTP call to a service can meet, whatever the service.

use std::time::Duration;

use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use reqwest::Response;
use reqwest::header::RETRY_AFTER;

use crate::{SendError, answered_at};

/// The wait after a rate limit that names no time.
pub const DEFAULT_WAIT: Duration = Duration::from_secs(5);
/// The longest wait that a rate limit is believed for.
pub const LONGEST_WAIT: Duration = Duration::from_hours(24);
const SHORTEST_WAIT: Duration = Duration::from_secs(1);

/// The service at the other end, as error messages name it.
#[derive(Clone, Copy, Debug)]
pub struct Peer<'a> {
    pub name: &'a str,
    /// What the owner can do when it can't be reached, as in `check the network`.
    pub cure: &'a str,
}

/// A call that got no answer from the service itself. No cause holds a URL, since that may have a
/// secret in it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TransportError {
    /// The request never left, for this cause.
    NotConnected(String),
    /// The request may have arrived, but then the connection broke or timed out.
    NoAnswer(String),
    /// An answer with this status came, but not in the service's format. It may be a proxy's.
    BadResponse(u16),
}

impl TransportError {
    /// Returns the message that people are shown.
    pub fn describe(&self, Peer { name, cure }: Peer<'_>) -> String {
        match self {
            Self::NotConnected(cause) => format!("could not connect to {name} ({cause}); {cure}"),
            Self::NoAnswer(cause) => format!("{name} did not answer ({cause})"),
            Self::BadResponse(status) => {
                format!("the answer (HTTP {status}) is not that of {name}; if this goes on, {cure}")
            }
        }
    }

    /// Returns what this means for a message that was being sent.
    pub fn to_send_error(&self, peer: Peer<'_>) -> SendError {
        let text = self.describe(peer);
        match self {
            Self::NoAnswer(_) | Self::BadResponse(200..300 | 500 | 504) => SendError::Uncertain(text),
            Self::BadResponse(413) => SendError::Permanent(format!(
                "it is too large for {}, or for a proxy in front of it (HTTP 413)",
                peer.name
            )),
            Self::NotConnected(_) | Self::BadResponse(_) => SendError::Transient(text),
        }
    }
}

impl From<reqwest::Error> for TransportError {
    fn from(error: reqwest::Error) -> Self {
        let kind = if tenax_net::never_left(&error) { Self::NotConnected } else { Self::NoAnswer };
        kind(tenax_net::root_cause(error))
    }
}

impl From<url::ParseError> for TransportError {
    fn from(error: url::ParseError) -> Self {
        Self::NotConnected(error.to_string())
    }
}

/// Returns how long a rate-limited response asks to wait, between a second and [`LONGEST_WAIT`].
/// `Retry-After` may hold seconds or a date. Without a readable one, this is [`DEFAULT_WAIT`].
pub fn retry_after(response: &Response) -> Duration {
    let asked = response.headers().get(RETRY_AFTER).and_then(|value| {
        let value = value.to_str().ok()?;
        if let Ok(seconds) = value.parse() {
            return Duration::try_from_secs_f64(seconds).ok();
        }
        // A date is by the service's clock.
        let now = answered_at(response).unwrap_or_else(Timestamp::now);
        DateTimeParser::new().parse_timestamp(value).ok()?.duration_since(now).try_into().ok()
    });
    asked.unwrap_or(DEFAULT_WAIT).clamp(SHORTEST_WAIT, LONGEST_WAIT)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_after_is_read_as_seconds_or_as_a_date_by_the_services_clock() {
        for (header, milliseconds) in [
            ("7", 7000),
            ("2.5", 2500),
            ("0", 1000),
            ("-1", 5000),
            ("NaN", 5000),
            ("soon", 5000),
            ("99999999999", 86_400_000),
            ("Mon, 01 Jan 2001 00:01:30 GMT", 90_000),
            ("Sun, 31 Dec 2000 23:00:00 GMT", 5000),
        ] {
            let response = axum::http::Response::builder().header("date", "Mon, 01 Jan 2001 00:00:00 GMT");
            let response = response.header(RETRY_AFTER, header).body("").unwrap().into();
            assert_eq!(retry_after(&response), Duration::from_millis(milliseconds), "{header}");
        }
    }
}
