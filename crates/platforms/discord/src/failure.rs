//! Why a call failed, and what the gateway should make of it.

use std::time::Duration;

use tenax_adapter::TransportError::BadResponse;
use tenax_adapter::{ConnectionError, FetchError, Peer, SendError, TransportError};

const PEER: Peer<'_> = Peer {
    name: "Discord",
    cure: "check the network, any proxy, and platforms.discord.api_url if you set it",
};

pub(crate) const BAD_TOKEN: &str = "the bot token is wrong or was reset; at \
    https://discord.com/developers/applications choose the application, Bot and Reset Token, put the new \
    one in DISCORD_BOT_TOKEN or platforms.discord.token, and reload Tenax";

pub(crate) const UNKNOWN_MESSAGE: u32 = 10008;
pub(crate) const MISSING_PERMISSIONS: u32 = 50013;
/// The code with which Discord's firewall refuses a request. It may relent.
const BLOCKED_REQUEST: u32 = 40333;

/// The reason why a call failed. No text in here holds a token.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error("{}", .0.describe(PEER))]
    Transport(TransportError),
    #[error("Discord asks for a pause of {wait:?}")]
    RateLimited { wait: Duration, global: bool },
    #[error("Discord answered {status} ({message:.200}){}", cure(*status, *code))]
    Refused { status: u16, code: u32, message: String },
}

/// The codes for a channel that was deleted or that the bot is out of, and for a person who has blocked it.
const CHAT_IS_GONE: [u32; 4] = [10003, 50001, 50007, 50278];

/// Explains a code that is about the chat and not about one message.
fn chat_problem(code: u32) -> Option<&'static str> {
    Some(match code {
        10003 => "the channel was deleted, or that is no channel's id",
        50001 => {
            "the bot can't see the channel; invite it to the server and, under Edit Channel > Permissions, \
             allow it View Channel"
        }
        MISSING_PERMISSIONS => {
            "the bot may not write there; under Edit Channel > Permissions, allow it Send Messages and \
             Send Messages in Threads"
        }
        50007 | 50278 => {
            "the person has blocked the bot, shares no server with it, or takes no direct messages from \
             that server's members"
        }
        160005 => "the thread is locked; a moderator can unlock it",
        _ => return None,
    })
}

fn cure(status: u16, code: u32) -> String {
    let cure = if status == 401 { Some(BAD_TOKEN) } else { chat_problem(code) };
    cure.map(|cure| format!(": {cure}")).unwrap_or_default()
}

impl Failure {
    pub fn has_code(&self, wanted: u32) -> bool {
        matches!(self, Self::Refused { code, .. } if *code == wanted)
    }

    pub fn is_about_the_chat(&self) -> bool {
        matches!(self, Self::Refused { code, .. } if chat_problem(*code).is_some())
    }

    /// Returns whether the same call could work in a moment.
    pub fn is_transient(&self) -> bool {
        !matches!(self, Self::Refused { status: ..500, .. } | Self::Transport(BadResponse(..500)))
    }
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
            Failure::RateLimited { wait, global } => Self::RateLimited { wait, whole_platform: global },
            Failure::Transport(error) => error.to_send_error(PEER),
            Failure::Refused { status: 502 | 504, .. } => Self::Uncertain(text),
            Failure::Refused { code, .. } if CHAT_IS_GONE.contains(&code) => Self::Unreachable(text),
            _ if failure.is_about_the_chat() => Self::Transient(text),
            Failure::Refused { status: 413, .. } => Self::Permanent(text),
            // Without a code it is about the token or the address, either of which can be mended.
            Failure::Refused { status: 401, .. } | Failure::Refused { code: 0 | BLOCKED_REQUEST, .. } => {
                Self::Transient(text)
            }
            Failure::Refused { status: 400..500, .. } => Self::Permanent(text),
            Failure::Refused { .. } => Self::Transient(text),
        }
    }
}

impl From<Failure> for ConnectionError {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Refused { status: 401, .. } => Self::Fatal(failure.to_string()),
            _ => Self::Transient(failure.to_string()),
        }
    }
}

impl From<Failure> for FetchError {
    fn from(failure: Failure) -> Self {
        if failure.is_transient() {
            Self::Transient(failure.to_string())
        } else {
            Self::Permanent(failure.to_string())
        }
    }
}
