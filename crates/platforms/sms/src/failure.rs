//! Why a call or a delivery failed, and what the gateway should make of it.

use std::fmt;
use std::time::Duration;

use tenax_adapter::{ConnectionError, FetchError, Peer, SendError, TransportError};
use tenax_core::ids::PieceId;
use tenax_core::inbound::{Bounce, Obstacle};

const PEER: Peer<'_> =
    Peer { name: "Twilio", cure: "check the network, any proxy, and platforms.sms.api_url if you set it" };

/// The reason why a call failed. No text in here holds the token.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error("{}", .0.describe(PEER))]
    Transport(TransportError),
    #[error("Twilio asks for a pause of {0:?}")]
    RateLimited(Duration),
    #[error(
        "Twilio refused the credentials, or the account is suspended; copy the Account SID and the Auth Token \
         from its console to TWILIO_ACCOUNT_SID and TWILIO_AUTH_TOKEN, and reload Tenax"
    )]
    Credentials,
    #[error("Twilio refused the request: {0}")]
    Refused(Code),
}

/// One of Twilio's error codes, or 0 where it gave none.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Code(pub u32);

impl Code {
    fn obstacle(self) -> Obstacle {
        match self.0 {
            // Not 30005, which carriers also report for a phone that is off.
            21211 | 21610 | 21614 | 30004 | 30006 => Obstacle::Chat,
            _ => Obstacle::Piece,
        }
    }

    pub fn bounce(self, piece: PieceId) -> Bounce {
        Bounce { piece, obstacle: self.obstacle(), reason: format!("the text was not delivered: {self}") }
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let meaning = match self.0 {
            0 => return f.write_str("no reason was given; see the message log in Twilio's console"),
            21211 | 21614 | 30006 => "that number can't receive texts",
            21408 => "texts to that country are off; turn them on under Geo permissions in Twilio's console",
            21606 | 21659 | 21660 => {
                "TWILIO_PHONE_NUMBER is not a number of this account that can send texts"
            }
            21608 => "a trial account writes only to verified numbers; verify this one in Twilio's console",
            21609 => "Twilio can't call SMS_WEBHOOK_URL; set it to a public address",
            21610 => "the person has opted out; they can text START to opt in again",
            30003 => "the phone is off or out of reach",
            30005 => "the carrier does not know the number, or the phone is off",
            30004 => "the person or their carrier has blocked the number",
            30007 => "the carrier filtered it as spam",
            30032 | 30034 => {
                "the number is not registered for texts to the US; register it in Twilio's console"
            }
            code => &format!("see https://www.twilio.com/docs/api/errors/{code}"),
        };
        write!(f, "{meaning} (error {})", self.0)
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
            Failure::RateLimited(wait) => Self::RateLimited { wait, whole_platform: true },
            Failure::Refused(code) if code.obstacle() == Obstacle::Chat => Self::Unreachable(text),
            Failure::Refused(_) => Self::Permanent(text),
            Failure::Transport(error) => error.to_send_error(PEER),
            Failure::Credentials => Self::Transient(text),
        }
    }
}

impl From<Failure> for FetchError {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Credentials | Failure::Refused(_) => Self::Permanent(failure.to_string()),
            _ => Self::Transient(failure.to_string()),
        }
    }
}

impl From<Failure> for ConnectionError {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Credentials => Self::Fatal(failure.to_string()),
            _ => Self::Transient(failure.to_string()),
        }
    }
}
