//! `/webhooks/whatsapp`, which Meta verifies once and then posts batches to.

use std::collections::HashMap;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Once};

use axum::Router;
use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, Query, State};
use axum::http::{HeaderMap, StatusCode};
use axum::routing::get;
use hmac::{Hmac, KeyInit, Mac};
use secrecy::{ExposeSecret, SecretString};
use sha2::Sha256;
use subtle::ConstantTimeEq;
use tenax_adapter::Inbox;
use tokio::task::spawn_blocking;

use crate::WhatsApp;
use crate::intake::Incoming;

/// The size of the largest body. Meta's batches reach 3 MB.
const MAX_BODY_BYTES: usize = 4 << 20;
const BAD_VERIFY_TOKEN: &str =
    "the verify token is wrong; give Meta's dashboard the same one as in WHATSAPP_CLOUD_VERIFY_TOKEN";
const BAD_SIGNATURE: &str =
    "the signature is wrong; check that WHATSAPP_CLOUD_APP_SECRET is the App secret of the app that calls";
const LOCKED_OUT: &str = "the access token was refused; mend WHATSAPP_CLOUD_ACCESS_TOKEN and reload Tenax";

const NOT_STORED: Refusal = (StatusCode::SERVICE_UNAVAILABLE, "it could not be stored; try again");

type Shared = State<(Arc<WhatsApp>, Arc<dyn Inbox>)>;
type Refusal = (StatusCode, &'static str);

pub(crate) struct Endpoint {
    app_secret: SecretString,
    verify_token: SecretString,
    /// A guard that lets the warning be logged only once, since anybody can send a bad request.
    warned_of_signature: Once,
    warned_of_token: Once,
}

impl Endpoint {
    pub fn new(app_secret: SecretString, verify_token: SecretString) -> Self {
        Self { app_secret, verify_token, warned_of_signature: Once::new(), warned_of_token: Once::new() }
    }
}

pub(crate) fn routes(whatsapp: Arc<WhatsApp>, inbox: Arc<dyn Inbox>) -> Router {
    let route = get(verify_webhook).post(receive).layer(DefaultBodyLimit::max(MAX_BODY_BYTES));
    Router::new().route("/webhooks/whatsapp", route).with_state((whatsapp, inbox))
}

async fn verify_webhook(
    State((whatsapp, _)): Shared,
    Query(query): Query<HashMap<String, String>>,
) -> Result<String, Refusal> {
    let Endpoint { verify_token, warned_of_token, .. } = &whatsapp.endpoint;
    let [mode, token, challenge] = ["hub.mode", "hub.verify_token", "hub.challenge"]
        .map(|name| query.get(name).map_or("", String::as_str));
    if mode != "subscribe" {
        return Err((
            StatusCode::BAD_REQUEST,
            "this is Tenax's address for WhatsApp; enter it in Meta's dashboard",
        ));
    }
    if !bool::from(token.as_bytes().ct_eq(verify_token.expose_secret().as_bytes())) {
        return Err(refuse(warned_of_token, StatusCode::FORBIDDEN, BAD_VERIFY_TOKEN));
    }
    tracing::info!("Meta has verified /webhooks/whatsapp");
    Ok(challenge.to_owned())
}

async fn receive(State((whatsapp, inbox)): Shared, headers: HeaderMap, body: Bytes) -> Result<(), Refusal> {
    let reader = whatsapp.clone();
    // Hashing and parsing 4 MB would stall every chat that shares the thread.
    let reading = spawn_blocking(move || {
        let Endpoint { app_secret, warned_of_signature, .. } = &reader.endpoint;
        let signature =
            headers.get("x-hub-signature-256").and_then(|it| it.to_str().ok()).unwrap_or_default();
        if !is_signed(&body, signature, app_secret.expose_secret()) {
            return Err(refuse(warned_of_signature, StatusCode::UNAUTHORIZED, BAD_SIGNATURE));
        }
        Ok(Incoming::read(&body, &reader.number_id))
    });
    let incoming = reading.await.unwrap_or(Err(NOT_STORED))?;
    // Meta keeps the batch for a week, and no model is paid for a reply that could not be sent.
    if whatsapp.is_locked_out.load(Ordering::Relaxed) {
        return Err((StatusCode::SERVICE_UNAVAILABLE, LOCKED_OUT));
    }
    whatsapp.store_batch(incoming, &*inbox).await.map_err(|error| {
        tracing::warn!("turning a WhatsApp batch away: {error}");
        NOT_STORED
    })
}

fn refuse(warned: &Once, status: StatusCode, reason: &'static str) -> Refusal {
    warned.call_once(|| tracing::warn!("a request to /webhooks/whatsapp was refused: {reason}"));
    (status, reason)
}

fn is_signed(body: &[u8], signature: &str, secret: &str) -> bool {
    let digest = signature.strip_prefix("sha256=").and_then(|digits| hex::decode(digits).ok());
    let mac = Hmac::<Sha256>::new_from_slice(secret.as_bytes()).ok();
    digest.zip(mac).is_some_and(|(digest, mac)| mac.chain_update(body).verify_slice(&digest).is_ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Meta publishes no vector. This is the second HMAC-SHA-256 case of RFC 4231.
    #[test]
    fn the_published_vector_passes_and_nothing_near_it() {
        let body = b"what do ya want for nothing?";
        let signature = "sha256=5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843";
        assert!(is_signed(body, signature, "Jefe"));

        assert!(!is_signed(body, signature, "jefe"));
        assert!(!is_signed(&body[1..], signature, "Jefe"));
        for part in [&signature[7..], &signature[..39], "sha256=", ""] {
            assert!(!is_signed(body, part, "Jefe"), "{part}");
        }
    }
}
