//! Why a call failed, and what the gateway should make of it.

use std::time::Duration;

use teloxide_core::types::ChatId;
use tenax_adapter::{ConnectionError, FetchError, Peer, SendError, TransportError};

const PEER: Peer<'_> = Peer {
    name: "Telegram",
    cure: "check the network, any proxy, and platforms.telegram.api_url if you set it",
};

/// The reason why a call failed. No text in here holds the token.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error("{}", .0.describe(PEER))]
    Transport(TransportError),
    #[error("Telegram asks for a pause of {0:?}")]
    RateLimited(Duration),
    #[error("the group has become the supergroup {0}")]
    Migrated(ChatId),
    #[error("Telegram answered {code} ({description}){}", cure(*code, description))]
    Refused { code: u16, description: String },
}

/// The phrases of refusals that mean that the chat is gone, or that the bot is blocked or removed.
const CHAT_IS_GONE: &[&str] = &[
    "bot was blocked",
    "bot was kicked",
    "bot is not a member",
    "can't initiate conversation",
    "chat not found",
    "chat was deleted",
    "is deactivated",
    "peer_id_invalid",
    "thread not found",
    "topic_deleted",
];
/// The phrases of refusals that last only until a group's admin lets the bot write again.
const MAY_NOT_WRITE: &[&str] = &[
    "chat_restricted",
    "chat_write_forbidden",
    "need administrator rights",
    "rights to send",
    "topic_closed",
];

fn cure(code: u16, description: &str) -> &'static str {
    match code {
        401 => {
            ": the bot token is wrong or revoked; send /mybots to @BotFather, choose the bot and API \
             Token, put that in TELEGRAM_BOT_TOKEN or platforms.telegram.token, and reload Tenax"
        }
        400 if description.contains("bad webhook") => {
            ": platforms.telegram.webhook_url must be a public https address on port 443, 80, 88 or 8443; \
             mend it, or leave it out to poll"
        }
        404 => ": check the bot token and platforms.telegram.api_url, and reload Tenax",
        409 if description.contains("webhook") => {
            ": this bot's messages go to another program's webhook; give Tenax a bot of its own, or \
             open https://api.telegram.org/bot<token>/deleteWebhook, which keeps the waiting messages"
        }
        409 => ": another program is polling with this bot's token; stop it, or give Tenax a bot of its own",
        400 | 403 if mentions(description, MAY_NOT_WRITE) => {
            ": in the group's settings, let the bot write, or reopen the topic"
        }
        _ => "",
    }
}

impl Failure {
    /// Returns whether this is a 400 or a 403 with one of the lower-case `phrases`. Telegram has no finer codes.
    pub fn has_phrase(&self, phrases: &[&str]) -> bool {
        matches!(self, Self::Refused { code: 400 | 403, description } if mentions(description, phrases))
    }
}

fn mentions(description: &str, phrases: &[&str]) -> bool {
    let description = description.to_lowercase();
    phrases.iter().any(|phrase| description.contains(phrase))
}

/// Lets `?` take the errors of reqwest and of a URL too.
impl<E: Into<TransportError>> From<E> for Failure {
    fn from(error: E) -> Self {
        Self::Transport(error.into())
    }
}

impl From<Failure> for SendError {
    fn from(failure: Failure) -> Self {
        let text = failure.to_string();
        match failure {
            // Telegram does not say which limit was hit, and one chat must not hold up the others.
            Failure::RateLimited(wait) => Self::RateLimited { wait, whole_platform: false },
            Failure::Transport(error) => error.to_send_error(PEER),
            Failure::Refused { code: 504, .. } => Self::Uncertain(text),
            _ if failure.has_phrase(CHAT_IS_GONE) => Self::Unreachable(text),
            _ if failure.has_phrase(MAY_NOT_WRITE) => Self::Transient(text),
            Failure::Refused { code: 400 | 413, .. } | Failure::Migrated(_) => Self::Permanent(text),
            Failure::Refused { .. } => Self::Transient(text),
        }
    }
}

impl From<Failure> for ConnectionError {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Refused { code: 401 | 404, .. } => Self::Fatal(failure.to_string()),
            // That includes a conflict, which ends by itself when the other program does.
            _ => Self::Transient(failure.to_string()),
        }
    }
}

impl From<Failure> for FetchError {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Refused { code: ..500, .. } if !failure.has_phrase(&["temporarily unavailable"]) => {
                Self::Permanent(failure.to_string())
            }
            _ => Self::Transient(failure.to_string()),
        }
    }
}
