//! The requests that the fake makes.

use std::time::Duration;

use hmac::{Hmac, KeyInit, Mac};
use reqwest::{Method, RequestBuilder, StatusCode, header};
use serde_json::{Value, json};
use sha2::Sha256;
use tenax_adapter::fake::encode;
use tokio::sync::watch;
use url::Url;

use super::{APP_SECRET, FakeWhatsApp, NUMBER_ID, Shown, State};

const TIME_BETWEEN_TRIES: Duration = Duration::from_millis(50);

/// Returns a webhook's body, with each change in an entry of its own.
pub fn batch(changes: impl IntoIterator<Item = Value>) -> Value {
    let entries: Vec<_> =
        changes.into_iter().map(|change| json!({ "id": "1", "changes": [change] })).collect();
    json!({ "object": "whatsapp_business_account", "entry": entries })
}

/// Returns a change for the bot's number, such as `messages` or `statuses`.
pub fn change(mut news: Value) -> Value {
    news["messaging_product"] = "whatsapp".into();
    news["metadata"] = json!({ "display_phone_number": "15550100000", "phone_number_id": NUMBER_ID });
    json!({ "field": "messages", "value": news })
}

impl State {
    /// Tells what became of one of the bot's messages.
    pub(super) fn report(&mut self, digits: &str, message: &Shown, error_code: Option<u32>) {
        let mut status = json!({
            "id": message.id,
            "status": if error_code.is_some() { "failed" } else { "delivered" },
            "timestamp": self.now().as_second().to_string(),
            "recipient_id": digits,
            "biz_opaque_callback_data": message.callback_data,
        });
        if let Some(code) = error_code {
            status["errors"] = json!([{ "code": code, "title": "Not delivered" }]);
        }
        self.unposted.push_back(batch([change(json!({ "statuses": [status] }))]));
    }
}

impl FakeWhatsApp {
    /// Posts `batch` after those before it.
    pub fn push(&self, batch: Value) {
        self.state.send_modify(|state| {
            state.newest_batch = batch.clone();
            state.unposted.push_back(batch);
        });
    }

    /// Posts the newest batch that is no status once more.
    pub fn redeliver(&self) {
        self.state.send_modify(|state| state.unposted.push_back(state.newest_batch.clone()));
    }

    pub async fn all_acknowledged(&self) {
        assert!(self.comes_true(|state| state.unposted.is_empty()).await, "a webhook never got its 200");
    }

    /// Posts a body once, signed with `secret`.
    pub async fn post(&self, body: &str, secret: &str) -> (StatusCode, String) {
        post(&self.state, body, secret).await.expect("an answer")
    }

    /// Verifies the webhook, as Meta's dashboard does when it is given an address.
    pub async fn verify(&self, token: &str, challenge: &str) -> (StatusCode, String) {
        let query = [("hub.mode", "subscribe"), ("hub.verify_token", token), ("hub.challenge", challenge)];
        let request = request(&self.state, Method::GET).await.expect("an address");
        answer_to(request.query(&query)).await.expect("an answer")
    }
}

pub(super) async fn post_forever(state: watch::Sender<State>) {
    let mut changes = state.subscribe();
    loop {
        let oldest = changes.borrow_and_update().unposted.front().map(encode);
        match oldest {
            None => changes.changed().await.expect("a sender is here"),
            Some(body) => match post(&state, &body, APP_SECRET).await {
                Some((StatusCode::OK, _)) => state.send_modify(|state| drop(state.unposted.pop_front())),
                _ => tokio::time::sleep(TIME_BETWEEN_TRIES).await,
            },
        }
    }
}

async fn post(state: &watch::Sender<State>, body: &str, secret: &str) -> Option<(StatusCode, String)> {
    let body = escaped(body);
    let mac = Hmac::<Sha256>::new_from_slice(secret.as_bytes()).expect("any length will do");
    let signature = format!("sha256={}", hex::encode(mac.chain_update(&body).finalize().into_bytes()));
    let request = request(state, Method::POST).await?.header(header::CONTENT_TYPE, "application/json");
    answer_to(request.header("x-hub-signature-256", signature).body(body)).await
}

/// Escapes all that is not ASCII. Meta writes JSON in ASCII, so a signature fits only the bytes as they
/// came.
fn escaped(json: &str) -> String {
    let written = json.encode_utf16().map(|unit| match u8::try_from(unit) {
        Ok(byte) if byte.is_ascii() => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    });
    written.collect()
}

async fn request(state: &watch::Sender<State>, method: Method) -> Option<RequestBuilder> {
    let base_url = state.borrow().base_url.clone()?;
    let url: Url = format!("{base_url}/webhooks/whatsapp").parse().expect("a URL");
    Some(tenax_net::client(&url).await.ok()?.request(method, url))
}

async fn answer_to(request: RequestBuilder) -> Option<(StatusCode, String)> {
    let answer = request.send().await.ok()?;
    Some((answer.status(), answer.text().await.ok()?))
}
