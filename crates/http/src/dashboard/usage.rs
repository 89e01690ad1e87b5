//! Tokens and cost, by day, model and platform.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use askama::Template;
use axum::extract::State;
use axum::http::HeaderMap;
use jiff::ToSpan;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use serde::Deserialize;
use tenax_core::text::grouped;
use tenax_core::usage::{KnownCost, Money};
use tenax_gateway::{DailyUsage, Gateway};

use super::chart::{Chart, Column, Slice};
use super::figures::{compact, percent};
use super::page::{Rendered, render};
use crate::error::ApiError;
use crate::extract::{Query, header};

const PERIODS: [u16; 4] = [7, 30, 90, 365];
/// The header in which the script names the browser's time zone.
const ZONE_HEADER: &str = "X-Tenax-Zone";
/// The last is shared by all that remain.
const TONES: [&str; 6] = ["series-1", "series-2", "series-3", "series-4", "series-5", "paused"];

#[derive(Deserialize)]
pub(super) struct Period {
    days: Option<u16>,
}

#[derive(Template)]
#[template(path = "usage.html")]
struct UsagePage {
    days: u16,
    /// The name of the time zone whose days these are.
    zone: String,
    total: Sum,
    /// The days on which a model was called, newest first.
    by_day: Vec<(Date, Sum)>,
    breakdowns: [Breakdown; 2],
}

struct Breakdown {
    noun: &'static str,
    /// Most tokens first.
    shares: Vec<Share>,
    tokens: Chart,
    cost: Chart,
}

struct Share {
    name: String,
    tone: &'static str,
    sum: Sum,
    by_day: BTreeMap<Date, Sum>,
}

#[derive(Clone, Copy, Default)]
struct Sum {
    calls: u64,
    input: u64,
    cached: u64,
    tokens: u64,
    cost: KnownCost,
    estimated: bool,
}

pub(super) async fn show(
    State(gateway): State<Gateway>,
    Query(period): Query<Period>,
    headers: HeaderMap,
) -> Rendered {
    let days = period.days.unwrap_or(30);
    if !PERIODS.contains(&days) {
        return Err(ApiError::bad_request(format!("`days` is one of {PERIODS:?}.")));
    }
    let browsers = header(&headers, ZONE_HEADER)?.and_then(|name| TimeZone::get(name).ok());
    let zone = browsers.unwrap_or_else(|| gateway.timezone());
    let rows = gateway.daily_usage(days, &zone).await?;
    let today = zone.to_datetime(gateway.now()).date();
    let mut dates: Vec<_> = today.series((-1).day()).take(days.into()).collect();
    dates.reverse();

    let (mut total, mut by_day) = (Sum::default(), BTreeMap::<_, Sum>::new());
    for row in &rows {
        total.add(row);
        by_day.entry(row.day).or_default().add(row);
    }
    let breakdowns = [
        Breakdown::of("model", &rows, &dates, |row| &row.total.model),
        Breakdown::of("platform", &rows, &dates, |row| &row.platform),
    ];
    let zone = zone.iana_name().unwrap_or("Tenax's time zone").to_owned();
    render(UsagePage { days, zone, total, by_day: by_day.into_iter().rev().collect(), breakdowns })
}

impl Breakdown {
    fn of(noun: &'static str, rows: &[DailyUsage], dates: &[Date], name: fn(&DailyUsage) -> &String) -> Self {
        let mut groups = BTreeMap::<_, (Sum, BTreeMap<Date, Sum>)>::new();
        for row in rows {
            let (sum, by_day) = groups.entry(name(row)).or_default();
            sum.add(row);
            by_day.entry(row.day).or_default().add(row);
        }
        let mut groups: Vec<_> = groups.into_iter().collect();
        groups.sort_by_key(|(_, (sum, _))| Reverse(sum.tokens));
        let share = |(rank, (name, (sum, by_day))): (usize, (&String, _))| Share {
            name: name.clone(),
            tone: TONES[rank.min(TONES.len() - 1)],
            sum,
            by_day,
        };
        let shares: Vec<_> = groups.into_iter().enumerate().map(share).collect();
        let tokens = daily("Tokens by day", &shares, dates, |sum| (sum.tokens, sum.shown_tokens()), compact);
        let measure_cost = |sum: &Sum| (sum.cost.amount.0, sum.cost.to_string());
        let cost = daily("Cost by day", &shares, dates, measure_cost, |cost| Money(cost).to_string());
        Self { noun, shares, tokens, cost }
    }
}

/// Charts an amount by day. `measure` gives a slice's size and its words, and `show` labels the axis.
fn daily(
    title: &'static str,
    shares: &[Share],
    dates: &[Date],
    measure: fn(&Sum) -> (u64, String),
    show: fn(u64) -> String,
) -> Chart {
    let column = |date: &Date| {
        let slice = |share: &Share| {
            let (amount, shown) = measure(share.by_day.get(date)?);
            Some(Slice { tone: share.tone, amount, note: format!("{}, {shown}", share.name) })
        };
        Column {
            label: date.strftime("%b %-d").to_string(),
            slices: shares.iter().filter_map(slice).collect(),
        }
    };
    Chart::new(title, dates.iter().map(column).collect(), show)
}

impl Sum {
    fn add(&mut self, row: &DailyUsage) {
        let usage = row.total.usage;
        self.calls = self.calls.saturating_add(row.total.calls);
        self.input = self.input.saturating_add(usage.input);
        self.cached = self.cached.saturating_add(usage.cached);
        self.tokens = self.tokens.saturating_add(usage.tokens());
        self.cost = self.cost + usage.known_cost();
        self.estimated |= usage.estimated;
    }

    fn shown_calls(&self) -> String {
        grouped(self.calls)
    }

    fn shown_tokens(&self) -> String {
        format!("{}{}", if self.estimated { "≈ " } else { "" }, compact(self.tokens))
    }

    fn percent_cached(&self) -> f64 {
        percent(self.cached as f64, self.input as f64).round()
    }

    fn percent_of(&self, whole: &Self) -> f64 {
        percent(self.tokens as f64, whole.tokens as f64)
    }
}
