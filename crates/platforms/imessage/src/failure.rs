//! Why a call failed, and what the gateway should make of it.

use tenax_adapter::{ConnectionError, SendError};

/// The code that Messages puts on a message to someone who has no iMessage.
const NOT_REGISTERED: i64 = 22;

/// No text in here holds the password.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error(
        "could not connect to BlueBubbles ({0}); check that the Mac is awake, that the server runs, and \
         platforms.imessage.api_url or BLUEBUBBLES_SERVER_URL"
    )]
    NotConnected(String),
    #[error("BlueBubbles did not answer ({0})")]
    NoAnswer(String),
    #[error(
        "BlueBubbles refused the password; copy it from the server's settings to BLUEBUBBLES_PASSWORD or \
         platforms.imessage.password, and restart Tenax"
    )]
    WrongPassword,
    #[error(
        "the answer (HTTP {0}) is not BlueBubbles'; if this goes on, check its proxy service and \
         platforms.imessage.api_url or BLUEBUBBLES_SERVER_URL"
    )]
    Foreign(u16),
    #[error("BlueBubbles answered {status} ({reason})")]
    Refused {
        status: u16,
        reason: String,
        /// The error code on the message, if the answer came with one.
        message_error: Option<i64>,
    },
}

impl From<reqwest::Error> for Failure {
    fn from(error: reqwest::Error) -> Self {
        let failure = if tenax_net::never_left(&error) { Self::NotConnected } else { Self::NoAnswer };
        failure(tenax_net::root_cause(error))
    }
}

impl From<Failure> for SendError {
    fn from(failure: Failure) -> Self {
        let text = failure.to_string();
        match failure {
            Failure::Refused { message_error: Some(NOT_REGISTERED), .. } => {
                Self::Unreachable("the person is not registered with iMessage".to_owned())
            }
            // An earlier attempt is still running.
            Failure::Refused { status: 400, reason, .. } if reason.contains("already queued") => {
                Self::Uncertain(text)
            }
            Failure::Refused { status: 400, .. } => Self::Permanent(text),
            Failure::Refused { status: 413, .. } | Failure::Foreign(413) => {
                Self::Permanent("it is too large for BlueBubbles or for the proxy in front of it".to_owned())
            }
            Failure::Refused { status: 500.., .. } => {
                Self::Uncertain(format!("{text}; if this goes on, try to send from Messages on the Mac"))
            }
            Failure::NoAnswer(_) | Failure::Foreign(200..300 | 500..) => Self::Uncertain(text),
            _ => Self::Transient(text),
        }
    }
}

impl From<Failure> for ConnectionError {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::WrongPassword => Self::Fatal(failure.to_string()),
            _ => Self::Transient(failure.to_string()),
        }
    }
}
