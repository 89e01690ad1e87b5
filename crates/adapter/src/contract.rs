//! The trait that every platform implements.

use std::sync::Arc;

use async_trait::async_trait;
use axum::Router;
use jiff::Timestamp;
use tenax_core::ids::ChatKey;
use tenax_core::outbound::Piece;
use tenax_core::terms::Terms;
use tokio_util::sync::CancellationToken;

use crate::{
    AllowedUsers, ConnectionError, Editor, Files, Inbox, Meter, ReplyWindow, SendError, TextFormat, Typing,
    Verified,
};

/// One chat platform. `chat` is always the address part of one of its own chat keys. A chat that
/// lies within another, as a thread does in its channel, has the address `<outer>/<inner>`.
#[async_trait]
pub trait Adapter: Send + Sync {
    /// Returns the platform's name in chat keys and in the config.
    fn platform(&self) -> &'static str;

    /// Returns the platform's markup and length limit. The gateway renders and splits every text to fit
    /// this before it calls `send` or `edit`.
    fn format(&self) -> TextFormat;

    /// Returns who is admitted without pairing, and which of them are owners.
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

    /// Returns the terms under which a chat's sessions run. It is called at every step, so it must be
    /// quick.
    fn terms(&self, _chat: &str) -> Terms {
        Terms::default()
    }

    /// Returns the terms that its config spells out, each with the name of its setting, to be checked at
    /// start.
    fn configured_terms(&self) -> Vec<(String, Terms)> {
        Vec::new()
    }

    /// Returns whether all who can read a chat can read each of its threads, so that a search may cross them.
    fn has_open_threads(&self) -> bool {
        false
    }

    /// Switches off the part that a setting of [`configured_terms`](Self::configured_terms) belongs to, for the
    /// reason `fault`. Returns whether the rest can run without it.
    fn switch_off(&self, _setting: &str, _fault: &str) -> bool {
        false
    }

    /// Returns why each part of it that is switched off can't work.
    fn faults(&self) -> Vec<String> {
        Vec::new()
    }

    /// Returns the mark with which people can type any command anywhere on the platform. It is `!` where
    /// clients keep the slash for themselves.
    fn command_mark(&self) -> char {
        '/'
    }

    /// Returns the address of a chat that a person may have spelled another way, as with a phone number.
    fn respell(&self, _chat: &str) -> Option<String> {
        None
    }

    /// Returns a web address that opens the chat, for when it is named in another.
    fn link(&self, _chat: &str) -> Option<String> {
        None
    }

    /// Returns the sources of the [signals](tenax_core::inbound::Signal) that it sends, for goals to wait
    /// on.
    fn signal_sources(&self) -> Vec<String> {
        Vec::new()
    }

    /// Returns the routes that the service calls, under `/webhooks/`. They are served without the token, so
    /// each must verify its sender. It is called once, before `run`.
    fn callbacks(self: Arc<Self>, _inbox: Arc<dyn Inbox>) -> Option<Router> {
        None
    }

    /// Returns the last few requests to its callbacks, newest first, for the owner to look over.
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
    /// The request gave the agent work in this chat.
    Accepted(ChatKey),
    /// The request was passed to the goals that wait for it, if any do.
    Signalled,
    Duplicate,
    Ignored(String),
    Refused(String),
}

/// A message that the platform has taken.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sent {
    /// The id by which an [`Editor`] finds the message again.
    pub id: String,
    /// The time of sending. It is by the platform's clock, so that it compares with the times of people's
    /// messages.
    pub at: Timestamp,
}
