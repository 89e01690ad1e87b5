//! Signing a browser in and out, and the page that lists the sign-ins.

use std::sync::Arc;

use askama::Template;
use axum::Json;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use serde::{Deserialize, Serialize};

use super::figures::When;
use super::page::{Rendered, render};
use crate::api;
use crate::auth::{Access, describe_browser, is_navigation};
use crate::error::{ApiError, Result};
use crate::extract::Body;

#[derive(Template)]
#[template(path = "sign_in.html")]
struct SignInPage;

/// The frame of every page, with nothing in it. Its script fetches the page itself.
#[derive(Template)]
#[template(path = "shell.html")]
struct Shell;

#[derive(Template)]
#[template(path = "sign_ins.html")]
struct ListPage {
    sign_ins: Vec<api::SignIn>,
}

#[derive(Deserialize)]
pub(super) struct Redemption {
    code: String,
}

#[derive(Serialize)]
pub(super) struct Grant {
    secret: String,
}

/// Lets only the owner see a page.
pub(super) async fn require(
    State(access): State<Arc<Access>>,
    request: Request,
    next: Next,
) -> Result<Response> {
    match turn_away(&access, request.headers()).await? {
        Some(refusal) => Ok(refusal),
        None => Ok(next.run(request).await),
    }
}

/// Returns what anybody but the owner gets. A browser that navigates can't send its secret, so it gets the
/// [`Shell`], which is the same for everyone and at every address.
pub(super) async fn turn_away(access: &Access, headers: &HeaderMap) -> Result<Option<Response>> {
    if access.has_token(headers) || access.browsers.find(headers).await?.is_some() {
        return Ok(None);
    }
    Ok(Some(match is_navigation(headers) {
        true => render(Shell).into_response(),
        false => (StatusCode::UNAUTHORIZED, render(SignInPage)).into_response(),
    }))
}

pub(super) async fn show() -> Rendered {
    render(SignInPage)
}

pub(super) async fn list(State(access): State<Arc<Access>>, headers: HeaderMap) -> Rendered {
    render(ListPage { sign_ins: api::sign_ins(&access, &headers).await? })
}

/// Trades a link's code for a secret. A sign-in that the browser already had is ended.
pub(super) async fn redeem(
    State(access): State<Arc<Access>>,
    headers: HeaderMap,
    Body(Redemption { code }): Body<Redemption>,
) -> Result<Json<Grant>> {
    let refusal = "This link has been used or has expired. Run `tenax dashboard` for a new one.";
    let secret = access.browsers.redeem(&code, describe_browser(&headers)).await?;
    let secret = secret.ok_or_else(|| ApiError::new(StatusCode::FORBIDDEN, refusal))?;
    access.browsers.end_own(&headers).await?;
    Ok(Json(Grant { secret }))
}

pub(super) async fn sign_out(State(access): State<Arc<Access>>, headers: HeaderMap) -> Result<StatusCode> {
    access.browsers.end_own(&headers).await?;
    Ok(StatusCode::NO_CONTENT)
}
