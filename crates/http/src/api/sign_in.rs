//! The dashboard's sign-ins, and the links that make them.

use std::sync::Arc;

use axum::http::{HeaderMap, StatusCode};
use axum::{Extension, Json};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::auth::{Access, no_token};
use crate::error::{ApiError, Failures, Result};
use crate::extract::Path;

#[derive(Serialize, Deserialize, ToSchema)]
pub struct SignInLink {
    /// The part of the link that follows the address at which the browser reaches Tenax.
    pub path: String,
    pub expires_at: Timestamp,
}

/// A browser that is signed in to the dashboard.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct SignIn {
    pub id: String,
    /// What the browser said that it is, which proves nothing.
    #[schema(example = "Firefox on Linux")]
    pub browser: String,
    pub created_at: Timestamp,
    pub expires_at: Timestamp,
    /// This request was made with it.
    pub current: bool,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub(super) struct SignInPath {
    id: String,
}

/// Make a link that signs one browser in to the dashboard
#[utoipa::path(post, path = "/api/sign-in-links", responses((status = 201, body = SignInLink), Failures))]
pub(super) async fn create_sign_in_link(
    Extension(access): Extension<Arc<Access>>,
    headers: HeaderMap,
) -> Result<(StatusCode, Json<SignInLink>)> {
    // Otherwise a sign-in could renew itself for ever.
    if !access.has_token(&headers) {
        return Err(no_token());
    }
    let (code, expires_at) = access.browsers.issue_code();
    // A fragment reaches no proxy's log, and a chat's link preview can't use it up.
    Ok((StatusCode::CREATED, Json(SignInLink { path: format!("/sign-in#{code}"), expires_at })))
}

/// List the browsers that are signed in to the dashboard, newest first
#[utoipa::path(get, path = "/api/sign-ins", responses((status = 200, body = Vec<SignIn>), Failures))]
pub(super) async fn list_sign_ins(
    Extension(access): Extension<Arc<Access>>,
    headers: HeaderMap,
) -> Result<Json<Vec<SignIn>>> {
    sign_ins(&access, &headers).await.map(Json)
}

/// Sign one browser out, and close its event streams
#[utoipa::path(delete, path = "/api/sign-ins/{id}", params(SignInPath), responses((status = 204), Failures))]
pub(super) async fn end_sign_in(
    Extension(access): Extension<Arc<Access>>,
    Path(path): Path<SignInPath>,
) -> Result<StatusCode> {
    let unknown = "There is no such sign-in. `tenax dashboard sign-ins` lists those that have not ended.";
    let ended = access.browsers.end(path.id.trim().to_lowercase()).await?;
    ended.then_some(StatusCode::NO_CONTENT).ok_or_else(|| ApiError::not_found(unknown))
}

/// Sign every browser out, and void the links that have not been used
#[utoipa::path(delete, path = "/api/sign-ins", responses((status = 204), Failures))]
pub(super) async fn end_all_sign_ins(Extension(access): Extension<Arc<Access>>) -> Result<StatusCode> {
    access.browsers.end_all().await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Lists the valid sign-ins, and marks the one with which the request was made.
pub(crate) async fn sign_ins(access: &Access, headers: &HeaderMap) -> Result<Vec<SignIn>> {
    let own = access.browsers.find(headers).await?.map(|sign_in| sign_in.id);
    let describe = |tenax_gateway::SignIn { id, browser, created_at, expires_at }| SignIn {
        current: own.as_ref() == Some(&id),
        id,
        browser,
        created_at,
        expires_at,
    };
    Ok(access.browsers.list().await?.into_iter().map(describe).collect())
}
