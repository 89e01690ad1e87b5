//! The dashboard. Each page is rendered here from the store's records, and only reads. A browser first
//! gets an empty shell. The scripts in `assets/` then fetch the page with the browser's secret, fetch it
//! again when an event says that it has changed, and write through `/api`.
//!
//! What costs too much to render at every event, such as a diff, is a fragment. The page has only its
//! address and a version, and a script fetches it when it is in view and that version has changed.
//!
//! | Pages | Fragments | What they are made of |
//! |---|---|---|
//! | `goals`, `goal`, `new_goal`, `sessions`, `chat`, `schedules`, `usage`, `people`, `platforms`, `sign_in` | `changes`, and a child's steps | `card`, `line`, `bar`, `timeline`, `call`, `composer`, `patch`, `highlight`, `markdown`, `chart`, `figures` |

mod assets;
mod bar;
mod call;
mod card;
mod changes;
mod chart;
mod chat;
mod composer;
mod figures;
mod goal;
mod goals;
mod highlight;
mod line;
mod markdown;
mod new_goal;
mod page;
mod patch;
mod people;
mod platforms;
mod schedules;
mod sessions;
mod sign_in;
mod timeline;
mod usage;

use std::sync::Arc;

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::http::header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS};
use axum::http::{HeaderMap, HeaderName};
use axum::middleware::{from_fn_with_state, map_response};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use tenax_gateway::Gateway;

use crate::auth::Access;
use crate::bounds;
use crate::error::ApiError;

/// A sign-in carries only its code.
const MAX_SIGN_IN_BYTES: usize = 1 << 10;
/// The content security policy. Markup that got into a page could still run nothing and fetch nothing from elsewhere.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
                      base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

pub(crate) fn routes(gateway: &Gateway, access: Arc<Access>) -> Router {
    let pages = Router::new()
        .route("/", get(goals::overview))
        .route("/goals/new", get(new_goal::show))
        .route("/goals/{id}", get(goals::goal_or_group))
        .route("/goals/{id}/changes", get(changes::list))
        .route("/goals/{id}/patch", get(changes::patch))
        .route("/goals/{id}/warnings", get(changes::warnings))
        .route("/sessions", get(sessions::list))
        .route("/sessions/{id}", get(sessions::show))
        .route("/sessions/{id}/steps", get(sessions::steps))
        .route("/chat", get(async || Redirect::to("/chat/dashboard")))
        .route("/chat/{name}", get(chat::show))
        .route("/schedules", get(schedules::show))
        .route("/usage", get(usage::show))
        .route("/people", get(people::show))
        .route("/platforms", get(platforms::show))
        .route("/sign-ins", get(sign_in::list).with_state(access.clone()))
        .route_layer(from_fn_with_state(access.clone(), sign_in::require))
        .route_layer(map_response(page::explain_failure))
        .with_state(gateway.clone());
    let sign_in = Router::new()
        .route("/sign-in", get(sign_in::show).post(sign_in::redeem))
        .layer(DefaultBodyLimit::max(MAX_SIGN_IN_BYTES))
        .with_state(access.clone());
    Router::new()
        .route("/sign-out", post(sign_in::sign_out))
        .route("/assets/{name}", get(assets::serve))
        .with_state(access)
        .merge(bounds::for_strangers(sign_in))
        .merge(pages)
        .route_layer(map_response(harden))
}

/// Answers a browser at an address that is no page.
pub(crate) async fn no_such_page(access: &Access, headers: HeaderMap) -> Response {
    let missing = || ApiError::not_found("There is no page at this address.").into_response();
    let response = sign_in::turn_away(access, &headers).await.map(|refusal| refusal.unwrap_or_else(missing));
    harden(page::explain_failure(response.into_response()).await).await
}

async fn harden(response: Response) -> Response {
    let headers = [
        (CONTENT_SECURITY_POLICY, POLICY),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (REFERRER_POLICY, "same-origin"),
        (CACHE_CONTROL, "no-store"),
        // A page that opens the dashboard keeps no handle with which to steer its window.
        (HeaderName::from_static("cross-origin-opener-policy"), "same-origin"),
    ];
    (headers, response).into_response()
}
