//! The answer at an address that does not exist, in the form that its asker can read.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use crate::auth::{Access, is_from_browser};
use crate::dashboard;
use crate::error::ApiError;

/// The first segments of the routes that programs call with the token.
const FOR_PROGRAMS: [&str; 3] = ["api", "v1", "metrics"];

/// Stands before the routes that want the token, so that neither a webhook's sender nor a person is asked for it.
pub(crate) async fn answer(State(access): State<Arc<Access>>, request: Request, next: Next) -> Response {
    match request.uri().path().split('/').nth(1).unwrap_or_default() {
        "webhooks" => {
            ApiError::not_found("There is no such webhook. `tenax doctor` lists those that are on.")
                .into_response()
        }
        first if !FOR_PROGRAMS.contains(&first) && is_from_browser(request.headers()) => {
            dashboard::no_such_page(&access, request.headers().clone()).await
        }
        _ => next.run(request).await,
    }
}
