//! Counters of what the gateway has done since it started.

use parking_lot::Mutex;
use tenax_core::usage::{Money, Usage};

/// The counters at one moment.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Totals {
    pub turns: u64,
    pub failed_turns: u64,
    pub model_calls: u64,
    /// The calls whose cost is missing from `cost`, wholly or in part.
    pub unpriced_calls: u64,
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub cost: Money,
}

#[derive(Default)]
pub(crate) struct Metrics(Mutex<Totals>);

impl Metrics {
    pub fn totals(&self) -> Totals {
        *self.0.lock()
    }

    pub fn count_turn(&self) {
        self.0.lock().turns += 1;
    }

    pub fn count_failed_turn(&self) {
        self.0.lock().failed_turns += 1;
    }

    pub fn count_call(&self, usage: Usage) {
        let mut totals = self.0.lock();
        totals.model_calls += 1;
        totals.unpriced_calls += u64::from(usage.known_cost().unpriced);
        totals.input_tokens = totals.input_tokens.saturating_add(usage.input);
        totals.output_tokens = totals.output_tokens.saturating_add(usage.output);
        totals.cost.0 = totals.cost.0.saturating_add(usage.cost.unwrap_or_default().0);
    }
}
