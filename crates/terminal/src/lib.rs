//! The terminal's side of a chat: the interactive prompt, and one goal run without a prompt.
//!
//! It reaches the gateway only through [`Connection`], and depends on no Tenax crate but `tenax-core`.
//!
//! A transcript turns updates into lines and does no I/O. The editor shows those lines above its
//! prompt; the line client and the goal runner print them as they come.

mod address;
mod chat;
mod connection;
mod editor;
mod goal;
mod lines;
mod look;
mod markdown;
mod printer;
#[cfg(test)]
mod scripted;
mod transcript;
mod visible;

pub use address::{chat_in_folder, chat_in_workspace, terms};
pub use chat::{Options, chat};
pub use connection::{Connection, ConnectionError, Standing};
pub use goal::run_goal;
pub use visible::printable;

/// Why a chat or a goal could not go on.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("{0}")]
    Connection(ConnectionError),
    #[error("the gateway has stopped; start Tenax again to carry on")]
    Closed,
    #[error("the input can't be read: {0}")]
    Input(std::io::Error),
    #[error("the terminal can't be used: {0}")]
    Terminal(std::io::Error),
}
