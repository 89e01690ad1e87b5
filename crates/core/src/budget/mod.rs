//! What a goal may spend, and what it has spent.

mod read;

use std::fmt::{self, Display, Formatter};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::duration;
use crate::text::{counted, grouped};
use crate::usage::{KnownCost, Money, Usage};
pub use read::{BadBudget, read_cost, read_tokens};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Budget {
    pub turns: u32,
    pub tokens: Option<u64>,
    pub cost: Option<Money>,
    /// Of work: waits, approvals and downtime are free.
    pub time: Option<Duration>,
}

/// The parts of a budget that a person named.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BudgetChange {
    pub turns: Option<u32>,
    pub tokens: Option<u64>,
    pub cost: Option<Money>,
    pub time: Option<Duration>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Spending {
    pub turns: u32,
    pub tokens: u64,
    pub cost: Money,
    pub time: Duration,
    /// Some call's tokens were guessed.
    pub estimated: bool,
    /// Some call's cost is not known.
    pub unpriced: bool,
}

/// The part of a budget that is spent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Limit {
    Turns {
        used: u32,
        of: u32,
    },
    Tokens {
        used: u64,
        of: u64,
    },
    Cost {
        used: Money,
        of: Money,
    },
    Time {
        used: Duration,
        of: Duration,
    },
    /// A money budget can't be kept, so it is taken to be spent.
    Unpriced,
}

impl Budget {
    pub const fn of_turns(turns: u32) -> Self {
        Self { turns, tokens: None, cost: None, time: None }
    }

    #[must_use]
    pub fn with(self, change: BudgetChange) -> Self {
        Self {
            turns: change.turns.unwrap_or(self.turns),
            tokens: change.tokens.or(self.tokens),
            cost: change.cost.or(self.cost),
            time: change.time.or(self.time),
        }
    }

    /// Returns this budget with each part that `change` names lowered to that amount, but never raised.
    #[must_use]
    pub fn lowered_to(self, change: BudgetChange) -> Self {
        fn lower<T: Ord>(usual: Option<T>, asked: Option<T>) -> Option<T> {
            usual.into_iter().chain(asked).min()
        }
        Self {
            turns: change.turns.map_or(self.turns, |turns| turns.min(self.turns)),
            tokens: lower(self.tokens, change.tokens),
            cost: lower(self.cost, change.cost),
            time: lower(self.time, change.time),
        }
    }

    /// Returns the limit that forbids another turn.
    pub fn forbids_turn(&self, spent: &Spending) -> Option<Limit> {
        let turns = (spent.turns >= self.turns).then_some(Limit::Turns { used: spent.turns, of: self.turns });
        turns.or_else(|| self.forbids_call(spent))
    }

    /// Returns the limit that forbids another model call.
    pub fn forbids_call(&self, spent: &Spending) -> Option<Limit> {
        let Spending { tokens, cost, time, unpriced, .. } = *spent;
        None.or(self.tokens.filter(|&of| tokens >= of).map(|of| Limit::Tokens { used: tokens, of }))
            .or(self.cost.filter(|&of| cost >= of).map(|of| Limit::Cost { used: cost, of }))
            .or(self.cost.filter(|_| unpriced).map(|_| Limit::Unpriced))
            .or(self.time.filter(|&of| time >= of).map(|of| Limit::Time { used: time, of }))
    }
}

impl Spending {
    pub const TURN: Self = Self { turns: 1, ..Self::of_time(Duration::ZERO) };

    pub const fn of_time(time: Duration) -> Self {
        Self { turns: 0, tokens: 0, cost: Money(0), time, estimated: false, unpriced: false }
    }

    pub fn of_call(usage: Usage) -> Self {
        Self {
            tokens: usage.tokens(),
            cost: usage.cost.unwrap_or_default(),
            estimated: usage.estimated,
            unpriced: usage.known_cost().unpriced,
            ..Self::default()
        }
    }

    pub fn add(&mut self, more: Self) {
        self.turns = self.turns.saturating_add(more.turns);
        self.tokens = self.tokens.saturating_add(more.tokens);
        self.cost = Money(self.cost.0.saturating_add(more.cost.0));
        self.time = self.time.saturating_add(more.time);
        self.estimated |= more.estimated;
        self.unpriced |= more.unpriced;
    }

    pub fn known_cost(&self) -> KnownCost {
        KnownCost { amount: self.cost, unpriced: self.unpriced }
    }

    /// Tokens, cost and time, as in `8,000 tokens, $0.02, 12s`.
    pub fn bill(&self) -> String {
        let estimated = if self.estimated { " (estimated)" } else { "" };
        let cost = self.known_cost().labelled();
        format!("{}{estimated}, {cost}, {}", counted(self.tokens, "token"), duration::show(self.time))
    }
}

impl Display for Budget {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let parts = [
            Some(counted(self.turns.into(), "turn")),
            self.tokens.map(|tokens| counted(tokens, "token")),
            self.cost.map(|cost| cost.to_string()),
            self.time.map(duration::show),
        ];
        f.write_str(&parts.into_iter().flatten().collect::<Vec<_>>().join(", "))
    }
}

impl Display for Spending {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}, {}", counted(self.turns.into(), "turn"), self.bill())
    }
}

impl Display for Limit {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Turns { used, of } => write!(f, "{used}/{of} turns used"),
            Self::Tokens { used, of } => {
                write!(f, "token budget spent ({} of {} tokens)", grouped(used), grouped(of))
            }
            Self::Cost { used, of } => write!(f, "money budget spent ({used} of {of})"),
            Self::Time { used, of } => {
                write!(f, "time budget spent ({} of {})", duration::show(used), duration::show(of))
            }
            Self::Unpriced => f.write_str(
                "a model call came with no cost, so the money budget can't be kept; set model.price in the config",
            ),
        }
    }
}
