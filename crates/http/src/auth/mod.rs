//! Authentication. The owner is whoever sends the token, or the secret of a browser that is signed in.

mod browser;
mod user_agent;

use std::sync::Arc;

use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, WWW_AUTHENTICATE};
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use futures::StreamExt;
use secrecy::{ExposeSecret, SecretString};
use subtle::ConstantTimeEq;
use tenax_gateway::{Gateway, StoreError};

pub(crate) use self::browser::Browsers;
pub(crate) use self::user_agent::describe_browser;
use crate::error::{ApiError, Result};

/// The credentials against which requests are checked.
pub(crate) struct Access {
    token: SecretString,
    pub browsers: Browsers,
}

impl Access {
    pub fn new(gateway: &Gateway, token: SecretString) -> Arc<Self> {
        Arc::new(Self { browsers: Browsers::new(gateway, &token), token })
    }

    pub fn has_token(&self, headers: &HeaderMap) -> bool {
        bearer(headers)
            .is_some_and(|given| given.as_bytes().ct_eq(self.token.expose_secret().as_bytes()).into())
    }
}

/// Deletes the sign-ins that were made under any other token. The daemon calls it when it starts, so
/// that going back to an earlier token signs nobody in again.
pub async fn delete_outdated_sign_ins(
    gateway: &Gateway,
    token: &SecretString,
) -> std::result::Result<(), StoreError> {
    Browsers::new(gateway, token).delete_outdated().await
}

/// Refuses a request that lacks the token. On `/api`, a browser's sign-in stands in for the token,
/// and an event stream that it opens lasts only as long as the sign-in.
pub(crate) async fn require_owner(
    State(access): State<Arc<Access>>,
    request: Request,
    next: Next,
) -> Result<Response> {
    if access.has_token(request.headers()) {
        return Ok(next.run(request).await);
    }
    let is_api = request.uri().path().starts_with("/api/");
    let Some(sign_in) = access.browsers.find(request.headers()).await?.filter(|_| is_api) else {
        return Ok(([(WWW_AUTHENTICATE, "Bearer")], no_token()).into_response());
    };
    let response = next.run(request).await;
    if response.headers().get(CONTENT_TYPE).is_none_or(|media_type| media_type != "text/event-stream") {
        return Ok(response);
    }
    let ended = async move { access.browsers.ended(&sign_in).await };
    Ok(response.map(|events| Body::from_stream(events.into_data_stream().take_until(ended))))
}

/// Returns the error for a request without the right token.
pub(crate) fn no_token() -> ApiError {
    ApiError::new(
        StatusCode::UNAUTHORIZED,
        "The token is missing or wrong. Send `Authorization: Bearer <token>`, with http.token from the config \
         or else the file http-token in Tenax's home.",
    )
}

/// Returns whether a browser asks for the address as a page. It can't send its secret with such a request.
pub(crate) fn is_navigation(headers: &HeaderMap) -> bool {
    headers.get(ACCEPT).is_some_and(|types| types.as_bytes().starts_with(b"text/html"))
}

/// Returns whether a request is a navigation, or comes from the dashboard's script. That proves nothing about its sender.
pub(crate) fn is_from_browser(headers: &HeaderMap) -> bool {
    is_navigation(headers) || headers.contains_key(browser::SECRET_HEADER)
}

fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}
