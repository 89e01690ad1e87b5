//! A session as the API shows it. These types are a promise, which those of `tenax-core` are not.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tenax_core::goal::{self, State};
use tenax_core::line::Waiting;
use tenax_core::principal::Principal;
use tenax_core::usage::Money;
use tenax_core::{budget, turn};
use tenax_gateway::Listed;
use utoipa::ToSchema;

use super::receipt::GoalReceipt;

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Session {
    pub id: i64,
    /// Such as `telegram:12345`.
    pub chat: String,
    /// Only a chat's current session runs.
    pub current: bool,
    /// Its first words. It is null while the session is empty.
    pub title: Option<String>,
    /// The path of the folder that an owner's `/cd` chose. It is null until one is chosen.
    pub folder: Option<String>,
    /// The paths of the folders that `/share` has given to the chat's members.
    pub shared: Vec<String>,
    /// A turn is open or due.
    pub busy: bool,
    /// What it is doing, in words for people.
    pub activity: String,
    /// How many messages wait for a turn.
    pub queued: u32,
    pub approval: Option<Approval>,
    /// The open turn waits for its model's provider, and tries again by itself.
    pub outage: Option<Outage>,
    /// The open turn waits until this time, because its author's daily limit is reached.
    pub held_until: Option<Timestamp>,
    pub goal: Option<Goal>,
    /// The chat's line of goals. It is empty unless the session is current.
    pub line: Line,
    /// It awaits an approval, its goal is blocked or has paused by itself, or a goal in its line could not start.
    /// A goal that was set aside still counts.
    pub needs_you: bool,
    /// The ids of the child sessions that its open turn waits for.
    pub children: Vec<i64>,
    /// Why its stored state can't be read. Such a session never runs, but can be exported and deleted.
    pub damage: Option<String>,
    pub created_at: Timestamp,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Line {
    /// Only scheduled goals start, until the session's goal is resumed or cleared.
    pub held: bool,
    pub waiting: Vec<WaitingGoal>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct WaitingGoal {
    pub number: u32,
    /// The beginning of its text.
    pub title: String,
    /// A job has put it in line.
    pub scheduled: bool,
    /// The reason why it could not start.
    pub obstacle: Option<String>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct PlanItem {
    pub text: String,
    pub done: bool,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Approval {
    pub id: i64,
    pub reason: String,
    /// The whole of what would be done.
    pub action: String,
    /// Only an owner can approve it, and `always` counts only this once.
    pub needs_owner: bool,
    pub expires_at: Timestamp,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Outage {
    pub cause: String,
    pub since: Timestamp,
    /// The time of the next try. It is null while that is due or under way.
    pub retry_at: Option<Timestamp>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Goal {
    pub id: i64,
    /// Its number among its chat's goals.
    pub number: u32,
    pub text: String,
    pub state: GoalState,
    /// Why it is paused, or what it waits for.
    pub cause: Option<String>,
    /// The reason of the last verdict.
    pub last_reason: Option<String>,
    pub subgoals: Vec<String>,
    pub checks: Vec<String>,
    /// The path of the folder in which it works. It is null for a goal that was set by 0.1.0, which works in the workspace.
    pub folder: Option<String>,
    /// Globs of the files that must end as they began.
    pub protect: Vec<String>,
    /// The checklist that the agent keeps.
    pub plan: Vec<PlanItem>,
    /// What was found when it was achieved.
    pub receipt: Option<GoalReceipt>,
    pub budget: Budget,
    /// Since it was set or last resumed, which is what the budget limits.
    pub spent: Spending,
    /// Since it was set.
    pub total: Spending,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum GoalState {
    Active,
    Waiting,
    Paused,
    Blocked,
    Achieved,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Budget {
    pub turns: u32,
    pub tokens: Option<u64>,
    pub dollars: Option<f64>,
    pub seconds: Option<f64>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Spending {
    pub turns: u32,
    pub tokens: u64,
    pub dollars: f64,
    /// Of work: waits, approvals and downtime are not counted.
    pub seconds: f64,
    /// Some call's tokens were guessed.
    pub estimated: bool,
    /// Some call's cost is not known, and is missing from `dollars`.
    pub unpriced: bool,
}

impl From<Listed> for Session {
    fn from(Listed { session, created_at, .. }: Listed) -> Self {
        Self {
            id: session.id.0,
            chat: session.chat.to_string(),
            current: session.is_current,
            busy: session.is_busy(),
            activity: session.activity().to_owned(),
            queued: session.queued,
            approval: session.approval().cloned().map(Into::into),
            outage: session.outage().map(Into::into),
            held_until: session.held_until(),
            line: Line {
                held: session.is_current && session.is_line_held(),
                waiting: session.line.waiting().iter().cloned().map(Into::into).collect(),
            },
            needs_you: session.needs_person(),
            children: session.turn.iter().flat_map(turn::Turn::children).map(|child| child.0).collect(),
            goal: session.goal.map(Into::into),
            damage: session.damage,
            folder: session.folders.chosen_by(&Principal::Owner).map(|folder| folder.path.clone()),
            shared: session.folders.shared,
            title: session.title,
            created_at,
        }
    }
}

impl From<Waiting> for WaitingGoal {
    fn from(Waiting { number, title, job, obstacle, .. }: Waiting) -> Self {
        Self { number, title, scheduled: job.is_some(), obstacle }
    }
}

impl From<goal::PlanItem> for PlanItem {
    fn from(goal::PlanItem { text, is_done }: goal::PlanItem) -> Self {
        Self { text, done: is_done }
    }
}

impl From<turn::Approval> for Approval {
    fn from(turn::Approval { id, reason, action, needs_owner, expires_at, .. }: turn::Approval) -> Self {
        Self { id: id.0, reason, action, needs_owner, expires_at }
    }
}

impl From<&turn::Outage> for Outage {
    fn from(outage: &turn::Outage) -> Self {
        Self { cause: outage.cause().to_owned(), since: outage.since(), retry_at: outage.retry_at() }
    }
}

impl From<goal::Goal> for Goal {
    fn from(goal: goal::Goal) -> Self {
        let (state, cause) = match goal.state() {
            State::Active => (GoalState::Active, None),
            State::Waiting(wait) => (GoalState::Waiting, Some(wait.to_string())),
            State::Paused(cause) => (GoalState::Paused, Some(cause.to_string())),
            State::Blocked => (GoalState::Blocked, None),
            State::Achieved => (GoalState::Achieved, None),
        };
        let goal::Criteria { text, subgoals, checks, protected: protect } = goal.criteria().clone();
        let (budget, spent, total) =
            ((*goal.budget()).into(), (*goal.spent()).into(), (*goal.total()).into());
        let last_reason = goal.last_reason().map(str::to_owned);
        let (folder, receipt) =
            (goal.folder().map(|it| it.path.clone()), goal.receipt().cloned().map(Into::into));
        Self {
            id: goal.id().0,
            number: goal.number(),
            plan: goal.plan().items().iter().cloned().map(Into::into).collect(),
            text,
            state,
            cause,
            last_reason,
            subgoals,
            checks,
            folder,
            protect,
            receipt,
            budget,
            spent,
            total,
        }
    }
}

impl From<budget::Budget> for Budget {
    fn from(budget::Budget { turns, tokens, cost, time }: budget::Budget) -> Self {
        Self {
            turns,
            tokens,
            dollars: cost.map(Money::dollars),
            seconds: time.map(|time| time.as_secs_f64()),
        }
    }
}

impl From<budget::Spending> for Spending {
    fn from(budget::Spending { turns, tokens, cost, time, estimated, unpriced }: budget::Spending) -> Self {
        Self { turns, tokens, dollars: cost.dollars(), seconds: time.as_secs_f64(), estimated, unpriced }
    }
}
