//! The server's webhook, taken as a hint that a poll would find something. Its body is never read.

use std::sync::Arc;

use axum::Router;
use axum::extract::{RawQuery, State};
use axum::http::StatusCode;
use axum::routing::post;
use reqwest::Method;
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;
use subtle::ConstantTimeEq;
use tenax_adapter::TransportError::BadResponse;
use tokio::sync::Notify;
use tracing::warn;
use url::Url;

use crate::api::Api;
use crate::failure::Failure;

pub(crate) const PATH: &str = "/webhooks/imessage";

pub(crate) struct Hints {
    /// The address that leads to [`PATH`] from the Mac.
    url: Url,
    /// The secret in the webhook's address, since the server signs nothing. It is new at each start.
    token: SecretString,
    arrived: Notify,
}

#[derive(Deserialize)]
struct Webhook {
    id: u64,
    url: String,
}

impl Hints {
    pub fn new(mut url: Url) -> Self {
        if url.path() == "/" {
            url.set_path(PATH);
        }
        url.set_fragment(None);
        Self { url, token: format!("{:032x}", rand::random::<u128>()).into(), arrived: Notify::new() }
    }

    /// Registers the webhook, and returns whether the server took it. Polling works without it.
    pub async fn register(&self, api: &Api) -> Result<bool, Failure> {
        match self.replace_earlier(api).await {
            Err(failure @ (Failure::Refused { .. } | Failure::Transport(BadResponse(_)))) => {
                let cause = failure.to_string().replace(self.token.expose_secret(), "<token>");
                warn!("the iMessage webhook was not registered, so Tenax only polls: {cause}");
                Ok(false)
            }
            outcome => outcome.map(|()| true),
        }
    }

    async fn replace_earlier(&self, api: &Api) -> Result<(), Failure> {
        let stem = format!("{}?token=", self.url);
        let registered: Vec<Webhook> = api.get(&["webhook"]).await?;
        for earlier in registered.into_iter().filter(|webhook| webhook.url.starts_with(&stem)) {
            let id = earlier.id.to_string();
            api.call::<IgnoredAny>(Method::DELETE, &["webhook", &id], None, api.timeout).await?;
        }
        let webhook = json!({ "url": stem + self.token.expose_secret(), "events": ["new-message"] });
        api.post::<IgnoredAny>(&["webhook"], &webhook).await.map(drop)
    }

    /// Returns at once if one has come since the last call.
    pub async fn next(&self) {
        self.arrived.notified().await;
    }

    pub fn routes(self: Arc<Self>) -> Router {
        Router::new().route(PATH, post(receive)).with_state(self)
    }
}

async fn receive(State(hints): State<Arc<Hints>>, RawQuery(query): RawQuery) -> (StatusCode, &'static str) {
    let given = query.as_deref().and_then(|query| query.strip_prefix("token=")).unwrap_or_default();
    if !bool::from(given.as_bytes().ct_eq(hints.token.expose_secret().as_bytes())) {
        return (
            StatusCode::UNAUTHORIZED,
            "the token is missing or old; Tenax registers this webhook itself",
        );
    }
    hints.arrived.notify_one();
    (StatusCode::OK, "")
}
