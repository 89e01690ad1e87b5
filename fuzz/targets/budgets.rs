//! Budgets, and lengths of time.

#![no_main]

use std::time::Duration;

use libfuzzer_sys::fuzz_target;
use tenax_core::budget::{Budget, BudgetChange, Spending, read_cost, read_tokens};
use tenax_core::duration;
use tenax_core::usage::Money;

fuzz_target!(|text: &str| {
    assert!(read_tokens(text) != Some(0) && read_cost(text) != Some(Money(0)));
    if let Ok(length) = duration::parse(text) {
        assert_near(duration::parse(&duration::show(length)).ok(), Some(length));
    }
    let read = text.parse::<BudgetChange>().ok();
    if !text.contains(['m', 'M']) {
        assert_eq!(text.to_ascii_uppercase().parse().ok(), read, "only the case of an M matters");
    }
    let Some(change) = read else { return };
    let budget = Budget::of_turns(20).with(change);
    assert_eq!(budget.forbids_turn(&Spending::default()), None, "a budget allows something");

    // What `/budget` shows can be typed back, but for its rounding.
    let cost = budget.cost.map(|cost| cost.max(Money(100)));
    let budget = Budget { cost, time: budget.time.map(|time| time.max(Duration::from_secs(1))), ..budget };
    let again = Budget::of_turns(1).with(budget.to_string().parse().unwrap());
    assert_eq!((again.turns, again.tokens), (budget.turns, budget.tokens));
    assert!(again.cost.unwrap_or_default().0.abs_diff(cost.unwrap_or_default().0) <= 5000);
    assert_near(again.time, budget.time);
});

fn assert_near(a: Option<Duration>, b: Option<Duration>) {
    assert!(a.unwrap_or_default().abs_diff(b.unwrap_or_default()) < Duration::from_secs(1), "{a:?} {b:?}");
}
