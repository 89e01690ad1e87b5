//! A session at a glance: where it stands, what it has spent, and what can be done about it.

use tenax_core::goal::{Goal, State};
use tenax_core::ids::{ChatKey, SessionId};
use tenax_core::session::Session;
use tenax_core::text::headline;
use tenax_core::turn::Approval;
use tenax_core::usage::Money;
use tenax_gateway::Listed;

use super::figures::{When, compact, percent, rough};

const TITLE_CHARS: usize = 160;

pub(super) struct Card {
    pub id: SessionId,
    pub chat: ChatKey,
    pub title: String,
    pub standing: Standing,
    /// What it is doing, or why it is doing nothing.
    pub situation: Option<String>,
    pub last_reason: Option<String>,
    pub approval: Option<Approval>,
    pub bars: Vec<Bar>,
    pub can_pause: bool,
    pub can_resume: bool,
    pub can_stop: bool,
    pub began: When,
}

#[derive(Clone, Copy)]
pub(super) struct Standing {
    /// Picks its colour.
    pub tone: &'static str,
    pub label: &'static str,
}

pub(super) struct Bar {
    pub name: &'static str,
    pub used: String,
    /// The budget and the percentage of it that is used, if there is one.
    pub limit: Option<(String, f64)>,
}

impl From<Listed> for Card {
    fn from(Listed { session, created_at, .. }: Listed) -> Self {
        let goal = session.goal.as_ref();
        let title = goal.map(|goal| &goal.criteria().text).or(session.title.as_ref());
        let live_state = goal.filter(|_| session.is_current).map(Goal::state);
        Self {
            id: session.id,
            title: title.map_or_else(|| "Empty session".to_owned(), |text| headline(text, TITLE_CHARS)),
            standing: Standing::of(&session),
            situation: situation(&session),
            last_reason: goal.and_then(Goal::last_reason).map(str::to_owned),
            approval: session.approval().cloned(),
            bars: goal.map(bars).unwrap_or_default(),
            can_pause: matches!(live_state, Some(State::Active | State::Waiting(_))),
            can_resume: matches!(live_state, Some(State::Paused(_) | State::Blocked | State::Waiting(_))),
            can_stop: session.is_busy(),
            began: When(created_at),
            chat: session.chat,
        }
    }
}

impl Standing {
    fn of(session: &Session) -> Self {
        let (tone, label) = match session.goal.as_ref().map(Goal::state) {
            _ if session.approval().is_some() => ("approval", "Needs approval"),
            _ if session.outage().is_some() || session.held_until().is_some() => ("waiting", "Waiting"),
            Some(State::Achieved) => ("achieved", "Achieved"),
            _ if !session.is_current => ("paused", "Set aside"),
            Some(State::Active) => ("active", "Active"),
            Some(State::Waiting(_)) => ("waiting", "Waiting"),
            Some(State::Paused(_)) => ("paused", "Paused"),
            Some(State::Blocked) => ("blocked", "Blocked"),
            None if session.is_busy() => ("active", "Replying"),
            None => ("paused", "Idle"),
        };
        Self { tone, label }
    }
}

fn situation(session: &Session) -> Option<String> {
    match session.goal.as_ref().map(Goal::state) {
        _ if session.approval().is_some() => None,
        _ if let Some(damage) = &session.damage => Some(format!("it can't be read ({damage})")),
        _ if let Some(outage) = session.outage() => {
            Some(format!("waiting for the model — {}", outage.cause()))
        }
        Some(State::Achieved) if !session.is_busy() => None,
        _ if !session.is_current => Some("its chat has moved on; /resume there brings it back".to_owned()),
        Some(State::Waiting(wait)) => Some(format!("waiting {wait}")),
        Some(State::Paused(cause)) => Some(format!("paused — {cause}")),
        _ => session.is_busy().then(|| session.activity().to_owned()),
    }
}

fn bars(goal: &Goal) -> Vec<Bar> {
    let (spent, budget) = (goal.spent(), goal.budget());
    let cost = Bar::of("Cost", spent.cost, budget.cost, |cost| cost.to_string(), Money::dollars);
    vec![
        Bar::of("Turns", spent.turns, Some(budget.turns), |turns| turns.to_string(), f64::from),
        Bar::of("Tokens", spent.tokens, budget.tokens, compact, |tokens| tokens as f64),
        Bar { used: spent.known_cost().to_string(), ..cost },
        Bar::of("Time", spent.time, budget.time, rough, |time| time.as_secs_f64()),
    ]
}

impl Bar {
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
