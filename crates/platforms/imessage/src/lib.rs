//! Tenax on iMessage: an [`Adapter`] for a BlueBubbles server on a Mac.
//!
//! Messages are read by polling the Mac's history. The server's webhook is unsigned and never
//! repeated, so it only brings the next poll forward. A send whose outcome is unknown is looked for
//! in the chat before it is made again.
//!
//! Of Tenax it may depend only on `tenax-adapter`, `tenax-core` and `tenax-net`.

mod address;
mod api;
mod config;
mod failure;
#[cfg(feature = "fake")]
pub mod fake;
mod files;
mod hints;
mod intake;
mod markup;
mod message;
mod poll;
mod position;
mod send;
mod setup;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use axum::Router;
use parking_lot::Mutex;
use tenax_adapter::{
    Adapter, AllowedUsers, ConnectionError, FILE_TIMEOUT, Files, Inbox, SendError, Sent, TextFormat, Verified,
};
use tenax_core::outbound::Piece;
use tokio_util::sync::CancellationToken;

pub use config::IMessageConfig;
pub use markup::FORMAT;
pub use setup::GUIDE;

const PLATFORM: &str = "imessage";

/// The adapter for one BlueBubbles server. [`IMessage::from_config`] makes it.
pub struct IMessage {
    api: api::Api,
    allowed_users: AllowedUsers,
    hints: Option<Arc<hints::Hints>>,
    send_log: Mutex<send::SendLog>,
    timing: Timing,
}

struct Timing {
    between_polls: Duration,
    between_polls_with_hints: Duration,
    send_timeout: Duration,
    file_timeout: Duration,
}

impl Default for Timing {
    fn default() -> Self {
        Self {
            between_polls: Duration::from_secs(2),
            between_polls_with_hints: Duration::from_secs(15),
            // The server itself gives up after two minutes.
            send_timeout: Duration::from_secs(130),
            file_timeout: FILE_TIMEOUT,
        }
    }
}

impl fmt::Debug for IMessage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("IMessage").field("allowed_users", &self.allowed_users).finish_non_exhaustive()
    }
}

#[async_trait]
impl Adapter for IMessage {
    fn platform(&self) -> &'static str {
        PLATFORM
    }

    fn format(&self) -> TextFormat {
        FORMAT
    }

    fn allowed_users(&self) -> &AllowedUsers {
        &self.allowed_users
    }

    async fn run(&self, inbox: Arc<dyn Inbox>, cancel: CancellationToken) -> Result<(), ConnectionError> {
        // Stopping at any point is safe: the position is committed with the messages.
        cancel.run_until_cancelled(poll::forever(self, &*inbox)).await.transpose().map(drop)
    }

    async fn verify(&self) -> Result<Verified, ConnectionError> {
        Ok(setup::verify(self).await?)
    }

    async fn send(&self, chat: &str, piece: &Piece) -> Result<Sent, SendError> {
        self.send_once(chat, piece, None).await
    }

    fn respell(&self, chat: &str) -> Option<String> {
        address::chat(chat)
    }

    fn files(&self) -> Option<&dyn Files> {
        Some(self)
    }

    fn callbacks(self: Arc<Self>, _inbox: Arc<dyn Inbox>) -> Option<Router> {
        self.hints.clone().map(hints::Hints::routes)
    }
}
