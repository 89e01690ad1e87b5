//! Numbers and times, short enough to take in at a glance, and the marking up of times and code in a text.

use std::fmt::{self, Display, Formatter};
use std::time::Duration;

use askama::Template;
use askama::filters::{Escaper, Html, HtmlSafe};
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;

/// Only the browser knows its reader's language and zone, so a script rewrites it.
#[derive(Template)]
#[template(
    ext = "html",
    source = r#"<time datetime="{{ self.0 }}">{{ self.0.strftime("%F %R UTC") }}</time>"#
)]
pub(super) struct When(pub Timestamp);

impl HtmlSafe for When {}

/// The same, but the script writes the day and the hour, and not how long ago it was.
#[derive(Template)]
#[template(
    ext = "html",
    source = r#"<time class="exact" datetime="{{ self.0 }}">{{ self.0.strftime("%F %R UTC") }}</time>"#
)]
pub(super) struct At(pub Timestamp);

impl HtmlSafe for At {}

/// Tenax's own words, in which each time such as `2031-01-31 09:00 UTC` is shown in the reader's zone.
/// Backticks mark code, as in [`WithCode`].
pub(super) struct Timed(pub String);

impl HtmlSafe for Timed {}

impl Display for Timed {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for part in self.0.split_inclusive(" UTC") {
            let timed = part
                .split_at_checked(part.len().saturating_sub("2031-01-31 09:00 UTC".len()))
                .and_then(|(words, time)| {
                    let time = DateTime::strptime("%Y-%m-%d %H:%M UTC", time).ok()?;
                    let words = words.strip_suffix(&time.strftime("%a ").to_string()).unwrap_or(words);
                    Some((words, TimeZone::UTC.to_timestamp(time).ok()?))
                });
            write_with_code(f, timed.map_or(part, |(words, _)| words))?;
            timed.map_or(Ok(()), |(_, time)| At(time).fmt(f))?;
        }
        Ok(())
    }
}

/// A text such as an error, in which the words between two backticks on one line are shown as code.
pub(super) struct WithCode(String);

impl HtmlSafe for WithCode {}

impl Display for WithCode {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write_with_code(f, &self.0)
    }
}

pub(super) fn with_code(text: impl Display) -> WithCode {
    WithCode(text.to_string())
}

fn write_with_code(f: &mut Formatter<'_>, mut text: &str) -> fmt::Result {
    while let Some((before, after)) = text.split_once('`') {
        Html.write_escaped_str(&mut *f, before)?;
        text = match after.split_once('`') {
            Some((code, rest)) if !code.is_empty() && !code.contains('\n') => {
                f.write_str("<code>")?;
                Html.write_escaped_str(&mut *f, code)?;
                f.write_str("</code>")?;
                rest
            }
            _ => {
                f.write_str("`")?;
                after
            }
        };
    }
    Html.write_escaped_str(&mut *f, text)
}

/// Writes a count as in `950`, `12.3k` or `2M`.
pub(super) fn compact(count: u64) -> String {
    let (unit, suffix) = match count {
        ..1_000 => (1.0, ""),
        1_000..999_500 => (1e3, "k"),
        999_500..999_500_000 => (1e6, "M"),
        _ => (1e9, "B"),
    };
    let units = count as f64 / unit;
    let decimals = usize::from(units < 100.0);
    format!("{}{suffix}", format!("{units:.decimals$}").trim_end_matches(".0"))
}

/// Writes a duration as in `40s`, `12m`, `3h` or `1h 30m`.
pub(super) fn rough(time: Duration) -> String {
    match (time.as_secs() / 3600, time.as_secs() / 60 % 60) {
        (0, 0) => format!("{}s", time.as_secs()),
        (0, minutes) => format!("{minutes}m"),
        (hours, 0) => format!("{hours}h"),
        (hours, minutes) => format!("{hours}h {minutes}m"),
    }
}

/// Returns a percentage from 0 to 100, to two decimals.
pub(super) fn percent(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { (part / whole * 1e4).round().min(1e4) / 100.0 } else { 0.0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_count_is_rounded_into_the_next_unit() {
        assert_eq!(
            [0, 950, 12_340, 123_400, 999_700, 2_000_000].map(compact),
            ["0", "950", "12.3k", "123k", "1M", "2M"]
        );
    }

    #[test]
    fn a_time_loses_its_seconds_after_a_minute() {
        assert_eq!(
            [40, 725, 10_800, 5_405].map(Duration::from_secs).map(rough),
            ["40s", "12m", "3h", "1h 30m"]
        );
    }

    #[test]
    fn a_time_among_words_is_marked_for_the_script() {
        assert_eq!(
            Timed("<é> UTC until Fri 2031-01-31 09:00 UTC.".into()).to_string(),
            r#"&#60;é&#62; UTC until <time class="exact" datetime="2031-01-31T09:00:00Z">2031-01-31 09:00 UTC</time>."#
        );
    }

    #[test]
    fn words_between_backticks_are_escaped_code_and_a_lone_backtick_stays() {
        assert_eq!(with_code("<Run `a <b>`.").to_string(), "&#60;Run <code>a &#60;b&#62;</code>.");
        for text in ["a ` b", "``", "`a\nb`"] {
            assert_eq!(with_code(text).to_string(), text);
        }
    }

    #[test]
    fn a_share_stays_within_its_bar() {
        assert_eq!([percent(1.0, 3.0), percent(5.0, 2.0), percent(1.0, 0.0)], [33.33, 100.0, 0.0]);
    }
}
