//! Tokens and cost, by day, model and platform.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use askama::Template;
use axum::extract::State;
use jiff::ToSpan;
use jiff::civil::Date;
use serde::Deserialize;
use tenax_core::text::grouped;
use tenax_core::usage::{KnownCost, Money};
use tenax_gateway::{DailyUsage, Gateway};

use super::chart::{Chart, Column, Slice};
use super::figures::{compact, percent};
use super::page::{Rendered, render};
use crate::error::ApiError;
use crate::extract::Query;

const PERIODS: [u16; 3] = [7, 30, 90];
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
    total: Sum,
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

pub(super) async fn show(State(gateway): State<Gateway>, Query(period): Query<Period>) -> Rendered {
    let days = period.days.unwrap_or(30);
    if !PERIODS.contains(&days) {
        return Err(ApiError::bad_request(format!("`days` is one of {PERIODS:?}.")));
    }
    let rows = gateway.daily_usage(days).await?;
    let now = gateway.now();
    let today = gateway.timezone().to_offset(now).to_datetime(now).date();
    let mut dates: Vec<_> = today.series((-1).day()).take(days.into()).collect();
    dates.reverse();

    let mut total = Sum::default();
    rows.iter().for_each(|row| total.add(row));
    let breakdowns = [
        Breakdown::of("model", &rows, &dates, |row| &row.total.model),
        Breakdown::of("platform", &rows, &dates, |row| &row.platform),
    ];
    render(UsagePage { days, total, breakdowns })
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
