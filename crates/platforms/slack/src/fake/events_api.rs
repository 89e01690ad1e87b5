//! The fake's side of the Events API: signed requests, one at a time.

use hmac::{Hmac, KeyInit, Mac};
use jiff::Timestamp;
use serde_json::Value;
use sha2::Sha256;
use tenax_adapter::fake::encode;
use url::Url;

use super::state::{Delivery, Kind};
use super::{SIGNING_SECRET, Shared, change, once};

/// Returns the `X-Slack-Signature` of a body that is sent at the Unix time `second`.
pub fn signature(second: i64, body: &str) -> String {
    let mac = Hmac::<Sha256>::new_from_slice(SIGNING_SECRET.as_bytes()).expect("any length will do");
    format!("v0={}", hex::encode(mac.chain_update(format!("v0:{second}:{body}")).finalize().into_bytes()))
}

pub(super) async fn deliver(shared: Shared) {
    loop {
        let (url, index) = once(&shared, |state| {
            Some((state.request_url.clone()?, state.deliveries.iter().position(Delivery::is_due)?))
        })
        .await;
        let (is_lost, retry, body) = change(&shared, |state| {
            let delivery = &mut state.deliveries[index];
            delivery.attempts += 1;
            (std::mem::take(&mut state.loses_request), delivery.attempts - 1, body(delivery))
        });
        if !is_lost {
            let answer = post(url, retry, body).await.ok();
            change(&shared, |state| state.deliveries[index].answer = answer);
        }
    }
}

/// Returns a delivery's content type and body.
fn body(delivery: &Delivery) -> (&'static str, String) {
    let form = match delivery.kind {
        Kind::Event => return ("application/json", encode(&delivery.payload)),
        Kind::Command => serde_urlencoded::to_string(&delivery.payload),
        Kind::Press => serde_urlencoded::to_string([("payload", delivery.payload.to_string())]),
    };
    ("application/x-www-form-urlencoded", form.expect("only texts"))
}

async fn post(url: Url, retry: usize, (content_type, body): (&str, String)) -> reqwest::Result<Value> {
    let now = Timestamp::now().as_second();
    let mut request = tenax_net::client(&url)
        .await?
        .post(url)
        .header("content-type", content_type)
        .header("x-slack-request-timestamp", now)
        .header("x-slack-signature", signature(now, &body));
    if retry > 0 {
        request = request.header("x-slack-retry-num", retry);
    }
    let answer = request.body(body).send().await?.error_for_status()?.bytes().await?;
    Ok(serde_json::from_slice(&answer).unwrap_or_default())
}
