//! What the gateway shows in a chat: pieces, which are stored, and progress, which is not.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::ids::{ApprovalId, PieceId};

/// Text on its way to a chat, before it is rendered for the platform.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Text {
    /// Shown character for character.
    Plain(String),
    Markdown(String),
}

/// One platform message, already rendered in the platform's markup and within its length limit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Piece {
    pub id: PieceId,
    pub text: String,
    pub kind: Kind,
    /// Send it without a notification, where the platform can.
    pub silent: bool,
}

/// What a piece is, which decides how it is sent and shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// The agent's words.
    Reply,
    /// The gateway's words, in their place among the replies.
    Notice(NoticeKind),
    /// A notice that overtakes whatever waits to be sent, as the answer to `/stop` does.
    Urgent(NoticeKind),
    /// The last piece of a request for approval. It gets the buttons.
    Request(ApprovalId),
    /// Its text is the file's name. It goes out through `Files`, never through `Adapter::send`.
    File,
}

/// What a notice is about. Surfaces go by this, and never by its text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum NoticeKind {
    /// An answer to a command, or other news.
    #[default]
    Info,
    /// Something went wrong.
    Warning,
    /// A command or a message was not taken.
    Refusal,
    /// A turn waits for its provider or for a worker, and goes on by itself.
    Delay,
    /// The answer to `/search` or `/diff`, which may come among the messages of a running turn.
    Found,
    GoalSet,
    GoalStatus,
    GoalContinuing,
    GoalWaiting,
    GoalWoke,
    GoalPaused,
    GoalBlocked,
    GoalAchieved,
}

/// A sign of life from a session. It is paced, may be lost, and is never stored.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Progress {
    /// A message was taken, and waits for its turn.
    Queued,
    /// A turn began, or went on after an approval or a restart. A goal's steps are `silent`.
    Began {
        silent: bool,
    },
    /// More Markdown of the reply being written. The next [`Kind::Reply`] replaces all of it.
    Text(String),
    /// The reply being written is void, because its stream broke off.
    Discarded,
    /// A tool began. The label is one line, such as `💻 cargo test`.
    ToolBegan {
        label: String,
    },
    ToolEnded {
        label: String,
        took: Duration,
        failed: bool,
    },
    /// The turn ended, or stopped to wait for an approval or for its provider.
    Ended,
    /// No turn is open and none is due.
    Idle,
}

/// What a chat is shown next.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Update {
    Piece(Piece),
    Progress(Progress),
}
