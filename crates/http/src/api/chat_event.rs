//! A chat's [`Update`] as the API sends it, and back again for Tenax's own clients.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use tenax_core::ids::{ApprovalId, PieceId};
use tenax_core::outbound::{Kind, NoticeKind, Piece, Progress, Update};
use utoipa::ToSchema;

/// One event of a chat. Those with an `id` are stored. The rest are signs of life, which are not replayed.
#[derive(Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum ChatEvent {
    /// The agent's Markdown. It replaces the deltas before it.
    Reply {
        id: i64,
        text: String,
        silent: bool,
    },
    /// Tenax's own words, as plain text.
    Notice {
        id: i64,
        /// What it is about, such as `info`, `warning`, `refusal`, `goal_paused` or `goal_achieved`.
        #[schema(value_type = String)]
        kind: NoticeKind,
        text: String,
        silent: bool,
    },
    /// A request for approval, as Markdown.
    Request {
        id: i64,
        text: String,
        approval: i64,
    },
    /// One that the agent has sent. It is at `/api/files/{id}`.
    File {
        id: i64,
        name: String,
        silent: bool,
    },
    Queued,
    Began {
        silent: bool,
    },
    Delta {
        text: String,
    },
    /// The deltas since the last reply are void.
    Discarded,
    ToolBegan {
        label: String,
    },
    ToolEnded {
        label: String,
        seconds: f64,
        failed: bool,
    },
    Ended,
    /// No turn is open and none is due.
    Idle,
}

impl From<Update> for ChatEvent {
    fn from(update: Update) -> Self {
        match update {
            Update::Piece(Piece { id: PieceId(id), text, kind, silent }) => match kind {
                Kind::Reply => Self::Reply { id, text, silent },
                Kind::Notice(kind) | Kind::Urgent(kind) => Self::Notice { id, kind, text, silent },
                Kind::File => Self::File { id, name: text, silent },
                Kind::Request(approval) => Self::Request { id, text, approval: approval.0 },
            },
            Update::Progress(progress) => match progress {
                Progress::Queued => Self::Queued,
                Progress::Began { silent } => Self::Began { silent },
                Progress::Text(text) => Self::Delta { text },
                Progress::Discarded => Self::Discarded,
                Progress::ToolBegan { label } => Self::ToolBegan { label },
                Progress::ToolEnded { label, took, failed } => {
                    Self::ToolEnded { label, seconds: took.as_secs_f64(), failed }
                }
                Progress::Ended => Self::Ended,
                Progress::Idle => Self::Idle,
            },
        }
    }
}

impl From<ChatEvent> for Update {
    fn from(event: ChatEvent) -> Self {
        let piece = |id, text, kind, silent| Self::Piece(Piece { id: PieceId(id), text, kind, silent });
        Self::Progress(match event {
            ChatEvent::Reply { id, text, silent } => return piece(id, text, Kind::Reply, silent),
            ChatEvent::Notice { id, kind, text, silent } => {
                return piece(id, text, Kind::Notice(kind), silent);
            }
            ChatEvent::File { id, name, silent } => return piece(id, name, Kind::File, silent),
            ChatEvent::Request { id, text, approval } => {
                return piece(id, text, Kind::Request(ApprovalId(approval)), false);
            }
            ChatEvent::Queued => Progress::Queued,
            ChatEvent::Began { silent } => Progress::Began { silent },
            ChatEvent::Delta { text } => Progress::Text(text),
            ChatEvent::Discarded => Progress::Discarded,
            ChatEvent::ToolBegan { label } => Progress::ToolBegan { label },
            ChatEvent::ToolEnded { label, seconds, failed } => Progress::ToolEnded {
                label,
                took: Duration::try_from_secs_f64(seconds).unwrap_or_default(),
                failed,
            },
            ChatEvent::Ended => Progress::Ended,
            ChatEvent::Idle => Progress::Idle,
        })
    }
}
