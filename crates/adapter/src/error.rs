//! Failures, sorted by what the gateway does next. Their texts reach logs and `/status`, so they
//! name the cause and the cure and hold no secret.

use std::time::Duration;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SendError {
    /// The service asks for a pause. Nothing is sent to the chat, or to any chat of the platform, until
    /// `wait` is over.
    #[error("rate-limited for {wait:?}")]
    RateLimited { wait: Duration, whole_platform: bool },
    /// The message did not arrive, and may later. This includes whatever a person can mend, such as a
    /// refused credential, a missing permission or a locked thread.
    #[error("{0}")]
    Transient(String),
    /// The message may have arrived. It is sent again, since a rare duplicate beats a loss.
    #[error("{0}")]
    Uncertain(String),
    /// The chat's [`ReplyWindow`](crate::ReplyWindow) has closed. The message waits until the person
    /// writes.
    #[error("{0}")]
    Held(String),
    /// This piece will never be taken. The next may be.
    #[error("{0}")]
    Permanent(String),
    /// The chat is gone: the bot is blocked or removed, or the chat was deleted or never existed. The
    /// gateway stops working for it, so nothing that may pass by itself belongs here.
    #[error("{0}")]
    Unreachable(String),
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ConnectionError {
    /// The failure may pass. The adapter is run again after a back-off.
    #[error("{0}")]
    Transient(String),
    /// Only a person can mend it, as with a wrong token. The platform stays down until a restart.
    #[error("{0}")]
    Fatal(String),
}

/// The reason why a file could not be downloaded. The sender is told, in a sentence that this completes.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FetchError {
    /// The file is over this limit, in bytes.
    #[error("it is over the limit of {}", tenax_core::file::megabytes(*.0))]
    TooLarge(usize),
    /// The failure may pass, so the download is tried a few more times.
    #[error("{0}")]
    Transient(String),
    #[error("{0}")]
    Permanent(String),
}

/// A setting that can't work.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ConfigError(pub String);

/// A failure to store events. None of them may be confirmed to the platform.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("could not store what arrived: {0}")]
pub struct InboxError(pub String);

impl From<InboxError> for ConnectionError {
    fn from(error: InboxError) -> Self {
        Self::Transient(error.to_string())
    }
}
