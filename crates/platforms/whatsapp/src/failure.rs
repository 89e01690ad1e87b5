//! Why a call or a delivery failed, and what the gateway should make of it.

use std::fmt;
use std::time::Duration;

use serde::Deserialize;
use tenax_adapter::{ConnectionError, FetchError, Peer, SendError, TransportError};
use tenax_core::ids::PieceId;
use tenax_core::inbound::{Bounce, Obstacle};

const PEER: Peer<'_> = Peer {
    name: "WhatsApp",
    cure: "check the network, any proxy, and platforms.whatsapp.api_url if you set it",
};

#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error("{}", .0.describe(PEER))]
    Transport(TransportError),
    #[error("WhatsApp refused the request: {0}")]
    Refused(Code),
}

/// One of Meta's errors. Its own words are not kept, because they can repeat the access token.
#[derive(Clone, Copy, Debug, Deserialize)]
pub(crate) struct Code {
    code: u32,
    error_subcode: Option<u32>,
}

#[derive(PartialEq)]
enum Class {
    Credentials,
    /// A rate limit. Meta names no wait, so each follows the span over which its limit is counted.
    Limit {
        seconds: u64,
        whole_platform: bool,
    },
    /// A failure that passes by itself, or once the owner has mended the account.
    Transient,
    Permanent(Obstacle),
}

impl Code {
    fn explain(self) -> (Class, &'static str) {
        let limit = |seconds, whole_platform| Class::Limit { seconds, whole_platform };
        let [piece, chat, window] = [Obstacle::Piece, Obstacle::Chat, Obstacle::Window].map(Class::Permanent);
        match (self.code, self.error_subcode) {
            (0 | 102 | 190, _) => (
                Class::Credentials,
                "the access token is wrong or has expired; put a system user's token in \
                 WHATSAPP_CLOUD_ACCESS_TOKEN and reload Tenax",
            ),
            (3 | 10 | 200..=299 | 131005, _) => (
                Class::Credentials,
                "the access token lacks a permission; make one with whatsapp_business_messaging and \
                 whatsapp_business_management, put it in WHATSAPP_CLOUD_ACCESS_TOKEN and reload Tenax",
            ),
            (100, Some(33)) => (
                Class::Credentials,
                "the access token knows no such number; check WHATSAPP_CLOUD_PHONE_NUMBER_ID, assign the \
                 WhatsApp account to the token's system user, and reload Tenax",
            ),
            (4 | 80007, _) => (limit(60, true), "the app has made too many calls this hour"),
            (130429, _) => (limit(1, true), "too many messages were sent at once"),
            (131056, _) => (limit(6, false), "too many messages were sent to this person at once"),
            (1 | 2 | 131000 | 131016 | 131057 | 133004, _) => {
                (Class::Transient, "the service is out of order")
            }
            (131047, _) => (window, "the person has not written for 24 hours"),
            (131026, _) => (chat, "that person can't be reached on WhatsApp"),
            (131030, _) => {
                (Class::Transient, "a test number writes only to listed people; add this one under API Setup")
            }
            (368 | 131031, _) => (Class::Transient, "Meta has restricted the account; see WhatsApp Manager"),
            (133010, _) => {
                (Class::Transient, "the business number is not registered; register it under API Setup")
            }
            (131042, _) => (piece, "the account has no working payment method; add one in WhatsApp Manager"),
            (131048 | 131049, _) => (piece, "Meta held it back as possible spam; see WhatsApp Manager"),
            (131053, _) => (piece, "Meta could not process the file; try another format"),
            (132000..=132999, _) => (
                piece,
                "the template can't be sent; platforms.whatsapp.template and template_language must name an \
                 approved one without variables",
            ),
            _ => (piece, "see https://developers.facebook.com/docs/whatsapp/cloud-api/support/error-codes"),
        }
    }
}

pub(crate) fn bounce(piece: PieceId, code: Option<Code>) -> Bounce {
    let obstacle = match code.map(Code::explain) {
        Some((Class::Permanent(obstacle), _)) => obstacle,
        _ => Obstacle::Piece,
    };
    Bounce { piece, obstacle, reason: undelivered(code) }
}

pub(crate) fn undelivered(code: Option<Code>) -> String {
    let cause = code.map_or("it gave no reason".to_owned(), |code| code.to_string());
    format!("WhatsApp could not deliver it: {cause}")
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} (error {})", self.explain().1, self.code)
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
            Failure::Transport(error) => error.to_send_error(PEER),

            Failure::Refused(code) => match code.explain().0 {
                Class::Credentials | Class::Transient => Self::Transient(text),
                Class::Limit { seconds, whole_platform } => {
                    Self::RateLimited { wait: Duration::from_secs(seconds), whole_platform }
                }
                Class::Permanent(Obstacle::Piece) => Self::Permanent(text),
                Class::Permanent(Obstacle::Chat) => Self::Unreachable(text),
                Class::Permanent(Obstacle::Window) => Self::Held(text),
            },
        }
    }
}

impl From<Failure> for FetchError {
    fn from(failure: Failure) -> Self {
        match failure {
            // Here the object that Meta does not know is the file, and not the number.
            Failure::Refused(Code { code: 100, .. }) => {
                Self::Permanent("WhatsApp no longer has it; send it again".to_owned())
            }
            Failure::Refused(code)
                if matches!(code.explain().0, Class::Credentials | Class::Permanent(_)) =>
            {
                Self::Permanent(failure.to_string())
            }
            _ => Self::Transient(failure.to_string()),
        }
    }
}

impl From<Failure> for ConnectionError {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Refused(code) if code.explain().0 == Class::Credentials => {
                Self::Fatal(failure.to_string())
            }
            _ => Self::Transient(failure.to_string()),
        }
    }
}
