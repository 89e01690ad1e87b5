//! Why a delivery was not taken, in words for the sender's delivery log.

use axum::Json;
use axum::http::StatusCode;
use axum::http::header::RETRY_AFTER;
use axum::response::{IntoResponse, Response};
use serde_json::json;

const RETRY_SECONDS: &str = "30";

/// The reason why a delivery was not taken. No text in here holds a secret.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Refusal {
    #[error("there is no such route; check the URL against the names in platforms.webhook.routes")]
    UnknownRoute,
    #[error("this route is off, because its settings can't work; `tenax doctor` says why")]
    SwitchedOff,
    #[error("the {0} header is missing; give the sender the route's secret, and check the route's `verify`")]
    MissingHeader(&'static str),
    #[error("the signature or token is wrong; give the sender and the route the same secret")]
    WrongSecret,
    #[error("the signed time is over 5 minutes from the server's; sign it afresh, and check both clocks")]
    Stale,
    #[error("the body did not arrive in time; send it again")]
    TooSlow,
    #[error("{0}")]
    TooLarge(&'static str),
    #[error("{0}")]
    BadBody(String),
    #[error("too many deliveries of this route are waiting for the agent; send it again later")]
    Full,
    #[error("the delivery could not be stored; send it again later, and see Tenax's log")]
    NotStored,
}

impl Refusal {
    pub fn status(&self) -> StatusCode {
        match self {
            Self::UnknownRoute => StatusCode::NOT_FOUND,
            Self::MissingHeader(_) | Self::WrongSecret | Self::Stale => StatusCode::UNAUTHORIZED,
            Self::TooSlow => StatusCode::REQUEST_TIMEOUT,
            Self::TooLarge(_) => StatusCode::PAYLOAD_TOO_LARGE,
            Self::BadBody(_) => StatusCode::BAD_REQUEST,
            Self::Full => StatusCode::TOO_MANY_REQUESTS,
            Self::SwitchedOff | Self::NotStored => StatusCode::SERVICE_UNAVAILABLE,
        }
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let retry = matches!(self, Self::Full | Self::NotStored).then_some([(RETRY_AFTER, RETRY_SECONDS)]);
        (self.status(), retry, Json(json!({ "error": self.to_string() }))).into_response()
    }
}
