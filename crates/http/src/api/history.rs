//! What has happened in a session.

use axum::Json;
use axum::extract::State;
use jiff::Timestamp;
use serde::Serialize;
use tenax_core::goal::{CheckResult, Finding, LogEntry};
use tenax_core::tool::ToolCall;
use tenax_core::transcript::Message;
use tenax_gateway::{Gateway, Happening};
use utoipa::ToSchema;

use super::Paged;
use super::paging::Paging;
use super::reading::{SessionPath, find};
use super::session::Spending;
use crate::error::{Failures, Result};
use crate::extract::{Path, Query};

#[derive(Serialize, ToSchema)]
pub(super) struct Entry {
    id: i64,
    at: Timestamp,
    #[serde(flatten)]
    content: Content,
}

#[derive(Serialize, ToSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Content {
    System {
        text: String,
    },
    User {
        text: String,
    },
    /// One that the model was shown with the message before it.
    Image {
        media_type: String,
    },
    Assistant {
        text: String,
        calls: Vec<Call>,
    },
    Tool {
        call_id: String,
        text: String,
    },
    /// Tenax's own words, in a chat that is on no platform.
    Notice {
        text: String,
    },
    /// One that the agent sent, in a chat that is on no platform. It is at `/api/files/{id}`.
    File {
        name: String,
    },
    /// The end of one of a goal's turns.
    Verdict {
        turn: u32,
        outcome: Outcome,
        reason: String,
        checks: Vec<Check>,
        spent: Spending,
    },
}

#[derive(Serialize, ToSchema)]
struct Call {
    id: String,
    name: String,
    /// As the model wrote them, which may not be valid JSON.
    arguments: String,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum Outcome {
    Done,
    Blocked,
    Continue,
    NotJudged,
}

#[derive(Serialize, ToSchema)]
struct Check {
    command: String,
    passed: bool,
    /// Such as `exit status 1`.
    ending: String,
    /// The end of what it printed, if it failed.
    output: String,
}

/// Read a session's history, less the turns that were withdrawn
#[utoipa::path(get, path = "/api/sessions/{id}/messages", params(SessionPath, Paging), responses((status = 200, body = Paged<Entry>), Failures))]
pub(super) async fn get_history(
    State(gateway): State<Gateway>,
    Path(path): Path<SessionPath>,
    Query(paging): Query<Paging>,
) -> Result<Json<Paged<Entry>>> {
    let (page, session) = (paging.page()?, find(&gateway, path.id).await?.session);
    Ok(Json(Paged::of(gateway.records().history(&session, page).await?, page, |entry| entry.id)))
}

/// Read the verdicts on a session's goal
#[utoipa::path(get, path = "/api/sessions/{id}/goal/log", params(SessionPath, Paging), responses((status = 200, body = Paged<Entry>), Failures))]
pub(super) async fn get_goal_log(
    State(gateway): State<Gateway>,
    Path(path): Path<SessionPath>,
    Query(paging): Query<Paging>,
) -> Result<Json<Paged<Entry>>> {
    let (page, session) = (paging.page()?, find(&gateway, path.id).await?.session);
    Ok(Json(Paged::of(gateway.records().goal_log(&session, page).await?, page, |entry| entry.id)))
}

impl From<tenax_gateway::Entry> for Entry {
    fn from(tenax_gateway::Entry { id, at, happening }: tenax_gateway::Entry) -> Self {
        let content = match happening {
            Happening::Message(message) => message.into(),
            Happening::Verdict(verdict) => verdict.into(),
            Happening::Notice(text) => Content::Notice { text },
            Happening::File(name) => Content::File { name },
        };
        Self { id, at, content }
    }
}

impl From<Message> for Content {
    fn from(message: Message) -> Self {
        let call = |ToolCall { id, name, arguments }| Call { id, name, arguments };
        match message {
            Message::System { text } => Self::System { text },
            Message::User { text } => Self::User { text },
            Message::Image(image) => Self::Image { media_type: image.media_type },
            Message::Assistant(reply) => {
                Self::Assistant { text: reply.text, calls: reply.calls.into_iter().map(call).collect() }
            }
            Message::Tool { call_id, text } => Self::Tool { call_id, text },
        }
    }
}

impl From<LogEntry> for Content {
    fn from(LogEntry { turn, finding, reason, checks, spent }: LogEntry) -> Self {
        let outcome = match finding {
            Some(Finding::Done) => Outcome::Done,
            Some(Finding::Blocked) => Outcome::Blocked,
            Some(Finding::Continue) => Outcome::Continue,
            None => Outcome::NotJudged,
        };
        let check =
            |CheckResult { command, passed, ending, output, .. }| Check { command, passed, ending, output };
        Self::Verdict {
            turn,
            outcome,
            reason,
            checks: checks.into_iter().map(check).collect(),
            spent: spent.into(),
        }
    }
}
