//! What the gateway has done since it started.

use tenax_core::usage::{Money, Usage};

use crate::desk::Desk;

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

impl Totals {
    pub(crate) fn add_call(&mut self, usage: Usage) {
        self.model_calls += 1;
        self.unpriced_calls += u64::from(usage.known_cost().unpriced);
        self.input_tokens = self.input_tokens.saturating_add(usage.input);
        self.output_tokens = self.output_tokens.saturating_add(usage.output);
        self.cost.0 = self.cost.0.saturating_add(usage.cost.unwrap_or_default().0);
    }
}

impl Desk<'_> {
    pub fn tally(&mut self, change: impl FnOnce(&mut Totals) + Send + 'static) {
        self.after_commit(|hub| change(&mut hub.totals.lock()));
    }
}
