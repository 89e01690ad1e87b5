//! The daemon's endpoints.

use std::collections::HashMap;
use std::convert::Infallible;
use std::time::Duration;

use axum::body::Body;
use axum::extract::{DefaultBodyLimit, Query, Request, State};
use axum::http::StatusCode;
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use futures::stream;
use serde_json::{Value, json};

use super::{BOT, Break, Shared, change, rpc};

const KEEP_ALIVE: Duration = Duration::from_millis(200);

pub(super) fn routes(shared: Shared) -> Router {
    Router::new()
        .route("/api/v1/rpc", post(call))
        .route("/api/v1/events", get(events))
        .layer(DefaultBodyLimit::disable())
        .layer(from_fn_with_state(shared.clone(), check_host))
        .with_state(shared)
}

async fn check_host(State(shared): State<Shared>, request: Request, next: Next) -> Response {
    let expected = shared.borrow().host.clone();
    if expected.is_some_and(|host| request.headers()["host"] != host) {
        return StatusCode::MISDIRECTED_REQUEST.into_response();
    }
    next.run(request).await
}

/// Answers a JSON-RPC call. Like the daemon, `Json` answers 415 to any other content type.
async fn call(State(shared): State<Shared>, Json(call): Json<Value>) -> Response {
    let (member, value) = match change(&shared, |state| rpc::answer(state, &call)) {
        Ok(result) => ("result", result),
        Err(error) => ("error", error),
    };
    if call["id"].is_null() {
        return StatusCode::CREATED.into_response();
    }
    Json(json!({ "jsonrpc": "2.0", member: value, "id": call["id"] })).into_response()
}

async fn events(State(shared): State<Shared>, Query(query): Query<HashMap<String, String>>) -> Response {
    if query.get("account").is_some_and(|account| *account != BOT.number()) {
        return StatusCode::BAD_REQUEST.into_response();
    }
    let number = change(&shared, |state| {
        (state.streams, state.cut) = (state.streams + 1, None);
        state.streams
    });
    let chunks = stream::unfold(shared, move |shared| async move {
        Some((Ok::<_, Infallible>(next_chunk(&shared, number).await?), shared))
    });
    ([("content-type", "text/event-stream")], Body::from_stream(chunks)).into_response()
}

async fn next_chunk(shared: &Shared, stream: u32) -> Option<String> {
    let mut changes = shared.subscribe();
    let news = changes.wait_for(|state| state.cut.is_some() || !state.waiting.is_empty());
    drop(tokio::time::timeout(KEEP_ALIVE, news).await);
    let next = change(shared, |state| match state.cut {
        _ if state.streams != stream => Err(Break::Closed),
        Some(cut) => Err(cut),
        None => Ok(state.waiting.pop_front()),
    });
    match next {
        Ok(Some(data)) => Some(format!("event:receive\ndata:{data}\n\n")),
        Ok(None) => Some(":\n".to_owned()),
        Err(Break::Closed) => None,
        Err(Break::Silent) => std::future::pending().await,
    }
}
