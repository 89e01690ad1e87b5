//! Tenax on WhatsApp: an [`Adapter`] for one business number of Meta's Cloud API.
//!
//! Meta posts signed batches, and posts each again until it gets a 200, which is given only once
//! the batch is stored. A send that Meta takes may still fail, so it carries the name of its piece,
//! and a failed status brings that back. The gateway keeps to the 24-hour window.
//!
//! Of Tenax it may depend only on `tenax-adapter`, `tenax-core` and `tenax-net`.

mod address;
mod api;
mod callback;
mod config;
mod content;
mod failure;
#[cfg(feature = "fake")]
pub mod fake;
mod files;
mod intake;
mod markup;
mod recent;
mod send;
mod setup;
mod wire;

use std::convert::Infallible;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use async_trait::async_trait;
use axum::Router;
use tenax_adapter::{
    Adapter, AllowedUsers, ConnectionError, Files, Inbox, ReplyWindow, SendError, Sent, TextFormat, Typing,
    Verified,
};
use tenax_core::outbound::Piece;
use tokio_util::sync::CancellationToken;

use address::Address;
pub use config::WhatsAppConfig;
pub use markup::FORMAT;
pub use setup::GUIDE;

const PLATFORM: &str = "whatsapp";
const TIME_BETWEEN_TOKEN_CHECKS: Duration = Duration::from_secs(10 * 60);

/// The adapter for one business number. [`WhatsApp::from_config`] makes it.
pub struct WhatsApp {
    api: api::Api,
    endpoint: callback::Endpoint,
    number_id: String,
    allowed_users: AllowedUsers,
    template: Option<send::Template>,
    recent: recent::Recent,
    /// Whether Meta has refused the access token, so no message could be answered.
    is_locked_out: AtomicBool,
}

impl WhatsApp {
    /// Checks the token from time to time. There is no connection to lose, but a token can expire.
    async fn watch_token(&self, inbox: &dyn Inbox) -> Result<Infallible, ConnectionError> {
        loop {
            self.api.check_token().await.map_err(ConnectionError::from).inspect_err(|error| {
                self.is_locked_out.store(matches!(error, ConnectionError::Fatal(_)), Ordering::Relaxed);
            })?;
            inbox.heard();
            tokio::time::sleep(TIME_BETWEEN_TOKEN_CHECKS).await;
        }
    }
}

impl fmt::Debug for WhatsApp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("WhatsApp").field("number_id", &self.number_id).finish_non_exhaustive()
    }
}

#[async_trait]
impl Adapter for WhatsApp {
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
        cancel.run_until_cancelled(self.watch_token(&*inbox)).await.transpose().map(drop)
    }

    async fn verify(&self) -> Result<Verified, ConnectionError> {
        Ok(setup::verify(self).await?)
    }

    async fn send(&self, chat: &str, piece: &Piece) -> Result<Sent, SendError> {
        self.send_piece(Address::of_chat(chat)?, piece).await
    }

    fn respell(&self, chat: &str) -> Option<String> {
        Address::parse(chat).map(|address| address.to_string())
    }

    fn callbacks(self: Arc<Self>, inbox: Arc<dyn Inbox>) -> Option<Router> {
        Some(callback::routes(self, inbox))
    }

    fn files(&self) -> Option<&dyn Files> {
        Some(self)
    }

    fn typing(&self) -> Option<&dyn Typing> {
        Some(self)
    }

    fn reply_window(&self) -> Option<&dyn ReplyWindow> {
        Some(self)
    }
}
