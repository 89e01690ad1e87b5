//! Lengths of time as people type and read them.

use std::time::Duration;

use jiff::{SignedDuration, Span, SpanRelativeTo};
use serde::{Deserialize, Deserializer, de};

/// The longest duration. Ten years are more than anyone means, and little enough to add to any timestamp.
pub(crate) const LONGEST: Duration = Duration::from_secs(3650 * 24 * 3600);

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` is not a length of time between a moment and ten years; write it like 30s, 10m or 1h 30m")]
pub struct BadDuration(String);

/// Reads `90m`, `1h 30m`, `1.5 hours`, `2 days` and the like.
pub fn parse(text: &str) -> Result<Duration, BadDuration> {
    let span = text.trim().to_lowercase().parse::<Span>().ok();
    span.and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()).ok())
        .and_then(|signed| Duration::try_from(signed).ok())
        .filter(|duration| !duration.is_zero() && *duration <= LONGEST)
        .ok_or_else(|| BadDuration(text.to_owned()))
}

/// Writes `0.1s` below ten seconds, and `1h 30m 5s` above.
pub fn show(duration: Duration) -> String {
    if duration < Duration::from_secs(10) {
        return format!("{:.1}s", duration.as_secs_f64());
    }
    format!("{:#}", SignedDuration::from_secs(duration.as_secs().try_into().unwrap_or(i64::MAX)))
}

/// Reads a duration in the settings, where a bare number means seconds.
pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Duration, D::Error> {
    let text = match serde_json::Value::deserialize(deserializer)? {
        serde_json::Value::String(text) => text,
        other => other.to_string(),
    };
    let unit = if text.parse::<f64>().is_ok() { "s" } else { "" };
    parse(&format!("{text}{unit}")).map_err(de::Error::custom)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_what_people_type() {
        for (text, seconds) in [("90m", 5400), ("1h 30m", 5400), ("1.5 Hours", 5400), ("2 days", 172_800)] {
            assert_eq!(parse(text), Ok(Duration::from_secs(seconds)), "{text}");
        }
    }

    #[test]
    fn refuses_what_is_no_length() {
        for text in ["", "soon", "20", "0s", "-5m", "5m ago", "9999 weeks"] {
            assert_eq!(parse(text), Err(BadDuration(text.to_owned())));
        }
    }

    #[test]
    fn shows_tenths_only_for_short_times() {
        assert_eq!(show(Duration::from_millis(120)), "0.1s");
        assert_eq!(show(Duration::from_millis(5_405_300)), "1h 30m 5s");
    }
}
