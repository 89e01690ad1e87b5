//! The list of sessions, and the page of one: its goal and its timeline.

use std::collections::BTreeSet;

use askama::Template;
use axum::extract::State;
use serde::Deserialize;
use tenax_core::goal::{self, Goal, LogEntry};
use tenax_core::ids::SessionId;
use tenax_gateway::{ActError, Content, Gateway, Page, Selection};

use super::card::Card;
use super::chart::{Chart, Column, Slice};
use super::figures::compact;
use super::page::{Cursor, Rendered, render};
use super::timeline::{Narrator, Step, Timeline, outcome};
use crate::api::{self, Paged};
use crate::extract::{Path, Query};

const LISTED: i64 = 50;
const CHARTED_TURNS: i64 = 60;

#[derive(Deserialize)]
pub(super) struct Filter {
    platform: Option<String>,
}

#[derive(Template)]
#[template(path = "sessions.html")]
struct List {
    cards: Paged<Card>,
    platforms: BTreeSet<String>,
    /// Empty for all of them.
    platform: String,
}

#[derive(Template)]
#[template(path = "session.html")]
struct SessionPage {
    card: Card,
    goal: Option<Goal>,
    /// The goals that were cleared or replaced, newest first.
    earlier_goals: Vec<Goal>,
    is_current: bool,
    timeline: Timeline,
    /// Oldest first.
    log: Vec<LogEntry>,
}

pub(super) async fn list(
    State(gateway): State<Gateway>,
    Query(Filter { platform }): Query<Filter>,
    Query(cursor): Query<Cursor>,
) -> Rendered {
    let (page, platform) = (cursor.page(LISTED), platform.unwrap_or_default());
    let selection = if platform.is_empty() { Selection::All } else { Selection::OnPlatform(&platform) };
    let cards: Paged<Card> =
        Paged::of(gateway.records().sessions(selection, page).await?, page, |listed| listed.session.id.0);
    let connected = gateway.health().into_iter().map(|health| health.platform.to_owned());
    let platforms = connected.chain(cards.items.iter().map(|card| card.chat.platform().to_owned())).collect();
    render(List { cards, platforms, platform })
}

pub(super) async fn show(
    State(gateway): State<Gateway>,
    Path(id): Path<SessionId>,
    Query(cursor): Query<Cursor>,
) -> Rendered {
    let listed = gateway.records().session(id).await?.ok_or(ActError::NoSuchSession(id))?;
    let session = &listed.session;
    let timeline = Timeline::read(&gateway, session, cursor, Narrator::Judge).await?;
    let entries = match &session.goal {
        Some(goal) => gateway.records().goal_log(goal.id(), Page::newest(CHARTED_TURNS)).await?,
        None => Vec::new(),
    };
    let log = entries.into_iter().rev().filter_map(|entry| match entry.content {
        Content::Verdict(verdict) => Some(verdict),
        _ => None,
    });
    let goals = gateway.records().goals(id, Page::newest(LISTED)).await?;
    let earlier_goals = goals.into_iter().filter(|it| it.closed_at.is_some()).map(|it| it.goal).collect();
    let (goal, is_current, log) = (session.goal.clone(), session.is_current, log.collect());
    render(SessionPage { card: listed.into(), goal, earlier_goals, is_current, timeline, log })
}

impl SessionPage {
    /// Returns the goal and its last verdict, once it is achieved.
    fn receipt(&self) -> Option<(&Goal, &LogEntry)> {
        self.goal.as_ref().filter(|goal| *goal.state() == goal::State::Achieved).zip(self.log.last())
    }

    fn is_in_a_dashboard_chat(&self) -> bool {
        self.is_current && self.card.chat.platform() == api::PLATFORM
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
