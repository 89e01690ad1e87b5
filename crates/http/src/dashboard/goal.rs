//! A goal's own page: its outcome, its changes and its timeline.

use askama::Template;
use serde::Deserialize;
use tenax_core::goal::{CheckResult, Goal, Inspection, LogEntry, Review, State};
use tenax_core::ids::GoalId;
use tenax_gateway::{ActError, Content, Gateway, Page};

use super::card::Card;
use super::chart::{Chart, Column, Slice};
use super::composer::{Composer, events_of};
use super::figures::{When, compact, with_code};
use super::page::{Cursor, Rendered, render};
use super::timeline::{Narrator, Timeline, outcome};
use crate::api::find_goal;

const CHARTED_TURNS: i64 = 60;

/// The part of its changes that the page shows. It is passed on to the [fragment](super::changes::list).
#[derive(Deserialize)]
pub(super) struct View {
    turn: Option<i64>,
    page: Option<u32>,
}

#[derive(Template)]
#[template(path = "goal.html")]
struct GoalPage {
    card: Card,
    goal: Goal,
    /// It is achieved, cleared or replaced.
    is_over: bool,
    /// Files of its session have been rolled back since it last changed any.
    is_rolled_back: bool,
    /// Oldest first.
    log: Vec<LogEntry>,
    /// The address and the version of the fragment with its changes, if it may have any.
    changes: Option<(String, String)>,
    timeline: Timeline,
    composer: Option<Composer>,
    events: String,
}

pub(super) async fn show(
    gateway: &Gateway,
    id: GoalId,
    cursor: Cursor,
    View { turn, page }: View,
) -> Rendered {
    let record = find_goal(gateway, id).await?;
    let listed =
        gateway.records().session(record.session).await?.ok_or(ActError::NoSuchSession(record.session))?;
    let (session, began) = (&listed.session, When(record.created_at));
    // The session was read later, so its copy of the goal agrees with its card.
    let goal = session.goal.clone().filter(|goal| goal.id() == id).unwrap_or_else(|| record.goal.clone());
    let is_over = session.unfinished_goal().map(Goal::id) != Some(id);

    let entries = gateway.records().goal_log(id, Page::newest(CHARTED_TURNS)).await?;
    let verdict = |content| if let Content::Verdict(verdict) = content { Some(verdict) } else { None };
    let log = entries.into_iter().rev().filter_map(|entry| verdict(entry.content)).collect();
    let mut is_rolled_back = false;
    let changes = match goal.has_written() {
        true => {
            let history = gateway.changes(session.id).await?;
            is_rolled_back = history.is_rolled_back(id);
            let turn = turn.map(|turn| format!("&turn={turn}")).unwrap_or_default();
            let version = format!("{} {}", history.version(), session.is_busy());
            Some((format!("/goals/{id}/changes?page={}{turn}", page.unwrap_or(1)), version))
        }
        false => None,
    };
    let timeline = Timeline::read(gateway, session, Some(id), cursor, Narrator::Judge).await?;
    let (composer, events) =
        (Composer::of_session(session).filter(|_| !is_over), events_of(gateway, session));
    let card = match is_over {
        true => Card::from((tenax_gateway::GoalRecord { goal: goal.clone(), ..record }, listed.session.chat)),
        false => Card { began, ..Card::live(gateway, listed) },
    };
    render(GoalPage { card, goal, is_over, is_rolled_back, log, changes, timeline, composer, events })
}

impl GoalPage {
    fn headline(&self) -> String {
        match self.goal.state() {
            State::Achieved => "Goal achieved".to_owned(),
            _ if self.is_over => "Cleared or replaced before it was achieved".to_owned(),
            State::Blocked => "Blocked: it needs your answer".to_owned(),
            State::Paused(cause) => format!("Paused — {cause}"),
            _ if self.card.controls.is_set_aside => {
                "Set aside: it does nothing until it is resumed".to_owned()
            }
            _ if self.card.approval.is_some() => "It waits for your approval".to_owned(),
            State::Waiting(_) => "Asleep".to_owned(),
            State::Active => "Under way".to_owned(),
        }
    }

    /// Returns the checks as they last ran, if that was at the last verdict.
    fn checks(&self) -> &[CheckResult] {
        match self.goal.receipt() {
            Some(receipt) => &receipt.checks,
            None => self.log.iter().rfind(|entry| entry.finding.is_some()).map_or(&[], |entry| &entry.checks),
        }
    }

    /// Returns the paragraphs that follow the checks, each with its heading.
    fn findings(&self) -> Vec<(&'static str, String)> {
        let review = match self.goal.receipt().map(|receipt| &receipt.review) {
            Some(Review::Answered(verdict)) => Some(("Review", verdict.reason.clone())),
            Some(Review::Off) => Some(("Not reviewed", "goals.review is off.".to_owned())),
            Some(Review::Failed(why)) => Some(("Not reviewed", why.clone())),
            Some(Review::Unneeded) => None,
            None => self.goal.objections().last().map(|objection| ("The review objects", objection.clone())),
        };
        let caveats = self
            .goal
            .receipt()
            .and_then(Inspection::caveats)
            .map(|it| ("Left out or assumed", it.to_owned()));
        review.into_iter().chain(caveats).collect()
    }

    fn spend(&self) -> Chart {
        let column = |entry: &LogEntry| Column {
            label: format!("Turn {}", entry.turn),
            slices: vec![Slice {
                tone: outcome(entry).tone,
                amount: entry.spent.tokens,
                note: entry.spent.bill(),
            }],
        };
        Chart::new("Tokens by turn", self.log.iter().map(column).collect(), compact)
    }
}
