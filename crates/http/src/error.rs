//! The one shape of every error, which is OpenAI's, so that its clients show the message.

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use serde::Serialize;
use tenax_gateway::{ActError, Refusal, StoreError};
use utoipa::{IntoResponses, ToSchema};

pub(crate) type Result<T> = std::result::Result<T, ApiError>;

#[derive(Clone, Debug)]
pub(crate) struct ApiError {
    pub status: StatusCode,
    pub message: String,
    /// The field of the request that is at fault.
    pub param: Option<&'static str>,
}

#[derive(Serialize, ToSchema)]
pub(crate) struct Failure {
    error: FailureDetail,
}

#[derive(Serialize, ToSchema)]
struct FailureDetail {
    /// The cause and the cure.
    message: String,
    r#type: &'static str,
    /// The field of the request that is at fault, if that is known.
    param: Option<&'static str>,
    code: Option<&'static str>,
}

#[derive(IntoResponses)]
#[expect(dead_code, reason = "it only describes errors in the OpenAPI document")]
pub(crate) enum Failures {
    /// The request is malformed (400, 415, 422), lacks the token (401), comes from another origin (403),
    /// names nothing (404), is refused as things stand (409) or is too large (413).
    #[response(status = "4XX")]
    Refused(Failure),
    /// The database failed, or Tenax is stopping.
    #[response(status = 503)]
    Unavailable(Failure),
}

impl ApiError {
    pub fn new(status: StatusCode, message: impl ToString) -> Self {
        Self { status, message: message.to_string(), param: None }
    }

    pub fn in_field(self, param: &'static str) -> Self {
        Self { param: Some(param), ..self }
    }

    pub fn bad_request(message: impl ToString) -> Self {
        Self::new(StatusCode::BAD_REQUEST, message)
    }

    /// Makes the error of a request that is well formed, but is refused as things stand.
    pub fn conflict(message: impl ToString) -> Self {
        Self::new(StatusCode::CONFLICT, message)
    }

    pub fn not_found(message: impl ToString) -> Self {
        Self::new(StatusCode::NOT_FOUND, message)
    }

    pub fn body(self) -> Failure {
        let r#type = if self.status.is_server_error() { "server_error" } else { "invalid_request_error" };
        let code = (self.status == StatusCode::UNAUTHORIZED).then_some("invalid_api_key");
        Failure { error: FailureDetail { message: self.message, r#type, param: self.param, code } }
    }
}

impl IntoResponse for ApiError {
    /// Writes the error as JSON, and attaches it as an extension, from which the dashboard makes a page.
    fn into_response(self) -> Response {
        (self.status, Extension(self.clone()), Json(self.body())).into_response()
    }
}

impl From<StoreError> for ApiError {
    fn from(error: StoreError) -> Self {
        tracing::error!("a request failed: {error}");
        Self::new(StatusCode::SERVICE_UNAVAILABLE, error)
    }
}

impl From<ActError> for ApiError {
    fn from(error: ActError) -> Self {
        match error {
            ActError::NoSuchSession(_) | ActError::NotServed(_) => Self::not_found(error),
            ActError::NotCurrent => Self::conflict(error),
            ActError::Refused(refusal) => Self { param: field_of(&refusal), ..Self::conflict(refusal) },
            ActError::Store(error) => error.into(),
        }
    }
}

fn field_of(refusal: &Refusal) -> Option<&'static str> {
    match refusal {
        Refusal::RollbackUnconfirmed(_) => Some("confirm"),
        Refusal::GoalNotSet(cause) => match **cause {
            Refusal::Folder(_) => Some("folder"),
            Refusal::BadGlob(_) => Some("protect"),
            Refusal::NoShell => Some("checks"),
            Refusal::NoPrice { .. } => Some("max_cost"),
            _ => None,
        },
        _ => None,
    }
}

pub(crate) async fn no_such_route() -> ApiError {
    ApiError::not_found("There is no such route. /api/openapi.json lists them.")
}

pub(crate) async fn no_such_method() -> ApiError {
    ApiError::new(StatusCode::METHOD_NOT_ALLOWED, "This route takes only the methods in the Allow header.")
}
