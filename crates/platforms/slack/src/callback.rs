//! The Events API: Slack posts signed deliveries to `/webhooks/slack`.

use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::{DefaultBodyLimit, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Json, Router};
use secrecy::{ExposeSecret, SecretString};
use serde::de::IgnoredAny;
use serde_json::json;
use slack_morphism::signature_verifier::SlackEventSignatureVerifier as Verifier;
use tenax_adapter::{ConnectionError, Inbox, json};
use tokio::sync::Notify;
use tokio::task::spawn_blocking;
use tracing::warn;

use crate::delivery::Delivery;
use crate::intake::Intake;
use crate::{Slack, lookup};

const MAX_BODY_BYTES: usize = 2 << 20;
/// How often history is read, since nothing tells when the way here was blocked, as by a proxy that is
/// down.
const TIME_BETWEEN_SWEEPS: Duration = Duration::from_secs(15 * 60);

pub(crate) struct Endpoint {
    verifier: Verifier,
    store_failed: Notify,
}

type Parts = (Arc<Endpoint>, Arc<Slack>, Arc<dyn Inbox>);

enum Request {
    /// The test that Slack makes when the address is entered on the app's page.
    Challenge(String),
    Delivery(Box<Option<Delivery>>),
}

pub(crate) fn routes(endpoint: Arc<Endpoint>, slack: Arc<Slack>, inbox: Arc<dyn Inbox>) -> Router {
    let route = post(receive).layer(DefaultBodyLimit::max(MAX_BODY_BYTES));
    Router::new().route("/webhooks/slack", route).with_state((endpoint, slack, inbox))
}

impl Endpoint {
    pub fn new(signing_secret: &SecretString) -> Self {
        Self { verifier: Verifier::new(&signing_secret.expose_secret().into()), store_failed: Notify::new() }
    }

    /// Looks for missed messages from time to time. It fails when a delivery could not be stored, so
    /// that the gateway shows that, and has it look again soon.
    pub async fn watch(&self, intake: &Intake<'_>) -> Result<Infallible, ConnectionError> {
        loop {
            lookup::identity(&intake.slack.api).await?;
            intake.inbox.heard();
            intake.positions.lock().fall_behind();
            intake.sweep().await?;
            if tokio::time::timeout(TIME_BETWEEN_SWEEPS, self.store_failed.notified()).await.is_ok() {
                return Err(ConnectionError::Transient("could not store a delivery from Slack".to_owned()));
            }
        }
    }

    fn is_signed(&self, headers: &HeaderMap, body: &str) -> bool {
        let header = |name| headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default();
        let time = header(Verifier::SLACK_SIGNED_TIMESTAMP);
        // The verifier subtracts the time from its own, which a negative one can overflow.
        !time.starts_with('-')
            && self.verifier.verify(header(Verifier::SLACK_SIGNED_HASH_HEADER), body, time).is_ok()
    }
}

async fn receive(
    State((endpoint, slack, inbox)): State<Parts>,
    headers: HeaderMap,
    body: String,
) -> Response {
    if !endpoint.is_signed(&headers, &body) {
        let cure = "the signature is wrong or over 5 minutes old; check SLACK_SIGNING_SECRET and the clock";
        return (StatusCode::UNAUTHORIZED, cure).into_response();
    }
    inbox.heard();
    let delivery = match spawn_blocking(move || read(&body)).await.ok().flatten() {
        Some(Request::Challenge(challenge)) => {
            return Json(json!({ "challenge": challenge })).into_response();
        }
        Some(Request::Delivery(delivery)) => *delivery,
        None => return (StatusCode::BAD_REQUEST, "the body is neither an event nor a form").into_response(),
    };
    let stored =
        async { Ok::<_, ConnectionError>(Intake::open(&slack, &*inbox).await?.take(delivery).await?) };
    match stored.await {
        Ok(Some(answer)) => Json(answer).into_response(),
        Ok(None) => StatusCode::OK.into_response(),
        Err(error) => {
            warn!("turning a delivery from Slack away: {error}");
            if let Some(positions) = slack.positions.get() {
                positions.lock().fall_behind();
            }
            endpoint.store_failed.notify_one();
            StatusCode::SERVICE_UNAVAILABLE.into_response()
        }
    }
}

/// Parses a request's body. An event is JSON, a command is a form, and a press is JSON in a form.
fn read(body: &str) -> Option<Request> {
    let delivery = if serde_json::from_str::<IgnoredAny>(body).is_ok() {
        let body = json::repair(body.as_bytes());
        if json::get::<String>(&body, &["type"]).is_some_and(|kind| kind == "url_verification") {
            return json::get(&body, &["challenge"]).map(Request::Challenge);
        }
        Delivery::from_event(&body)
    } else {
        let form: HashMap<String, String> = serde_urlencoded::from_str(body).ok()?;
        match form.get("payload") {
            Some(payload) => {
                serde_json::from_str::<IgnoredAny>(payload).ok()?;
                Delivery::from_interaction(&json::repair(payload.as_bytes()))
            }
            None if form.contains_key("command") => Delivery::from_command(&json!(form).to_string()),
            // Slack tests a command's certificate this way.
            None if form.contains_key("ssl_check") => None,
            None => return None,
        }
    };
    Some(Request::Delivery(Box::new(delivery)))
}
