//! What model calls consume.

use std::fmt;
use std::ops::Add;

use serde::{Deserialize, Serialize};

/// The tokens and cost of one model call, or the sum of several.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    /// All of the prompt, cached or not.
    pub input: u64,
    /// The part of `input` that was read from the provider's cache.
    pub cached: u64,
    /// The part of `input` that was written to the provider's cache.
    pub cache_writes: u64,
    pub output: u64,
    /// `None` if the provider reported none and no price is known.
    pub cost: Option<Money>,
    /// This is a sum, and `cost` leaves out the parts that had no price.
    pub partly_priced: bool,
    /// The provider reported no usage, so the tokens were guessed from the length of the text.
    pub estimated: bool,
}

impl Usage {
    pub fn tokens(&self) -> u64 {
        self.input.saturating_add(self.output)
    }

    /// Returns the cost together with whether any of it is unknown.
    pub fn known_cost(&self) -> KnownCost {
        KnownCost {
            amount: self.cost.unwrap_or_default(),
            unpriced: self.cost.is_none() || self.partly_priced,
        }
    }
}

impl Add for Usage {
    type Output = Self;

    fn add(self, more: Self) -> Self {
        let KnownCost { amount, unpriced } = self.known_cost() + more.known_cost();
        let cost = self.cost.or(more.cost).map(|_| amount);
        Self {
            input: self.input.saturating_add(more.input),
            cached: self.cached.saturating_add(more.cached),
            cache_writes: self.cache_writes.saturating_add(more.cache_writes),
            output: self.output.saturating_add(more.output),
            cost,
            partly_priced: unpriced && cost.is_some(),
            estimated: self.estimated || more.estimated,
        }
    }
}

/// The cost of calls of which some may have had no price. It shows as `$0.02`, `at least $0.02` or `unknown`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct KnownCost {
    pub amount: Money,
    /// Some call had no price, so `amount` is a lower bound.
    pub unpriced: bool,
}

impl KnownCost {
    /// Returns the same words as `Display` for a list of figures, where a bare `unknown` would not say what is.
    pub fn labelled(self) -> String {
        if self.is_unknown() { format!("cost {self}") } else { self.to_string() }
    }

    pub fn is_unknown(self) -> bool {
        self.unpriced && self.amount == Money(0)
    }
}

impl Add for KnownCost {
    type Output = Self;

    fn add(self, more: Self) -> Self {
        Self {
            amount: Money(self.amount.0.saturating_add(more.amount.0)),
            unpriced: self.unpriced || more.unpriced,
        }
    }
}

impl fmt::Display for KnownCost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.unpriced {
            true if self.is_unknown() => f.write_str("unknown"),
            true => write!(f, "at least {}", self.amount),
            false => self.amount.fmt(f),
        }
    }
}

/// An amount in millionths of a US dollar.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Money(pub u64);

impl Money {
    /// Converts from dollars. A negative amount becomes zero.
    pub fn from_dollars(dollars: f64) -> Self {
        Self((dollars * 1e6).round() as u64)
    }

    pub fn dollars(self) -> f64 {
        self.0 as f64 / 1e6
    }
}

impl fmt::Display for Money {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let decimals = if (1..10_000).contains(&self.0) { 4 } else { 2 };
        write!(f, "${:.decimals$}", self.dollars())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sum_is_a_lower_bound_once_any_part_has_no_price() {
        let (unpriced, priced) = (Usage::default(), Usage { cost: Some(Money(20_000)), ..Usage::default() });
        let sums = [priced + priced, priced + unpriced, unpriced + priced + priced, unpriced + unpriced];
        assert_eq!(
            sums.map(|sum| sum.known_cost().labelled()),
            ["$0.04", "at least $0.02", "at least $0.04", "cost unknown"]
        );
    }
}
