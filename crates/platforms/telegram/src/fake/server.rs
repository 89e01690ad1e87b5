//! The fake's HTTP side: the token, faults and long polls.

use std::io;
use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::extract::{DefaultBodyLimit, State};
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use serde_json::{Value, json};
use tenax_adapter::fake::respond;

use super::state::Refusal;
use super::{Break, Fault, Shared, TOKEN, change, files};

pub(super) fn routes(state: Shared) -> Router {
    Router::new()
        .route("/file/{bot}/documents/{id}", get(files::download))
        .fallback(handle)
        .layer(DefaultBodyLimit::max(50 << 20))
        .with_state(state)
}

async fn handle(State(shared): State<Shared>, uri: Uri, headers: HeaderMap, body: Bytes) -> Response {
    let (parameters, document) = files::read_call(&headers, &body);
    let mut segments = uri.path().rsplit('/');
    let method = segments.next().unwrap_or_default().to_lowercase();
    if segments.next().and_then(|segment| segment.strip_prefix("bot")) != Some(TOKEN) {
        return Refusal::new(401, "Unauthorized").into_response();
    }
    let fault = change(&shared, |state| {
        state.note_call(&method, &parameters);
        state.faults.get_mut(&method)?.pop_front()
    });
    let call = async {
        match method.as_str() {
            "getupdates" => poll(&shared, &parameters).await,
            "sendphoto" => change(&shared, |state| state.send_photo(&parameters, document)),
            "sendanimation" | "senddocument" => {
                change(&shared, |state| state.send_document(&parameters, document))
            }
            _ => change(&shared, |state| state.answer(&method, &parameters)),
        }
    };
    match fault {
        None => {
            let outcome = call.await;
            let was_held = method == "getupdates" && parameters["timeout"].as_u64() > Some(0);
            match was_held.then(|| change(&shared, |state| state.next_break.take())).flatten() {
                None => {
                    outcome.map(|result| respond(json!({ "ok": true, "result": result }))).into_response()
                }
                Some(Break::Closed) => broken_off(),
                Some(Break::Silent) => std::future::pending().await,
            }
        }
        Some(Fault::RateLimit { seconds }) => {
            let refusal = Refusal::new(429, &format!("Too Many Requests: retry after {seconds}"));
            let refusal = Refusal { parameters: Some(json!({ "retry_after": seconds })), ..refusal };
            ([("retry-after", seconds.to_string())], refusal).into_response()
        }
        Some(Fault::Refuse { code, description }) => Refusal::new(code, &description).into_response(),
        Some(Fault::ErrorPage(code)) => {
            (status(code), Html(format!("<p>No answer for {uri}"))).into_response()
        }
        Some(Fault::Disconnect) => {
            drop(call.await);
            broken_off()
        }
        Some(Fault::Hang) => std::future::pending().await,
    }
}

fn broken_off() -> Response {
    let broken = Err::<String, _>(io::Error::from(io::ErrorKind::ConnectionReset));
    Body::from_stream(futures::stream::iter([broken])).into_response()
}

async fn poll(shared: &Shared, parameters: &Value) -> Result<Value, Refusal> {
    let offset = parameters["offset"].as_i64();
    let this_poll = change(shared, |state| {
        if state.webhook.is_none() {
            state.updates.retain(|update| update["update_id"].as_i64() >= offset);
        }
        state.polls += 1;
        state.polls
    });
    let hold = Duration::from_secs(parameters["timeout"].as_u64().unwrap_or(0));
    let mut changes = shared.subscribe();
    let news = changes
        .wait_for(|state| !state.updates.is_empty() || state.webhook.is_some() || state.polls > this_poll);
    drop(tokio::time::timeout(hold, news).await);

    let state = shared.borrow();
    let conflict = if state.webhook.is_some() {
        "can't use getUpdates method while webhook is active; use deleteWebhook to delete the webhook first"
    } else if state.polls > this_poll {
        "terminated by other getUpdates request; make sure that only one bot instance is running"
    } else {
        let limit = parameters["limit"].as_u64().unwrap_or(100).clamp(1, 100);
        return Ok(state.updates.iter().take(limit as usize).cloned().collect());
    };
    Err(Refusal::new(409, &format!("Conflict: {conflict}")))
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let mut body = json!({ "ok": false, "error_code": self.code, "description": self.description });
        if let Some(parameters) = self.parameters {
            body["parameters"] = parameters;
        }
        (status(self.code), Json(body)).into_response()
    }
}

fn status(code: u16) -> StatusCode {
    StatusCode::from_u16(code).expect("a fault names an HTTP status")
}
