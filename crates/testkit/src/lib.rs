//! What tests need to drive a real gateway: a [`Stage`] to run it on, a [`Puppet`] in place of each
//! model, the [`conformance`] suite that every chat platform passes, a real [`Postgres`], and a
//! [`BotApi`] for loads. Everything here panics rather than return an error, as a test would. It may
//! depend on any crate below `http`, and only tests and benchmarks depend on it.

#![allow(clippy::unwrap_used, reason = "only tests run this code")]

mod bot_api;
mod chat;
pub mod conformance;
mod postgres;
mod process;
mod puppet;
mod stage;
mod weather;

use std::time::Duration;

pub use bot_api::{BotAction, BotApi, People};
pub use chat::Chat;
pub use postgres::Postgres;
pub use process::Footprint;
pub use puppet::{Call, Puppet};
pub use stage::{Setup, Stage};
pub use weather::{Mishap, Weather};

/// The longest wait for an event. Only a failing test waits this long.
pub const PATIENCE: Duration = Duration::from_secs(40);

/// Awaits `event`, and panics with `what` if it never comes.
pub async fn soon<T>(what: &str, event: impl Future<Output = T>) -> T {
    tokio::time::timeout(PATIENCE, event).await.unwrap_or_else(|_| panic!("gave up waiting for {what}"))
}
