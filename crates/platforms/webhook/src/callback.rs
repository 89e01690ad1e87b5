//! Sending a route's results to its URL, signed as Standard Webhooks describes.

use std::time::Duration;

use jiff::Timestamp;
use reqwest::Response;
use reqwest::header::CONTENT_TYPE;
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde_json::json;
use tenax_adapter::{Peer, SendError, Sent, TransportError, retry_after};
use tenax_core::ids::ChatKey;
use tenax_core::outbound::{Kind, Piece};
use url::Url;

use crate::PLATFORM;
use crate::signing::Key;

const TIMEOUT: Duration = Duration::from_secs(20);
/// The longest that a rate limit may hold up a route's results.
const LONGEST_WAIT: Duration = Duration::from_secs(3600);

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct CallbackConfig {
    /// The receiver's address. It is secret, since many services put a token in the path.
    url: SecretString,
    secret: SecretString,
}

pub(crate) struct Callback {
    url: Url,
    key: Key,
}

impl Callback {
    pub fn new(config: &CallbackConfig) -> Result<Self, String> {
        let url = Url::parse(config.url.expose_secret())
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"))
            .ok_or("`callback.url` is not a web address; write it like https://example.com/results")?;
        Ok(Self { url, key: Key::standard("callback.secret", config.secret.expose_secret().trim())? })
    }

    pub async fn send(&self, route: &str, chat: &str, piece: &Piece) -> Result<Sent, SendError> {
        let kind = if piece.kind == Kind::Reply { "reply" } else { "notice" };
        let chat = ChatKey::new(PLATFORM, chat);
        let body = json!({ "type": kind, "route": route, "chat": chat, "text": piece.text }).to_string();
        let sent = Sent { id: format!("msg_{}", piece.id), at: Timestamp::now() };
        let setting = format!("platforms.webhook.routes.{route}.callback");
        match self.post(&sent, body).await {
            Ok(response) => outcome(&response, &setting).map(|()| sent),
            Err(error) => Err(TransportError::from(error)
                .to_send_error(Peer { name: &setting, cure: "check its url and the network" })),
        }
    }

    async fn post(&self, Sent { id, at }: &Sent, body: String) -> reqwest::Result<Response> {
        let timestamp = at.as_second().to_string();
        (tenax_net::client(&self.url).await?)
            .post(self.url.clone())
            .timeout(TIMEOUT)
            .header(CONTENT_TYPE, "application/json")
            .header("webhook-id", id)
            .header("webhook-timestamp", &timestamp)
            .header("webhook-signature", self.key.sign_standard(id, &timestamp, body.as_bytes()))
            .body(body)
            .send()
            .await
    }
}

fn outcome(response: &Response, setting: &str) -> Result<(), SendError> {
    let status = response.status();
    let answered = |cure: &str| format!("{setting} answered {status}{cure}");
    Err(match status.as_u16() {
        200..300 => return Ok(()),
        429 => {
            SendError::RateLimited { wait: retry_after(response).min(LONGEST_WAIT), whole_platform: false }
        }
        410 => SendError::Unreachable(answered(", so it wants no more")),
        300..=399 => {
            SendError::Transient(answered("; no redirect is followed, so set its url to the final one"))
        }
        401 | 403 => SendError::Transient(answered("; give the receiver the same secret")),
        404 | 405 => SendError::Transient(answered("; check its url")),
        408 | 409 | 425 | 500.. => SendError::Transient(answered("")),
        _ => SendError::Permanent(answered("; see the receiver's log")),
    })
}
