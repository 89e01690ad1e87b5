//! What the terminal needs from a gateway, whether that runs in this process or in a daemon.

use std::time::Duration;

use async_trait::async_trait;
use tenax_core::outbound::Update;

/// How long a client that is about to leave waits for the rest of an answer that comes in several updates.
pub(crate) const LINGER: Duration = Duration::from_millis(200);

/// Why the gateway could not be asked, in words for the user.
pub type ConnectionError = Box<dyn std::error::Error + Send + Sync>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    /// Active or waiting.
    UnderWay,
    Achieved,
    /// Paused, blocked or gone.
    Stopped,
}

/// One chat of a gateway. Pieces come whole. Replies and requests are Markdown, and the rest plain text.
#[async_trait]
pub trait Connection: Sync {
    /// Submits a message or a command. Each is answered by at least one update, and one that makes
    /// work gets `Progress::Queued` before its first piece. `false` if it was refused, and a piece says why.
    async fn send(&self, text: String) -> Result<bool, ConnectionError>;

    /// Waits for the next update, or returns `None` once the gateway has gone. Cancelling it loses nothing.
    ///
    /// `Progress::Idle` comes whenever the session goes from busy to having nothing open or due: not
    /// while it awaits an approval, and not after a command that started nothing.
    async fn next(&self) -> Option<Update>;

    async fn goal(&self) -> Result<Standing, ConnectionError>;
}
