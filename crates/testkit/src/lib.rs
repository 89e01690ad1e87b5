//! What tests need to drive a real gateway: a [`Stage`] to run it on, a [`Puppet`] in place of each
//! model, and the [`conformance`] suite that every chat platform passes. Everything here panics
//! rather than return an error, as a test would.

#![allow(clippy::unwrap_used, reason = "only tests run this code")]

mod chat;
pub mod conformance;
mod postgres;
mod puppet;
mod stage;

use std::time::Duration;

pub use chat::Chat;
pub use postgres::Postgres;
pub use puppet::{Call, Puppet};
pub use stage::{Setup, Stage};

/// Only a failing test waits this long.
pub const PATIENCE: Duration = Duration::from_secs(40);

/// Awaits `event`, and panics with `what` if it never comes.
pub async fn soon<T>(what: &str, event: impl Future<Output = T>) -> T {
    tokio::time::timeout(PATIENCE, event).await.unwrap_or_else(|_| panic!("gave up waiting for {what}"))
}
