//! Why a call failed, and what the gateway should make of it.

use tenax_adapter::TransportError::BadResponse;
use tenax_adapter::{ConnectionError, Peer, SendError, TransportError};

const PEER: Peer<'_> = Peer {
    name: "BlueBubbles",
    cure: "check that the Mac is awake, that the server and its proxy service run, and \
           platforms.imessage.api_url or BLUEBUBBLES_SERVER_URL",
};

/// The code that Messages puts on a message to someone who has no iMessage.
const NOT_REGISTERED: i64 = 22;

/// The reason why a call failed. No text in here holds the password.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error("{}", .0.describe(PEER))]
    Transport(TransportError),
    #[error(
        "BlueBubbles refused the password; copy it from the server's settings to BLUEBUBBLES_PASSWORD or \
         platforms.imessage.password, and reload Tenax"
    )]
    WrongPassword,
    #[error("BlueBubbles answered {status} ({reason})")]
    Refused {
        status: u16,
        reason: String,
        /// The error code on the message, if the answer came with one.
        message_error: Option<i64>,
    },
}

impl Failure {
    /// Returns whether the server shows that this attempt put no new message on its way: Messages marked it
    /// as failed, or an earlier attempt is still running.
    pub fn rules_out_a_send(&self) -> bool {
        matches!(self, Self::Refused { status: 400, .. } | Self::Refused { message_error: Some(1..), .. })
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
            Failure::Refused { message_error: Some(NOT_REGISTERED), .. } => {
                Self::Unreachable("the person is not registered with iMessage".to_owned())
            }
            // An earlier attempt is still running.
            Failure::Refused { status: 400, reason, .. } if reason.contains("already queued") => {
                Self::Uncertain(text)
            }
            Failure::Refused { status: 400, .. } => Self::Permanent(text),
            Failure::Refused { status: 413, .. } => {
                Self::Permanent("it is too large for BlueBubbles or for the proxy in front of it".to_owned())
            }
            Failure::Refused { status: 500.., .. } => {
                Self::Uncertain(format!("{text}; if this goes on, try to send from Messages on the Mac"))
            }
            // Tunnels answer with all sorts of 5xx, and looking for the message in the chat is cheap.
            Failure::Transport(BadResponse(500..)) => Self::Uncertain(text),
            Failure::Transport(error) => error.to_send_error(PEER),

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
