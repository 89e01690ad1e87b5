//! Tenax on Telegram: an [`Adapter`] for the Bot API, on teloxide.
//!
//! It only translates. Updates are long-polled or posted to a webhook, handed to the inbox and
//! confirmed afterwards; pieces are sent as HTML.
//!
//! Of Tenax it may depend only on `tenax-adapter`, `tenax-core` and `tenax-net`.

mod address;
mod api;
mod config;
mod content;
mod entities;
mod failure;
#[cfg(feature = "fake")]
pub mod fake;
mod files;
mod markup;
mod plain;
mod poll;
mod post;
mod receiving;
mod rich;
mod send;
mod setup;
mod update;
mod webhook;
mod wire;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use axum::Router;
use teloxide_core::types::User;
use tenax_adapter::{
    Adapter, AllowedUsers, ConnectionError, Editor, Files, Inbox, SendError, Sent, TextFormat, Typing,
    Verified,
};
use tenax_core::outbound::Piece;
use tokio::sync::OnceCell;
use tokio_util::sync::CancellationToken;

pub use config::TelegramConfig;
pub use markup::FORMAT;
pub use setup::GUIDE;
pub use tenax_adapter::ConfigError;

const PLATFORM: &str = "telegram";

/// The adapter for one bot. [`Telegram::from_config`] makes it.
pub struct Telegram {
    api: api::Api,
    allowed_users: AllowedUsers,
    /// The webhook. Without one, the adapter polls.
    webhook: Option<webhook::Webhook>,
    heartbeat: Duration,
    me: OnceCell<User>,
}

impl fmt::Debug for Telegram {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Telegram").field("allowed_users", &self.allowed_users).finish_non_exhaustive()
    }
}

#[async_trait]
impl Adapter for Telegram {
    fn platform(&self) -> &'static str {
        PLATFORM
    }

    fn has_open_threads(&self) -> bool {
        true
    }

    fn format(&self) -> TextFormat {
        FORMAT
    }

    fn allowed_users(&self) -> &AllowedUsers {
        &self.allowed_users
    }

    async fn run(&self, inbox: Arc<dyn Inbox>, cancel: CancellationToken) -> Result<(), ConnectionError> {
        let receive = async {
            match &self.webhook {
                Some(webhook) => webhook.keep(self, &*inbox).await,
                None => poll::forever(self, &*inbox).await,
            }
        };
        // Stopping at any point is safe: what was not confirmed comes again, under the same key.
        cancel.run_until_cancelled(receive).await.transpose().map(drop)
    }

    async fn verify(&self) -> Result<Verified, ConnectionError> {
        Ok(setup::verify(self).await?)
    }

    async fn send(&self, chat: &str, piece: &Piece) -> Result<Sent, SendError> {
        Ok(send::piece(&self.api, chat.parse()?, piece).await?)
    }

    fn callbacks(self: Arc<Self>, inbox: Arc<dyn Inbox>) -> Option<Router> {
        Some(self.webhook.clone()?.router(self, inbox))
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
