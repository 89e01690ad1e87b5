//! The traits that a platform implements and is given.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use axum::Router;
use jiff::Timestamp;
use tenax_core::file::Document;
use tenax_core::ids::ChatKey;
use tenax_core::inbound::Inbound;
use tenax_core::outbound::Piece;
use tenax_core::terms::Terms;
use tokio_util::sync::CancellationToken;

use crate::{AllowedUsers, ConnectionError, FetchError, InboxError, SendError, TextFormat, Verified};

/// One chat platform. `chat` is always the address part of one of its own chat keys. A chat that
/// lies within another, as a thread does in its channel, has the address `<outer>/<inner>`.
#[async_trait]
pub trait Adapter: Send + Sync {
    /// The platform's name in chat keys and in the config.
    fn platform(&self) -> &'static str;

    /// The gateway renders and splits every text to fit this before it calls `send` or `edit`.
    fn format(&self) -> TextFormat;

    /// Who is admitted without pairing.
    fn allowed_users(&self) -> &AllowedUsers;

    /// Receives events until `cancel` fires, which is the only way to return `Ok`. An event may be
    /// confirmed to the platform only after the inbox has accepted it. After a transient error
    /// the gateway waits, longer each time, and calls this again.
    async fn run(&self, inbox: Arc<dyn Inbox>, cancel: CancellationToken) -> Result<(), ConnectionError>;

    /// Makes one attempt, within a time-out of its own; the error tells the outbox what to do next.
    /// It may be called before `run` has connected, and for many chats at once, but for one chat
    /// only in order. A repeat has the same `piece.id`.
    async fn send(&self, chat: &str, piece: &Piece) -> Result<Sent, SendError>;

    /// Tries the credentials at the service. Another process may be running the same account, so
    /// it receives, confirms, sends and registers nothing, and writes no file.
    async fn verify(&self) -> Result<Verified, ConnectionError> {
        let warning = "it has no way to try its credentials; `tenax status` shows whether it connects";
        Ok(Verified {
            account: self.platform().to_owned(),
            directions: Vec::new(),
            warnings: vec![warning.to_owned()],
        })
    }

    /// Asked at every step, so it must be quick.
    fn terms(&self, _chat: &str) -> Terms {
        Terms::default()
    }

    /// The terms that its config spells out, each with the name of its setting, to be checked at start.
    fn configured_terms(&self) -> Vec<(String, Terms)> {
        Vec::new()
    }

    /// The address of a chat that a person may have spelled another way, as with a phone number.
    fn respell(&self, _chat: &str) -> Option<String> {
        None
    }

    /// A web address that opens the chat, for when it is named in another.
    fn link(&self, _chat: &str) -> Option<String> {
        None
    }

    /// The sources of the [signals](tenax_core::inbound::Signal) that it sends, for goals to wait on.
    fn signal_sources(&self) -> Vec<String> {
        Vec::new()
    }

    /// Routes that the service calls, under `/webhooks/`. They are served without the token, so
    /// each must verify its sender. Asked once, before `run`.
    fn callbacks(self: Arc<Self>, _inbox: Arc<dyn Inbox>) -> Option<Router> {
        None
    }

    /// The last few requests to its callbacks, newest first, for the owner to look over.
    fn deliveries(&self) -> Vec<Delivery> {
        Vec::new()
    }

    fn editor(&self) -> Option<&dyn Editor> {
        None
    }

    fn typing(&self) -> Option<&dyn Typing> {
        None
    }

    fn files(&self) -> Option<&dyn Files> {
        None
    }

    fn meter(&self) -> Option<Meter> {
        None
    }

    fn reply_window(&self) -> Option<&dyn ReplyWindow> {
        None
    }
}

/// A request to a callback, and what became of it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Delivery {
    pub at: Timestamp,
    pub route: String,
    pub fate: Fate,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fate {
    /// It gave the agent work in this chat.
    Accepted(ChatKey),
    /// It was passed to the goals that wait for it, if any do.
    Signalled,
    Duplicate,
    Ignored(String),
    Refused(String),
}

/// The bill of a platform that charges for each message. Strangers get no answer there.
#[derive(Clone, Copy, Debug)]
pub struct Meter {
    /// What is counted, such as `segment`.
    pub unit: &'static str,
    /// How many units a piece with this text is billed.
    pub cost: fn(&str) -> u64,
    /// For all chats together, from one midnight UTC to the next. The rest waits for the next day.
    pub daily_cap: u64,
    /// The name of the setting that raises the cap.
    pub setting: &'static str,
}

/// The time after a person's message in which the platform lets the bot write to them. Outside it
/// the gateway holds the chat's pieces.
#[async_trait]
pub trait ReplyWindow: Send + Sync {
    fn length(&self) -> Duration;

    /// Asks the person to write, if there is a way to. Called once each time that pieces are held.
    async fn knock(&self, chat: &str) -> Result<(), SendError>;
}

/// A message that the platform has taken.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sent {
    /// What [`Editor`] needs to find it again.
    pub id: String,
    /// By the platform's clock, so that it compares with the times of people's messages.
    pub at: Timestamp,
}

/// Changing sent messages, which streaming previews and tool progress need.
#[async_trait]
pub trait Editor: Send + Sync {
    /// The least time between two previews in this chat.
    fn pace(&self, chat: &str) -> Duration;

    /// Leaves the message with `text` and no buttons. It is no error if it already is so.
    async fn edit(&self, chat: &str, message: &str, text: &str) -> Result<(), SendError>;

    async fn delete(&self, chat: &str, message: &str) -> Result<(), SendError>;
}

/// Files in both directions. Each call makes one attempt, within a time-out of its own.
#[async_trait]
pub trait Files: Send + Sync {
    /// By the handle in one of its own attachments. It reads no more than [`LARGEST_FILE`](tenax_core::file::LARGEST_FILE), and sends
    /// its credentials to no address but the service's.
    async fn fetch(&self, handle: &str) -> Result<Vec<u8>, FetchError>;

    /// In bytes. `None` if the platform can only receive them.
    fn largest_sent(&self) -> Option<usize>;

    /// As [`Adapter::send`] does a text. The file's name is safe in a header.
    async fn send_file(&self, chat: &str, piece: &Piece, file: Document) -> Result<Sent, SendError>;
}

/// Showing that the agent is at work.
#[async_trait]
pub trait Typing: Send + Sync {
    /// How often the sign must be renewed to stay visible.
    fn renew_every(&self) -> Duration;

    /// Called with `false` once after a run of `true`s, when the work is over.
    async fn set(&self, chat: &str, working: bool) -> Result<(), SendError>;
}

/// The gateway, as one adapter sees it.
#[async_trait]
pub trait Inbox: Send + Sync {
    /// Commits the events, in order, and then the cursor. It never waits for a turn. An event
    /// that was seen before or that comes from a stranger counts as accepted.
    async fn accept(&self, events: Vec<Inbound>, cursor: Option<Cursor>) -> Result<(), InboxError>;

    /// Commits one event unless `limit` messages already wait for their turns in `group` and the
    /// chats within it. For a sender that can be told to come back later.
    async fn offer(&self, event: Inbound, group: ChatKey, limit: u32) -> Result<Offered, InboxError>;

    /// Whether the person is listed or paired. For what is no event, such as an invitation.
    async fn admits(&self, user_id: &str) -> Result<bool, InboxError>;

    /// The newest value of each cursor that this platform has committed.
    async fn cursors(&self) -> Result<HashMap<String, String>, InboxError>;

    /// Call whenever the service shows that it is there: an empty poll and a heartbeat count. It
    /// marks the platform as connected.
    fn heard(&self);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Offered {
    Taken,
    SeenBefore,
    /// Nothing was stored, so it may be offered again.
    NoRoom,
}

/// A position that an adapter needs after a restart, such as the last message seen in a channel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cursor {
    pub name: String,
    /// An empty value forgets the cursor.
    pub value: String,
}
