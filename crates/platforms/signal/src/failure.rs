//! Why a call failed, and what the gateway should make of it.

use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;
use tenax_adapter::TransportError::BadResponse;
use tenax_adapter::{ConnectionError, FetchError, Peer, SendError, TransportError};

use tenax_core::text::headline;
use tracing::warn;

const PEER: Peer<'_> = Peer {
    name: "signal-cli",
    cure: "start it with `signal-cli daemon --http --receive-mode=on-connection`, and check that \
           platforms.signal.api_url or SIGNAL_HTTP_URL leads to it, and not to a REST wrapper",
};

const USER_ERROR: i32 = -1;
const UNTRUSTED_KEY: i32 = -4;
const RATE_LIMIT: i32 = -5;
const INVALID_PARAMETERS: i32 = -32602;
/// The wait after a rate limit that names no time.
const DEFAULT_WAIT_SECONDS: u64 = 60;
/// The phrases of user errors that mean that the chat is gone. There are no finer codes.
const CHAT_IS_GONE: [&str; 3] = ["group not found", "not a member", "not registered"];
/// The phrase for a group in which only admins may write.
const MAY_NOT_WRITE: &str = "not allowed to send";
/// The start of the error about the bot's own account. The one about a recipient names the recipient.
const OWN_ACCOUNT_IS_UNREGISTERED: &str = "user is not registered";

#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error("{}", .0.describe(PEER))]
    Transport(TransportError),
    #[error(
        "signal-cli has no such account; compare platforms.signal.account or SIGNAL_ACCOUNT with \
         `signal-cli listAccounts`, and restart the daemon after registering or linking"
    )]
    UnknownAccount,
    #[error(
        "signal-cli refuses the host name in platforms.signal.api_url or SIGNAL_HTTP_URL; use the one that \
         its --http option has"
    )]
    UnexpectedHost,

    #[error("signal-cli answered: {}", headline(&.0.message, 300))]
    Refused(Refusal),
}

/// A JSON-RPC error.
#[derive(Debug, Deserialize)]
pub(crate) struct Refusal {
    code: i32,
    message: String,
    /// The error's details. If a send failed for everyone, `response.results` says why.
    #[serde(default)]
    data: Value,
}

/// What became of a message for one of its recipients.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Delivery {
    #[serde(rename = "type")]
    kind: String,
    retry_after_seconds: Option<i64>,
    /// The token of a challenge that lifts the rate limit.
    token: Option<String>,
}

impl Failure {
    pub fn of_status(status: u16) -> Self {
        if status == 421 { Self::UnexpectedHost } else { Self::Transport(BadResponse(status)) }
    }
}

impl Refusal {
    /// Returns whether the account is unknown. That holds only for a call with no other parameter to be
    /// wrong.
    pub fn is_about_the_account(&self) -> bool {
        self.code == INVALID_PARAMETERS
    }
}

impl Delivery {
    pub fn succeeded(&self) -> bool {
        self.kind == "SUCCESS"
    }

    /// Returns one error for a message that reached nobody. It is worth repeating if it may yet reach
    /// anyone.
    pub fn error_of(failed: &[Self]) -> Option<SendError> {
        failed.iter().map(Self::error).min_by_key(|error| match error {
            SendError::RateLimited { .. } => 0,
            SendError::Unreachable(_) => 2,
            _ => 1,
        })
    }

    fn error(&self) -> SendError {
        match self.kind.as_str() {
            "RATE_LIMIT_FAILURE" => {
                if self.token.is_some() {
                    warn!(
                        "Signal wants a captcha solved; wait, or see `signal-cli submitRateLimitChallenge`"
                    );
                }
                rate_limit(self.retry_after_seconds)
            }
            "UNREGISTERED_FAILURE" => SendError::Unreachable("the person is not on Signal".to_owned()),
            "IDENTITY_FAILURE" => untrusted(),
            "NETWORK_FAILURE" => {
                SendError::Uncertain("signal-cli could not reach Signal; check its network".to_owned())
            }
            other => {
                SendError::Transient(format!("Signal did not take the message ({})", headline(other, 60)))
            }
        }
    }
}

/// Returns the error for a rate limit. Signal's limits are on the whole account.
fn rate_limit(seconds: Option<i64>) -> SendError {
    let seconds = seconds.and_then(|seconds| seconds.try_into().ok()).unwrap_or(DEFAULT_WAIT_SECONDS);
    SendError::RateLimited { wait: Duration::from_secs(seconds), whole_platform: true }
}

fn untrusted() -> SendError {
    SendError::Transient(
        "the person's safety number has changed; compare it, and accept it with `signal-cli trust`"
            .to_owned(),
    )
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
        let Refusal { code, message, data } = match failure {
            Failure::Refused(refusal) => refusal,
            Failure::Transport(error) => return error.to_send_error(PEER),

            _ => return Self::Transient(text),
        };
        let deliveries = Vec::<Delivery>::deserialize(&data["response"]["results"]).unwrap_or_default();
        let message = message.to_lowercase();
        Delivery::error_of(&deliveries).unwrap_or_else(|| match code {
            USER_ERROR
                if message.contains(MAY_NOT_WRITE) || message.starts_with(OWN_ACCOUNT_IS_UNREGISTERED) =>
            {
                Self::Transient(text)
            }
            USER_ERROR if CHAT_IS_GONE.iter().any(|words| message.contains(words)) => Self::Unreachable(text),
            USER_ERROR => Self::Permanent(text),
            UNTRUSTED_KEY => untrusted(),
            RATE_LIMIT => rate_limit(None),
            INVALID_PARAMETERS => Self::Transient(Failure::UnknownAccount.to_string()),
            _ => Self::Uncertain(text),
        })
    }
}

/// Returns the error for a file that the daemon does not have, or has in a damaged form.
pub(crate) fn no_copy() -> FetchError {
    FetchError::Permanent("signal-cli has no readable copy of it; send it again".to_owned())
}

impl From<Failure> for FetchError {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Refused(_) => Self::Permanent(format!(
                "{failure}; send it again, and see that the daemon runs without --ignore-attachments"
            )),
            _ => Self::Transient(failure.to_string()),
        }
    }
}

/// Makes every failure transient, since each can be mended at the daemon while Tenax keeps trying.
impl From<Failure> for ConnectionError {
    fn from(failure: Failure) -> Self {
        Self::Transient(failure.to_string())
    }
}
