//! What has happened in a session.

use axum::Json;
use axum::extract::State;
use jiff::Timestamp;
use serde::Serialize;
use tenax_core::goal::{CheckResult, Finding, LogEntry};
use tenax_core::outbound::NoticeKind;
use tenax_core::tool::ToolCall;
use tenax_core::transcript::{Message, Origin};
use tenax_gateway::{Gateway, Incident};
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
    /// The id of the goal that it belongs to.
    goal: Option<i64>,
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
        /// Who wrote it: `person`, `job`, `continuation`, `summary` or `note`.
        #[schema(value_type = String)]
        origin: Origin,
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
        /// The media types of the images that the tool showed the model, if it showed any.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        #[schema(required = false)]
        images: Vec<String>,
    },
    /// Tenax's own words, in a chat that is on no platform.
    Notice {
        /// What it is about, such as `info`, `warning`, `refusal`, `goal_paused` or `goal_achieved`.
        #[schema(value_type = String)]
        kind: NoticeKind,
        text: String,
    },
    /// One that the agent sent, in a chat that is on no platform. It is at `/api/files/{id}`.
    File {
        name: String,
    },
    /// One that somebody typed.
    Command {
        text: String,
    },
    /// A turn failed.
    Failure {
        /// The cause.
        text: String,
    },
    /// Something that was done to a goal.
    Action {
        /// What was done, such as `paused`, `resumed`, `stopped`, `budget_changed` or `approved`.
        action: &'static str,
        /// The same in words for people.
        text: String,
        /// Who did it: `owner` or `platform:id`. It is null for the agent or a job.
        by: Option<String>,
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
    Ok(Json(Paged::of(gateway.records().history(session.id, None, page).await?, page, |entry| entry.id)))
}

/// Read the verdicts on a session's goal
#[utoipa::path(get, path = "/api/sessions/{id}/goal/log", params(SessionPath, Paging), responses((status = 200, body = Paged<Entry>), Failures))]
pub(super) async fn get_goal_log(
    State(gateway): State<Gateway>,
    Path(path): Path<SessionPath>,
    Query(paging): Query<Paging>,
) -> Result<Json<Paged<Entry>>> {
    let (page, session) = (paging.page()?, find(&gateway, path.id).await?.session);
    let verdicts = match session.goal {
        Some(goal) => gateway.records().goal_log(goal.id(), page).await?,
        None => Vec::new(),
    };
    Ok(Json(Paged::of(verdicts, page, |entry| entry.id)))
}

impl From<tenax_gateway::Entry> for Entry {
    fn from(tenax_gateway::Entry { id, at, goal, content }: tenax_gateway::Entry) -> Self {
        use tenax_gateway::Content as Stored;
        let content = match content {
            Stored::Message(message, origin) => Content::of_message(message, origin),
            Stored::Verdict(verdict) => verdict.into(),
            Stored::Action(action, person) => Content::Action {
                action: action.name(),
                text: action.to_string(),
                by: person.map(|it| it.to_string()),
            },
            Stored::Incident(Incident::Command(text)) => Content::Command { text },
            Stored::Incident(Incident::Failure(text)) => Content::Failure { text },
            Stored::Notice(kind, text) => Content::Notice { kind, text },
            Stored::File(name) => Content::File { name },
        };
        Self { id, at, goal: goal.map(|goal| goal.0), content }
    }
}

impl Content {
    fn of_message(message: Message, origin: Origin) -> Self {
        let call = |ToolCall { id, name, arguments }| Call { id, name, arguments };
        match message {
            Message::System { text } => Self::System { text },
            Message::User { text } => Self::User { origin, text },
            Message::Image(image) => Self::Image { media_type: image.media_type },
            Message::Assistant(reply) => {
                Self::Assistant { text: reply.text, calls: reply.calls.into_iter().map(call).collect() }
            }
            Message::Tool { call_id, text, images } => Self::Tool {
                call_id,
                text,
                images: images.into_iter().map(|image| image.media_type).collect(),
            },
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
