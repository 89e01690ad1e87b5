//! A goal or a session at a glance: where it stands, what it has spent, and what can be done about it.

use tenax_core::budget::Spending;
use tenax_core::changes::Changes;
use tenax_core::goal::{Goal, State};
use tenax_core::ids::{ChatKey, SessionId};
use tenax_core::session::Session;
use tenax_core::text::{counted, headline, listed};
use tenax_core::turn::Approval;
use tenax_gateway::{Gateway, GoalRecord, Listed};

use super::bar::Bars;
use super::figures::{Timed, When};
use super::page::numbered_goal;
use crate::api;
use crate::error::Result;

const TITLE_CHARS: usize = 160;
/// The start of the name of each chat that the form for a new goal makes.
const FORM_CHAT: &str = "form-";

pub(super) struct Card {
    /// Its session's.
    pub id: SessionId,
    /// The id of its element, which a goal keeps through all its states.
    pub key: String,
    /// The address of its own page.
    pub link: String,
    pub chat: ChatKey,
    pub title: String,
    pub standing: Standing,
    /// What it is doing, or why it is doing nothing.
    pub situation: Option<Timed>,
    /// Why it has stopped short, or else its last verdict.
    pub reason: Option<String>,
    /// The sum of an achieved goal's changes.
    pub changes: Option<String>,
    /// Files have been rolled back since those changes, so the sum may be out of date.
    pub is_rolled_back: bool,
    pub warnings: Vec<String>,
    pub approval: Option<Approval>,
    pub bars: Option<Bars>,
    /// What an unfinished goal has spent in all, if a resume has set its bars back.
    pub total: Option<String>,
    pub controls: Controls,
    pub began: When,
}

/// What can be done. Each address is the API's for that.
#[derive(Default)]
pub(super) struct Controls {
    pub resume: Option<String>,
    pub clear: Option<String>,
    pub can_pause: bool,
    pub can_stop: bool,
    pub can_answer: bool,
    pub is_set_aside: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Standing {
    /// Picks its colour.
    pub tone: &'static str,
    pub label: &'static str,
}

impl Card {
    /// Makes a session's card, on which its goal's time includes the steps that are under way.
    pub fn live(gateway: &Gateway, listed: Listed) -> Self {
        let unbilled = Spending::of_time(gateway.unbilled_time(&listed.session));
        let Some(goal) = listed.session.unfinished_goal() else { return listed.into() };
        let (mut spent, mut total) = (*goal.spent(), *goal.total());
        spent.add(unbilled);
        total.add(unbilled);
        let bars = Some(Bars::of_goal(&spent, Some(goal.budget())));
        Self { bars, total: (total != spent).then(|| total.to_string()), ..listed.into() }
    }

    /// Makes the card of an achieved goal, and looks up whether its changes may have been rolled back.
    pub async fn of_achieved(gateway: &Gateway, record: GoalRecord, chat: ChatKey) -> Result<Self> {
        let goal = record.goal.id();
        let mut card = Self::from((record, chat));
        card.is_rolled_back = card.changes.is_some() && gateway.is_rolled_back(card.id, goal).await?;
        Ok(card)
    }
}

impl From<Listed> for Card {
    fn from(Listed { session, created_at, .. }: Listed) -> Self {
        let (id, goal) = (session.id, session.unfinished_goal());
        let (kind, number) = goal.map_or(("session", id.0), |goal| ("goal", goal.id().0));
        let title = match session.goal.as_ref().map(|goal| &goal.criteria().text).or(session.title.as_ref()) {
            Some(text) => headline(text, TITLE_CHARS),
            None if session.is_reviewer() => "Review".to_owned(),
            None if session.parent.is_some() => "Child agent".to_owned(),
            None => "Empty session".to_owned(),
        };
        Self {
            id,
            key: format!("{kind}-{number}"),
            link: format!("/{kind}s/{number}"),
            title,
            standing: Standing::of(&session),
            situation: situation(&session).map(Timed),
            reason: goal.and_then(reason),
            changes: None,
            is_rolled_back: false,
            warnings: Vec::new(),
            approval: session.approval().cloned(),
            bars: goal.map(|goal| Bars::of_goal(goal.spent(), Some(goal.budget()))),
            total: goal.filter(|goal| goal.total() != goal.spent()).map(|goal| goal.total().to_string()),
            controls: Controls::of(&session),
            began: When(created_at),
            chat: session.chat,
        }
    }
}

/// Makes the card of a goal that is over: achieved, cleared or replaced.
impl From<(GoalRecord, ChatKey)> for Card {
    fn from((GoalRecord { goal, session, created_at, .. }, chat): (GoalRecord, ChatKey)) -> Self {
        let changes = goal.receipt().map(|receipt| &receipt.changes);
        let (tone, label) =
            if goal.is_achieved() { ("achieved", "Achieved") } else { ("paused", "Left unfinished") };
        let sum =
            |changes: &Changes| format!("{} changed, {}", counted(changes.file_count, "file"), changes.lines);
        Self {
            id: session,
            key: format!("goal-{}", goal.id()),
            link: format!("/goals/{}", goal.id()),
            chat,
            title: headline(&goal.criteria().text, TITLE_CHARS),
            standing: Standing { tone, label },
            situation: None,
            reason: goal.last_reason().map(str::to_owned),
            changes: changes.filter(|changes| changes.file_count > 0).map(sum),
            is_rolled_back: false,
            warnings: changes.map(warnings).unwrap_or_default(),
            approval: None,
            bars: Some(Bars::of_goal(goal.total(), None)),
            total: None,
            controls: Controls::default(),
            began: When(created_at),
        }
    }
}

impl Controls {
    fn of(session: &Session) -> Self {
        let idle = Self { can_stop: session.is_busy() && session.parent.is_none(), ..Self::default() };
        let Some(goal) = session.unfinished_goal() else { return idle };
        if !session.is_current {
            let address = numbered_goal(&session.chat, goal.number());
            return Self {
                resume: Some(format!("{address}/resume")),
                clear: Some(address),
                is_set_aside: true,
                ..idle
            };
        }
        let address = format!("/api/sessions/{}/goal", session.id);
        Self {
            resume: (!goal.is_active()).then(|| format!("{address}/resume")),
            clear: Some(address),
            can_pause: goal.is_running(),
            can_answer: *goal.state() == State::Blocked,
            ..idle
        }
    }
}

impl Standing {
    fn of(session: &Session) -> Self {
        let (tone, label) = match session.goal.as_ref().map(Goal::state) {
            _ if session.approval().is_some() => ("approval", "Needs approval"),
            _ if session.outage().is_some() || session.held_until().is_some() => ("waiting", "Waiting"),
            None | Some(State::Achieved) if session.is_busy() => ("active", "Replying"),
            Some(State::Achieved) => ("achieved", "Achieved"),
            None if session.parent.is_some() => ("paused", "Ended"),
            _ if !session.is_current => ("paused", "Set aside"),
            Some(State::Active) => ("active", "Active"),
            Some(State::Waiting(_)) => ("waiting", "Waiting"),
            Some(State::Paused(_)) if session.goal.iter().any(Goal::needs_person) => {
                ("approval", "Stopped short")
            }
            Some(State::Paused(_)) => ("paused", "Paused"),
            Some(State::Blocked) => ("blocked", "Blocked"),
            None => ("paused", "Idle"),
        };
        Self { tone, label }
    }
}

fn situation(session: &Session) -> Option<String> {
    match session.unfinished_goal().map(Goal::state) {
        _ if session.approval().is_some() => None,
        _ if let Some(damage) = &session.damage => Some(format!("it can't be read ({damage})")),
        _ if let Some(outage) = session.outage() => {
            Some(format!("waiting for the model — {}", outage.cause()))
        }
        Some(State::Waiting(wait)) if session.is_current => Some(format!("waiting {wait}")),
        _ => session.is_busy().then(|| session.activity().to_owned()),
    }
}

fn reason(goal: &Goal) -> Option<String> {
    match goal.state() {
        State::Paused(cause) => Some(format!("Paused — {cause}")),
        _ => goal.last_reason().map(str::to_owned),
    }
}

/// Returns the `⚠` lines of a receipt, without that sign.
pub(super) fn warnings(Changes { safeguards, unrecorded, .. }: &Changes) -> Vec<String> {
    let weakened = (!safeguards.is_empty())
        .then(|| format!("Tests, test settings or check scripts were changed: {}", listed(safeguards, 20)));
    let gap = unrecorded.as_ref().map(|why| format!("Not all changes were recorded, because {why}"));
    weakened.into_iter().chain(gap).collect()
}

/// Names a chat for people: where it is, and which one it is there.
pub(super) fn origin(chat: &ChatKey) -> (&str, &str) {
    match (chat.platform(), chat.address()) {
        (api::PLATFORM, "dashboard") => ("dashboard", "chat"),
        (api::PLATFORM, name) if name.starts_with(FORM_CHAT) => ("dashboard", "form"),
        (api::PLATFORM, name) if name.len() == 16 && hex::decode(name).is_ok() => {
            (api::PLATFORM, "unnamed chat")
        }
        named => named,
    }
}
