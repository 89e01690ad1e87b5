//! What a person or a webhook route may spend in a day.

use std::fmt::{self, Display, Formatter};

use crate::author::Role;
use crate::text::{counted, grouped};
use crate::usage::Money;

/// A limit on a day's spending. The default is none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DailyLimit {
    pub cost: Option<Money>,
    pub tokens: Option<u64>,
}

/// The limit of each role, which holds for each person or route apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DailyLimits {
    pub owner: DailyLimit,
    pub member: DailyLimit,
    pub route: DailyLimit,
}

/// What somebody has spent in a day. A call with no price adds only its tokens.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DailySpending {
    pub cost: Money,
    pub tokens: u64,
}

impl DailyLimit {
    /// The limit of a member or a route, unless the config sets another.
    pub const FOR_GUESTS: Self = Self { cost: Some(Money(20_000_000)), tokens: Some(20_000_000) };

    pub fn is_none(&self) -> bool {
        *self == Self::default()
    }

    /// Returns the part of the limit that `spent` has reached, as in `$20.00`.
    pub fn reached_by(&self, spent: DailySpending) -> Option<String> {
        let cost = self.cost.filter(|&most| spent.cost >= most).map(|most| most.to_string());
        cost.or(self.tokens.filter(|&most| spent.tokens >= most).map(|most| counted(most, "token")))
    }
}

impl Default for DailyLimits {
    fn default() -> Self {
        Self { owner: DailyLimit::default(), member: DailyLimit::FOR_GUESTS, route: DailyLimit::FOR_GUESTS }
    }
}

impl DailyLimits {
    pub fn of(&self, role: Role) -> DailyLimit {
        match role {
            Role::Owner => self.owner,
            Role::Member => self.member,
            Role::Route => self.route,
        }
    }
}

impl Display for DailyLimit {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match (self.cost, self.tokens) {
            (Some(cost), Some(tokens)) => write!(f, "{cost} and {} tokens", grouped(tokens)),
            (Some(cost), None) => write!(f, "{cost}"),
            (None, Some(tokens)) => write!(f, "{} tokens", grouped(tokens)),
            (None, None) => f.write_str("any amount"),
        }
    }
}

impl Display for DailySpending {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{} and {}", self.cost, counted(self.tokens, "token"))
    }
}
