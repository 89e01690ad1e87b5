//! Tenax on SMS: an [`Adapter`] for one Twilio number.
//!
//! Twilio posts each text once, signed, and does not try again. So its list of messages is read
//! too, and a text that came both ways is known by its id. Every segment is billed and a sender's
//! number can be forged, which is why these chats are told little and have no tools by default.
//!
//! Of Tenax it may depend only on `tenax-adapter`, `tenax-core` and `tenax-net`.

mod api;
mod callback;
mod config;
mod failure;
#[cfg(feature = "fake")]
pub mod fake;
mod files;
mod incoming;
mod markup;
mod recovery;
mod segments;
mod setup;
mod signature;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use axum::Router;
use tenax_adapter::{
    Adapter, AllowedUsers, ConnectionError, Files, Inbox, Meter, PhoneNumber, SendError, Sent, TextFormat,
    Verified,
};
use tenax_core::outbound::Piece;
use tenax_core::terms::Terms;
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

pub use config::SmsConfig;
pub use markup::FORMAT;
pub use setup::GUIDE;

const PLATFORM: &str = "sms";

/// The adapter for one Twilio number. [`Sms::from_config`] makes it.
pub struct Sms {
    api: api::Api,
    endpoint: callback::Endpoint,
    number: PhoneNumber,
    allowed_users: AllowedUsers,
    terms: Terms,
    daily_segments: u64,
    time_between_sweeps: Duration,
    /// The signal that a text came and could not be stored.
    store_failed: Notify,
}

impl fmt::Debug for Sms {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sms").field("number", &self.number).finish_non_exhaustive()
    }
}

#[async_trait]
impl Adapter for Sms {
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
        cancel.run_until_cancelled(recovery::forever(self, &*inbox)).await.transpose().map(drop)
    }

    async fn verify(&self) -> Result<Verified, ConnectionError> {
        Ok(setup::verify(self).await?)
    }

    async fn send(&self, chat: &str, piece: &Piece) -> Result<Sent, SendError> {
        let to = PhoneNumber::parse(chat).ok_or_else(|| {
            SendError::Unreachable(format!("`{chat}` is no phone number; write it like sms:+15550100001"))
        })?;
        let status_url = self.endpoint.status_url(piece.id);
        let message = self.api.send(&self.number, &to, &piece.text, &status_url).await?;
        Ok(Sent { at: message.date_created, id: message.sid })
    }

    fn terms(&self, _chat: &str) -> Terms {
        self.terms.clone()
    }

    fn configured_terms(&self) -> Vec<(String, Terms)> {
        vec![("platforms.sms".to_owned(), self.terms.clone())]
    }

    fn respell(&self, chat: &str) -> Option<String> {
        PhoneNumber::parse(chat).map(|number| number.to_string())
    }

    fn callbacks(self: Arc<Self>, inbox: Arc<dyn Inbox>) -> Option<Router> {
        Some(callback::routes(self, inbox))
    }

    fn files(&self) -> Option<&dyn Files> {
        Some(self)
    }

    fn meter(&self) -> Option<Meter> {
        let (daily_cap, setting) = (self.daily_segments, "platforms.sms.daily_segments");
        Some(Meter { unit: "segment", cost: segments::count, daily_cap, setting })
    }
}
