//! Tenax on Matrix: an [`Adapter`] on matrix-sdk, with end-to-end encryption.
//!
//! The SDK keeps the rooms' state and the keys, and moves its own sync token on before Tenax has
//! stored an event. So Tenax commits a token of its own with the events, and whenever the two differ
//! it reads what lies between them from each room's history.
//!
//! Of Tenax it may depend only on `tenax-adapter`, `tenax-core`, `tenax-disk` and `tenax-net`.

// The SDK's futures nest deeper than the compiler looks by default.
#![recursion_limit = "256"]

mod address;
mod body;
mod config;
mod content;
mod cross_signing;
mod device;
mod failure;
#[cfg(feature = "fake")]
pub mod fake;
mod files;
mod history;
mod intake;
mod invitations;
mod login;
mod markup;
mod mention;
mod send;
mod setup;
mod sync;
mod thread;
mod undecrypted;
mod wire;

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use matrix_sdk::Client;
use tenax_adapter::{
    Adapter, AllowedUsers, ConnectionError, Editor, Files, Inbox, SendError, Sent, TextFormat, Typing,
    Verified,
};
use tenax_core::outbound::Piece;
use tokio::sync::{OnceCell, SetOnce};
use tokio_util::sync::CancellationToken;

use address::Address;
use config::Account;
pub use config::MatrixConfig;
pub use markup::FORMAT;
pub use setup::GUIDE;

const PLATFORM: &str = "matrix";
const TIMEOUT: Duration = Duration::from_secs(30);

/// The adapter for one device of one account. [`Matrix::from_config`] makes it.
pub struct Matrix {
    account: Account,
    folder: PathBuf,
    allowed_users: AllowedUsers,
    timeout: Duration,
    /// The SDK's client. It is made once, however often the connection is, since two clients on one store
    /// would spoil its keys.
    client: OnceCell<Client>,
    /// The same client, once it knows the rooms and their members, for whom it must encrypt.
    synced: SetOnce<Client>,
}

impl Matrix {
    fn new(account: Account, folder: PathBuf, allowed_users: AllowedUsers) -> Self {
        let (client, synced) = (OnceCell::new(), SetOnce::new());
        Self { account, folder, allowed_users, timeout: TIMEOUT, client, synced }
    }

    /// Sets how long a poll lasts and how late an answer may be, in place of 30 seconds each.
    pub fn with_timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }
}

impl fmt::Debug for Matrix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Matrix").field("allowed_users", &self.allowed_users).finish_non_exhaustive()
    }
}

#[async_trait]
impl Adapter for Matrix {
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
        match cancel.run_until_cancelled(Box::pin(sync::forever(self, &*inbox))).await {
            Some(Err(failure)) => Err(failure.into()),
            None => Ok(()),
        }
    }

    async fn verify(&self) -> Result<Verified, ConnectionError> {
        Ok(setup::verify(self).await?)
    }

    async fn send(&self, chat: &str, piece: &Piece) -> Result<Sent, SendError> {
        self.send_piece(&chat.parse()?, piece).await
    }

    fn has_open_threads(&self) -> bool {
        true
    }

    fn command_mark(&self) -> char {
        '!'
    }

    fn link(&self, chat: &str) -> Option<String> {
        chat.parse().ok().map(Address::link)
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
