//! The list of sessions with its search, and the page of one.

use std::collections::BTreeSet;

use askama::Template;
use axum::extract::State;
use serde::Deserialize;
use tenax_core::goal::Goal;
use tenax_core::ids::SessionId;
use tenax_gateway::{ActError, Gateway, Listed, Page};

use super::card::Card;
use super::composer::{Composer, events_of};
use super::figures::When;
use super::page::{Cursor, Numbered, Pager, Rendered, encoded, render};
use super::timeline::{Narrator, Timeline};
use crate::api;
use crate::error::Result;
use crate::extract::{Path, Query};

const LISTED: usize = 50;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Filter {
    /// Empty for all of them.
    platform: String,
    /// The words that are searched for.
    q: String,
}

#[derive(Template)]
#[template(path = "sessions.html")]
struct List {
    rows: Vec<Row>,
    platforms: BTreeSet<String>,
    filter: Filter,
    pager: Pager,
}

/// A session in a list.
pub(super) struct Row {
    pub card: Card,
    pub used: When,
    /// The words that a search has found in it.
    pub excerpt: Option<String>,
}

#[derive(Template)]
#[template(path = "session.html")]
struct SessionPage {
    card: Card,
    parent: Option<SessionId>,
    can_resume: bool,
    /// Newest first.
    goals: Vec<Card>,
    timeline: Timeline,
    composer: Option<Composer>,
    events: String,
}

impl From<Listed> for Row {
    fn from(listed: Listed) -> Self {
        Self { used: When(listed.used_at), card: listed.into(), excerpt: None }
    }
}

pub(super) async fn list(
    State(gateway): State<Gateway>,
    Query(filter): Query<Filter>,
    Query(page): Query<Numbered>,
) -> Rendered {
    let platform = Some(filter.platform.as_str()).filter(|name| !name.is_empty());
    let skip = (page.number() - 1) * LISTED;
    let mut rows: Vec<Row> = if filter.q.trim().is_empty() {
        let listed = gateway.records().by_last_use(platform, skip as u64, LISTED as u64 + 1).await?;
        listed.into_iter().map(Into::into).collect()
    } else {
        let mut found = gateway.search(&filter.q).await?;
        found.retain(|(listed, _)| platform.is_none_or(|name| listed.session.chat.platform() == name));
        found
            .into_iter()
            .skip(skip)
            .map(|(listed, words)| Row { excerpt: Some(words), ..listed.into() })
            .collect()
    };
    let rest = format!("&platform={}&q={}", encoded(&filter.platform), encoded(&filter.q));
    let pager = Pager { number: page.number(), has_more: rows.len() > LISTED, rest };
    rows.truncate(LISTED);
    let connected = gateway.health().into_iter().map(|health| health.platform);
    let platforms = connected
        .map(str::to_owned)
        .chain(rows.iter().map(|row| row.card.chat.platform().to_owned()))
        .collect();
    render(List { rows, platforms, filter, pager })
}

pub(super) async fn show(
    State(gateway): State<Gateway>,
    Path(id): Path<SessionId>,
    Query(cursor): Query<Cursor>,
) -> Rendered {
    let listed = find(&gateway, id).await?;
    let session = &listed.session;
    let timeline = Timeline::read(&gateway, session, None, cursor, Narrator::Judge).await?;
    let records = gateway.records().goals(id, Page::newest(LISTED as i64)).await?;
    let unfinished = session.unfinished_goal().map(Goal::id);
    let goals = records.into_iter().map(|record| match Some(record.goal.id()) == unfinished {
        true => Card::from(listed.clone()),
        false => Card::from((record, session.chat.clone())),
    });
    render(SessionPage {
        parent: session.parent.map(|parent| parent.session),
        can_resume: !session.is_current && session.parent.is_none() && session.damage.is_none(),
        goals: goals.collect(),
        timeline,
        composer: Composer::of_session(session),
        events: events_of(&gateway, session),
        card: listed.into(),
    })
}

/// Shows the newest steps of a child, as a fragment of its parent's timeline.
pub(super) async fn steps(State(gateway): State<Gateway>, Path(id): Path<SessionId>) -> Rendered {
    let session = find(&gateway, id).await?.session;
    render(Timeline::read(&gateway, &session, None, Cursor::default(), Narrator::Judge).await?)
}

async fn find(gateway: &Gateway, id: SessionId) -> Result<Listed> {
    Ok(gateway.records().session(id).await?.ok_or(ActError::NoSuchSession(id))?)
}

impl SessionPage {
    fn is_in_a_dashboard_chat(&self) -> bool {
        self.composer.is_some() && self.card.chat.platform() == api::PLATFORM
    }
}
