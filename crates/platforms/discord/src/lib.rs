//! Tenax on Discord: an [`Adapter`] on serenity's models and builders.
//!
//! Events come over one WebSocket and are stored in order. Discord keeps no queue for a bot, so after
//! a gap the session is resumed or, failing that, the history of each known chat is fetched.
//!
//! serenity's own clients are not used: its gateway moves on before an event is stored and forgets its
//! session with the process, and its HTTP client either sleeps through a 429 or drops its details.
//!
//! Of Tenax it may depend only on `tenax-adapter`, `tenax-core` and `tenax-net`.

mod address;
mod api;
mod backfill;
mod bot;
mod chats;
mod config;
mod content;
mod failure;
#[cfg(feature = "fake")]
pub mod fake;
mod files;
mod gateway;
mod intake;
mod interaction;
mod markup;
mod names;
mod post;
mod route;
mod send;
mod setup;
mod snowflake;
mod thread;
mod wire;

use std::fmt;
use std::sync::Arc;

use async_trait::async_trait;
use tenax_adapter::{
    Adapter, AllowedUsers, ConnectionError, Editor, Files, Inbox, SendError, Sent, TextFormat, Typing,
    Verified,
};
use tenax_core::outbound::Piece;
use tokio::sync::OnceCell;
use tokio_util::sync::CancellationToken;

pub use config::DiscordConfig;
pub use markup::FORMAT;
pub use setup::GUIDE;
pub use tenax_adapter::ConfigError;

const PLATFORM: &str = "discord";

/// The adapter for one bot. [`Discord::from_config`] makes it.
pub struct Discord {
    api: api::Api,
    allowed_users: AllowedUsers,
    /// The bot's identity. It is looked up once, however often the connection is made.
    bot: OnceCell<bot::Bot>,
    /// A marker that is set once Discord has taken the slash commands.
    menu: OnceCell<()>,
}

impl fmt::Debug for Discord {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Discord").field("allowed_users", &self.allowed_users).finish_non_exhaustive()
    }
}

#[async_trait]
impl Adapter for Discord {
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
        // The socket is dropped without a goodbye, which would end the session that the next start resumes.
        cancel.run_until_cancelled(gateway::forever(self, &*inbox)).await.transpose().map(drop)
    }

    async fn verify(&self) -> Result<Verified, ConnectionError> {
        Ok(setup::verify(self).await?)
    }

    async fn send(&self, chat: &str, piece: &Piece) -> Result<Sent, SendError> {
        Ok(send::piece(&self.api, chat.parse()?, piece).await?)
    }

    fn editor(&self) -> Option<&dyn Editor> {
        Some(self)
    }

    fn files(&self) -> Option<&dyn Files> {
        Some(self)
    }

    fn typing(&self) -> Option<&dyn Typing> {
        Some(self)
    }
}
