//! Having Telegram post its updates to Tenax, and taking that back.
//!
//! Telegram repeats an update until it gets a 200, which it gets only after the inbox has accepted
//! it. The webhook stays set while Tenax is down, so that what is written meanwhile waits. A cursor
//! remembers it, which is how polling can tell Tenax's own webhook from another program's.

use std::convert::Infallible;
use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{FromRequest, Request, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Json, Router};
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;
use teloxide_core::payloads::{DeleteWebhook, GetWebhookInfo, SetWebhook};
use tenax_adapter::{ConnectionError, Cursor, Inbox, json};
use tenax_core::text::headline;
use tokio::task::spawn_blocking;
use tokio_util::task::AbortOnDropHandle;
use tracing::{info, warn};
use url::Url;

use crate::api::Api;
use crate::update::{self, Update};
use crate::{Telegram, receiving};

pub(crate) const PATH: &str = "/webhooks/telegram";
const SECRET_HEADER: &str = "x-telegram-bot-api-secret-token";
const CURSOR: &str = "webhook";

#[derive(Clone)]
pub(crate) struct Webhook {
    /// The public address that leads to [`PATH`].
    pub url: Url,
    pub secret: SecretString,
}

/// The part of Telegram's webhook info that is needed.
#[derive(Deserialize)]
pub(crate) struct WebhookInfo {
    pub url: String,
    pending_update_count: u64,
    last_error_date: Option<i64>,
    #[serde(default)]
    last_error_message: String,
}

/// Returns a SHA-256 digest, for what must be recognised or be the same at every start without giving its
/// source away.
pub(crate) fn digest(text: &str) -> String {
    hex::encode(Sha256::digest(text))
}

impl Webhook {
    /// Sets the webhook, and then watches that Telegram gets through, which nothing else would show.
    pub async fn keep(&self, telegram: &Telegram, inbox: &dyn Inbox) -> Result<Infallible, ConnectionError> {
        let (api, me) = (&telegram.api, receiving::me(telegram).await?);
        remember(inbox, digest(self.url.as_str())).await?;
        let request = SetWebhook {
            secret_token: Some(self.secret.expose_secret().to_owned()),
            allowed_updates: Some(update::KINDS.to_vec()),
            // Over several, one chat's messages could overtake each other.
            max_connections: Some(1),
            ..SetWebhook::new(self.url.clone())
        };
        api.call_waiting_out_limits::<IgnoredAny, _>(&request).await?;
        // An error from before now may only mean that Tenax was down.
        let mut earlier: WebhookInfo = api.call_waiting_out_limits(&GetWebhookInfo::new()).await?;
        let _menu = AbortOnDropHandle::new(tokio::spawn(receiving::announce(api, me)));
        loop {
            inbox.heard();
            tokio::time::sleep(telegram.heartbeat).await;
            let report: WebhookInfo = api.call_waiting_out_limits(&GetWebhookInfo::new()).await?;
            self.check(&report, &earlier).map_err(ConnectionError::Transient)?;
            earlier = report;
        }
    }

    fn check(&self, report: &WebhookInfo, earlier: &WebhookInfo) -> Result<(), String> {
        if report.url != self.url.as_str() {
            return Err("another program has changed this bot's webhook; stop it, or give Tenax a bot of \
                        its own"
                .to_owned());
        }
        if report.pending_update_count > 0 && report.last_error_date > earlier.last_error_date {
            return Err(format!(
                "Telegram can't deliver to the webhook ({}); check that platforms.telegram.webhook_url \
                 leads to {PATH} on Tenax's HTTP port, with a valid certificate",
                headline(&report.last_error_message, 200)
            ));
        }
        Ok(())
    }

    pub fn router(self, telegram: Arc<Telegram>, inbox: Arc<dyn Inbox>) -> Router {
        let receiver = Receiver { telegram, inbox, secret: self.secret };
        Router::new().route(PATH, post(receive)).with_state(Arc::new(receiver))
    }
}

/// Removes the webhook if Tenax set it, since it would keep polls from working. What waits is kept.
pub(crate) async fn remove_own(api: &Api, inbox: &dyn Inbox) -> Result<(), ConnectionError> {
    let Some(own) = inbox.cursors().await?.remove(CURSOR) else { return Ok(()) };
    let report: WebhookInfo = api.call_waiting_out_limits(&GetWebhookInfo::new()).await?;
    if digest(&report.url) == own {
        api.call_waiting_out_limits::<IgnoredAny, _>(&DeleteWebhook::new()).await?;
        info!("removed the Telegram webhook, as webhook_url is no longer set");
    }
    remember(inbox, String::new()).await
}

async fn remember(inbox: &dyn Inbox, value: String) -> Result<(), ConnectionError> {
    Ok(inbox.accept(Vec::new(), Some(Cursor { name: CURSOR.to_owned(), value })).await?)
}

struct Receiver {
    telegram: Arc<Telegram>,
    inbox: Arc<dyn Inbox>,
    secret: SecretString,
}

async fn receive(State(receiver): State<Arc<Receiver>>, request: Request) -> Response {
    let given = request.headers().get(SECRET_HEADER).map_or(&[][..], |value| value.as_bytes());
    if !bool::from(given.ct_eq(receiver.secret.expose_secret().as_bytes())) {
        return (StatusCode::UNAUTHORIZED, "X-Telegram-Bot-Api-Secret-Token is missing or wrong")
            .into_response();
    }
    let body = match Bytes::from_request(request, &()).await {
        Ok(body) => body,
        Err(rejection) => return rejection.into_response(),
    };
    let update = spawn_blocking(move || Update::read(&json::repair(&body))).await.ok().flatten();
    // One that can't be read is confirmed too, or it would block those behind it.
    let Some(update) = update else { return StatusCode::OK.into_response() };
    if let Err(cause) = receiver.store(&update).await {
        warn!("Telegram will have to send an update again: {cause}");
        return (StatusCode::SERVICE_UNAVAILABLE, "the update was not stored; see Tenax's log")
            .into_response();
    }
    // Telegram takes the answer as a call, here the one that stops a button's spinner.
    let call = |press| Json(json!({ "method": "answerCallbackQuery", "callback_query_id": press }));
    update.into_press().map_or(StatusCode::OK.into_response(), |press| call(press).into_response())
}

impl Receiver {
    async fn store(&self, update: &Update) -> Result<(), ConnectionError> {
        if let Some(inbound) = update.inbound(receiving::me(&self.telegram).await?) {
            self.inbox.accept(vec![inbound], None).await?;
        }
        self.inbox.heard();
        Ok(())
    }
}
