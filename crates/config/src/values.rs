//! Deserializers for values in everyday notation, such as `2M`, `$5` and `90d`.

use std::net::SocketAddr;
use std::time::Duration;

use jiff::tz::TimeZone;
use serde::{Deserialize, Deserializer, de};
use tenax_core::budget::{BudgetChange, read_cost, read_tokens};
use tenax_core::daily_limit::DailyLimit;
use tenax_core::duration;
use tenax_core::usage::Money;

/// A daily limit as it is written: like a budget of money and tokens, or `none`.
#[derive(Clone, Copy, Debug)]
pub(crate) enum DailyAmounts {
    Unlimited,
    Named(DailyLimit),
}

impl DailyAmounts {
    /// Returns the limit, in which a part that was not named stays as in `usual`.
    pub fn over(self, usual: DailyLimit) -> DailyLimit {
        match self {
            Self::Unlimited => DailyLimit::default(),
            Self::Named(named) => {
                DailyLimit { cost: named.cost.or(usual.cost), tokens: named.tokens.or(usual.tokens) }
            }
        }
    }
}

impl<'de> Deserialize<'de> for DailyAmounts {
    fn deserialize<D: Deserializer<'de>>(value: D) -> Result<Self, D::Error> {
        let read = |text: &str| match text.parse() {
            _ if text.eq_ignore_ascii_case("none") => Some(Self::Unlimited),
            Ok(BudgetChange { turns: None, time: None, cost, tokens }) => {
                Some(Self::Named(DailyLimit { cost, tokens }))
            }
            _ => None,
        };
        written(value, read, "money, tokens or both, as in `$20, 20M tokens`, or `none`")
    }
}

pub(crate) fn address<'de, D: Deserializer<'de>>(value: D) -> Result<SocketAddr, D::Error> {
    let read = |text: &str| text.to_lowercase().replace("localhost:", "127.0.0.1:").parse().ok();
    written(value, read, "an IP address and a port, as in 127.0.0.1:8787")
}

pub(crate) fn some_address<'de, D: Deserializer<'de>>(value: D) -> Result<Option<SocketAddr>, D::Error> {
    address(value).map(Some)
}

pub(crate) fn tokens<'de, D: Deserializer<'de>>(value: D) -> Result<Option<u64>, D::Error> {
    written(value, read_tokens, "a number above zero, as in 500000, 500k or 2M").map(Some)
}

pub(crate) fn cost<'de, D: Deserializer<'de>>(value: D) -> Result<Option<Money>, D::Error> {
    written(value, read_cost, "US dollars above zero, as in 5 or $0.50").map(Some)
}

pub(crate) fn time<'de, D: Deserializer<'de>>(value: D) -> Result<Option<Duration>, D::Error> {
    duration::deserialize(value).map(Some)
}

/// Reads a retention period. A bare `90` could be days or seconds, and `6m` is not months, so anything under
/// a day is refused.
pub(crate) fn retention<'de, D: Deserializer<'de>>(value: D) -> Result<Option<Duration>, D::Error> {
    let read = |text: &str| match text.to_lowercase().as_str() {
        "" | "forever" => Some(None),
        text => duration::parse(text).ok().filter(|kept| kept.as_secs() >= 24 * 3600).map(Some),
    };
    written(value, read, "a time from a day to ten years in days or weeks, as in 90d, or `forever`")
}

pub(crate) fn switch<'de, D: Deserializer<'de>>(value: D) -> Result<bool, D::Error> {
    match String::deserialize(value)?.trim().to_lowercase().as_str() {
        "on" | "true" | "yes" => Ok(true),
        "off" | "false" | "no" => Ok(false),
        other => Err(de::Error::unknown_variant(other, &["on", "off"])),
    }
}

pub(crate) fn timezone<'de, D: Deserializer<'de>>(value: D) -> Result<Option<TimeZone>, D::Error> {
    let read = |name: &str| if name.is_empty() { Some(None) } else { TimeZone::get(name).ok().map(Some) };
    written(value, read, "a name from this system's time zone database (tzdata), as in Europe/Berlin")
}

fn written<'de, D: Deserializer<'de>, T>(
    value: D,
    read: impl Fn(&str) -> Option<T>,
    expected: &str,
) -> Result<T, D::Error> {
    read(String::deserialize(value)?.trim()).ok_or_else(|| de::Error::custom(format!("it takes {expected}")))
}
