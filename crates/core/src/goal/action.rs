//! The record of what people did to a goal.

use std::fmt::{self, Display, Formatter};

use serde::{Deserialize, Serialize};

use super::Criteria;
use crate::budget::Budget;
use crate::inbound::Choice;
use crate::text::{counted, headline};
use crate::wait::Wait;

/// One thing that was done to a goal from outside its loop.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Set,
    Paused,
    Resumed,
    Stopped,
    Cleared,
    Replaced,
    /// The budget was changed to this.
    BudgetChanged(Budget),
    /// The subgoals or the checks were changed, with this result.
    CriteriaChanged(Criteria),
    PutToSleep(Wait),
    /// A request for approval was answered.
    Answered {
        choice: Choice,
        action: String,
    },
}

impl Action {
    /// Returns the name by which the API tells actions apart.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Set => "set",
            Self::Paused => "paused",
            Self::Resumed => "resumed",
            Self::Stopped => "stopped",
            Self::Cleared => "cleared",
            Self::Replaced => "replaced",
            Self::BudgetChanged(_) => "budget_changed",
            Self::CriteriaChanged(_) => "criteria_changed",
            Self::PutToSleep(_) => "put_to_sleep",
            Self::Answered { choice: Choice::Deny, .. } => "denied",
            Self::Answered { .. } => "approved",
        }
    }
}

impl Display for Action {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Set => f.write_str("Goal set"),
            Self::Paused => f.write_str("Goal paused"),
            Self::Resumed => f.write_str("Goal resumed, with a fresh budget"),
            Self::Stopped => f.write_str("Goal stopped"),
            Self::Cleared => f.write_str("Goal cleared"),
            Self::Replaced => f.write_str("Goal replaced"),
            Self::BudgetChanged(budget) => write!(f, "Budget changed to {budget}"),
            Self::CriteriaChanged(Criteria { subgoals, checks, .. }) => {
                let (subgoals, checks) = (subgoals.len() as u64, checks.len() as u64);
                write!(f, "Goal changed to {} and {}", counted(subgoals, "subgoal"), counted(checks, "check"))
            }
            Self::PutToSleep(wait) => write!(f, "Goal put to sleep {wait}"),
            Self::Answered { choice: Choice::Deny, action } => write!(f, "Denied: {}", headline(action, 200)),
            Self::Answered { action, .. } => write!(f, "Approved: {}", headline(action, 200)),
        }
    }
}
