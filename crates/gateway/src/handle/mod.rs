//! The gateway as the binary and the local surfaces see it. It holds no logic of its own.
//!
//! `gateway` starts and stops it, `act` and `manage` change things for the owner, and `read` looks them up.
//! `changes` gives diffs and rollbacks as data, and `reload` replaces the settings.

mod act;
mod changes;
mod gateway;
mod manage;
mod people;
mod read;
mod reload;
mod transcript;

pub use act::{Act, ActError, Addressee, Receipt};
pub use gateway::Gateway;
pub use transcript::{Written, skip_in};
