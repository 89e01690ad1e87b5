//! Why a call failed, and what the gateway should make of it.

use std::time::{Duration, SystemTime};

use backon::{ExponentialBuilder, Retryable};
use matrix_sdk::HttpError;
use matrix_sdk::ruma::api::error::{Error as ApiError, ErrorBody, ErrorKind, RetryAfter, StandardErrorBody};
use tenax_adapter::TransportError::BadResponse;
use tenax_adapter::{ConnectionError, DEFAULT_WAIT, FetchError, InboxError, Peer, SendError, TransportError};

const PEER: Peer<'_> = Peer {
    name: "the homeserver",
    cure: "check the network, any proxy, and MATRIX_HOMESERVER, which is often not the domain in the bot's id",
};

/// The longest wait for a rate limit that names a date, which may be far off only by this machine's clock.
const LONGEST_DATED_WAIT: Duration = Duration::from_secs(60);

/// The reason why a call failed. No text in here holds a secret.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error("{}", .0.describe(PEER))]
    Transport(TransportError),
    #[error("the homeserver asks for a pause of {0:?}")]
    RateLimited(Duration),
    #[error(
        "the homeserver does not know the access token: it is wrong, has expired or was signed out; with a \
         password, reload Tenax to sign in again, or else put a new token in MATRIX_ACCESS_TOKEN"
    )]
    SignedOut,
    #[error("the homeserver answered {status} ({message:.200})")]
    Refused { status: u16, message: String },
    /// A fault in the set-up, which only a person can mend. The text names the cure.
    #[error("{0}")]
    Setup(String),
    /// A failure in the SDK or its files.
    #[error("the Matrix client failed: {0}")]
    Local(String),
    #[error(transparent)]
    Inbox(#[from] InboxError),
}

impl Failure {
    /// Returns whether the failure is about the thing that was asked for, so that asking again would hold
    /// up all else.
    fn is_permanent(&self) -> bool {
        matches!(self, Self::Refused { status: ..=500, .. } | Self::Transport(BadResponse(200..300)))
    }
}

/// Repeats a call a few times while the server answers 500. It then gives up, since one room must not hold
/// up all others.
pub(crate) async fn with_retries<T, F: Future<Output = Result<T, Failure>>>(
    attempt: impl FnMut() -> F,
) -> Result<T, Failure> {
    let is_transient = |failure: &Failure| matches!(failure, Failure::Refused { status: 500, .. });
    attempt.retry(ExponentialBuilder::default()).when(is_transient).await
}

/// Turns a permanent failure into a warning and `None`.
pub(crate) fn skip_if_permanent<T>(what: &str, result: Result<T, Failure>) -> Result<Option<T>, Failure> {
    match result {
        Err(failure) if failure.is_permanent() => {
            tracing::warn!("skipped {what} on Matrix: {failure}");
            Ok(None)
        }
        other => other.map(Some),
    }
}

impl From<&ApiError> for Failure {
    fn from(error: &ApiError) -> Self {
        let status = error.status_code.as_u16();
        match &error.body {
            ErrorBody::Standard(StandardErrorBody { kind, message, .. }) => match kind {
                ErrorKind::LimitExceeded(limit) => Self::RateLimited(match limit.retry_after {
                    Some(RetryAfter::Delay(wait)) => wait,
                    Some(RetryAfter::DateTime(end)) => {
                        end.duration_since(SystemTime::now()).unwrap_or(DEFAULT_WAIT).min(LONGEST_DATED_WAIT)
                    }
                    None => DEFAULT_WAIT,
                }),
                ErrorKind::UnknownToken(_) => Self::SignedOut,
                _ => Self::Refused { status, message: message.clone() },
            },
            _ if status == 429 => Self::RateLimited(DEFAULT_WAIT),
            _ => Self::Transport(BadResponse(status)),
        }
    }
}

impl From<reqwest::Error> for Failure {
    fn from(error: reqwest::Error) -> Self {
        Self::Transport(error.into())
    }
}

impl From<HttpError> for Failure {
    fn from(error: HttpError) -> Self {
        if let Some(refusal) = error.as_client_api_error() {
            return refusal.into();
        }
        match error {
            HttpError::Reqwest(error) => error.into(),
            HttpError::Api(_) if error.as_uiaa_response().is_some() => {
                Self::Refused { status: 401, message: "it wants the account's password".to_owned() }
            }
            HttpError::Api(_) => Self::Transport(BadResponse(200)),
            other => Self::Local(other.to_string()),
        }
    }
}

impl From<matrix_sdk::Error> for Failure {
    fn from(error: matrix_sdk::Error) -> Self {
        match error {
            matrix_sdk::Error::Http(error) => (*error).into(),
            other => Self::Local(other.to_string()),
        }
    }
}

impl From<matrix_sdk::StoreError> for Failure {
    fn from(error: matrix_sdk::StoreError) -> Self {
        Self::Local(error.to_string())
    }
}

impl From<Failure> for SendError {
    fn from(failure: Failure) -> Self {
        let text = failure.to_string();
        match failure {
            // The limit is on the account.
            Failure::RateLimited(wait) => Self::RateLimited { wait, whole_platform: true },
            Failure::Transport(error) => error.to_send_error(PEER),

            Failure::Refused { status: 400 | 402..500, .. } => Self::Permanent(text),
            _ => Self::Transient(text),
        }
    }
}

impl From<Failure> for ConnectionError {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::SignedOut | Failure::Setup(_) => Self::Fatal(failure.to_string()),
            _ => Self::Transient(failure.to_string()),
        }
    }
}

impl From<Failure> for FetchError {
    fn from(failure: Failure) -> Self {
        if failure.is_permanent() {
            Self::Permanent(failure.to_string())
        } else {
            Self::Transient(failure.to_string())
        }
    }
}
