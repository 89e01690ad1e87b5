//! One session inside one transaction, and the changes that are the session's own.
//!
//! Features are functions that take a [`SessionTx`]. They change the goal and the turn only by
//! giving events to `effects`, which carries out whatever the two state machines decide.

pub mod chat;
pub mod child;
pub mod effects;
mod follow_up;
pub mod open;
pub mod queue;
pub mod repository;
pub mod stop;
pub mod switch;
mod tx;

pub(crate) use follow_up::follow_up;
pub(crate) use open::{at_chat, at_session};
pub(crate) use tx::{Operation, SessionTx};
