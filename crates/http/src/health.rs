//! `/healthz` and `/readyz`. Anyone may ask, so they give states and never causes.

use std::collections::BTreeMap;

use axum::extract::State;
use axum::http::StatusCode;
use axum::routing::get;
use axum::{Json, Router};
use jiff::Timestamp;
use serde::Serialize;
use tenax_gateway::{Connection, Gateway, Health};

use crate::error::ApiError;

#[derive(Serialize)]
pub(crate) struct Readiness {
    ready: bool,
    /// `active` or `standby`.
    role: &'static str,
    /// `writable` or `unwritable`. A standby does not know.
    #[serde(skip_serializing_if = "Option::is_none")]
    database: Option<&'static str>,
    platforms: BTreeMap<&'static str, PlatformState>,
}

#[derive(Serialize)]
struct PlatformState {
    state: &'static str,
    last_heard: Option<Timestamp>,
}

pub(crate) async fn alive() -> &'static str {
    "ok\n"
}

pub(crate) async fn ready(State(gateway): State<Gateway>) -> (StatusCode, Json<Readiness>) {
    let health = gateway.health();
    let is_writable = gateway.fault().is_none();
    let ready = is_writable && health.iter().all(|platform| platform.connection == Connection::Connected);
    let platforms = health.into_iter().map(|Health { platform, connection, last_heard, .. }| {
        (platform, PlatformState { state: connection.name(), last_heard })
    });
    let status = if ready { StatusCode::OK } else { StatusCode::SERVICE_UNAVAILABLE };
    let database = Some(if is_writable { "writable" } else { "unwritable" });
    (status, Json(Readiness { ready, role: "active", database, platforms: platforms.collect() }))
}

/// Answers a load balancer, which must not take the daemon away because one platform is down.
pub(crate) async fn active() -> &'static str {
    "active\n"
}

/// Returns all that a daemon serves while it waits for the database.
pub fn standby_routes() -> Router {
    let unavailable = StatusCode::SERVICE_UNAVAILABLE;
    let readiness =
        || Json(Readiness { ready: false, role: "standby", database: None, platforms: BTreeMap::new() });
    let refusal = "This Tenax is standing by. Ask the active one, whose /readyz/active answers 200.";
    Router::new()
        .route("/healthz", get(alive))
        .route("/readyz", get(move || async move { (unavailable, readiness()) }))
        .fallback(move || async move { ApiError::new(unavailable, refusal) })
}
