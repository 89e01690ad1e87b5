//! What has been spent, against its limit.

use askama::Template;
use askama::filters::HtmlSafe;
use tenax_core::budget::{Budget, Spending};
use tenax_core::daily_limit::{DailyLimit, DailySpending};
use tenax_core::usage::Money;

use super::figures::{compact, percent, rough};

#[derive(Template)]
#[template(path = "parts/bars.html")]
pub(super) struct Bars {
    bars: Vec<Bar>,
    /// They are what a goal has come to, and no limit applies any more.
    are_totals: bool,
}

impl HtmlSafe for Bars {}

struct Bar {
    name: &'static str,
    used: String,
    /// The limit and the percentage of it that is used, if there is one.
    limit: Option<(String, f64)>,
}

impl Bars {
    pub fn of_goal(spent: &Spending, budget: Option<&Budget>) -> Self {
        let cost = Bar::of_cost(spent.cost, budget.and_then(|it| it.cost));
        let bars = vec![
            Bar::of("Turns", spent.turns, budget.map(|it| it.turns), |turns| turns.to_string(), f64::from),
            Bar::of_tokens(spent.tokens, budget.and_then(|it| it.tokens)),
            Bar { used: spent.known_cost().to_string(), ..cost },
            Bar::of("Time", spent.time, budget.and_then(|it| it.time), rough, |time| time.as_secs_f64()),
        ];
        Self { bars, are_totals: budget.is_none() }
    }

    pub fn of_day(spent: DailySpending, limit: DailyLimit) -> Self {
        let cost = Bar { name: "Cost today", ..Bar::of_cost(spent.cost, limit.cost) };
        let tokens = Bar { name: "Tokens today", ..Bar::of_tokens(spent.tokens, limit.tokens) };
        Self { bars: vec![cost, tokens], are_totals: false }
    }
}

impl Bar {
    fn of_cost(used: Money, limit: Option<Money>) -> Self {
        Self::of("Cost", used, limit, |cost| cost.to_string(), Money::dollars)
    }

    fn of_tokens(used: u64, limit: Option<u64>) -> Self {
        Self::of("Tokens", used, limit, compact, |tokens| tokens as f64)
    }

    fn of<T: Copy>(
        name: &'static str,
        used: T,
        limit: Option<T>,
        show: fn(T) -> String,
        size: fn(T) -> f64,
    ) -> Self {
        Self {
            name,
            used: show(used),
            limit: limit.map(|limit| (show(limit), percent(size(used), size(limit)))),
        }
    }
}
