//! The adapter in a real gateway, called over loopback.

#![allow(clippy::unwrap_used, reason = "these are tests")]

mod callbacks;
mod config;
mod deliveries;
mod goals;
mod limits;
mod recent;
mod senders;
mod templates;

use std::sync::Arc;

use hmac::{Hmac, KeyInit, Mac};
use reqwest::{Body, RequestBuilder};
use serde_json::{Value, json};
use sha2::Sha256;
use tenax_testkit::{Setup, Stage};
use tenax_webhook::Webhook;

/// The routes' secret. It serves as a Standard Webhooks secret too, where it stands for [`DECODED_SECRET`].
const SECRET: &str = "whsec_b3BlbiBzZXNhbWU=";
const DECODED_SECRET: &str = "open sesame";

/// Returns a route with these keys. Unless they say otherwise, it takes [`SECRET`] as a bearer token.
fn route(keys: Value) -> Value {
    let mut route = json!({ "verify": "bearer", "secret": SECRET });
    route.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
    route
}

fn load(routes: Value) -> Result<Option<Webhook>, String> {
    let config = serde_json::from_value(json!({ "routes": routes })).map_err(|error| error.to_string())?;
    Webhook::from_config(config, &|_| None).map_err(|error| error.to_string())
}

/// Returns an adapter with one route, named `hook`.
fn webhook(keys: Value) -> Webhook {
    load(json!({ "hook": route(keys) })).unwrap().unwrap()
}

fn setup(keys: Value) -> Setup {
    Setup::with(Arc::new(webhook(keys)))
}

async fn start(keys: Value) -> Stage {
    Stage::start(setup(keys)).await
}

async fn request(stage: &Stage, route: &str, headers: &[(&str, &str)]) -> RequestBuilder {
    let url = format!("{}/webhooks/{route}", stage.base_url).parse().unwrap();
    let request = tenax_net::client(&url).await.unwrap().post(url);
    headers.iter().fold(request, |request, (name, value)| request.header(*name, *value))
}

async fn answer(request: RequestBuilder) -> (u16, Value) {
    let response = request.send().await.unwrap();
    (response.status().as_u16(), response.json().await.unwrap())
}

/// Posts to `hook`, with just these headers.
async fn post(stage: &Stage, headers: &[(&str, &str)], body: impl Into<Body>) -> (u16, Value) {
    answer(request(stage, "hook", headers).await.body(body)).await
}

/// Posts to `hook`, with the bearer token.
async fn deliver(stage: &Stage, payload: Value) -> (u16, Value) {
    answer(request(stage, "hook", &[]).await.bearer_auth(SECRET).json(&payload)).await
}

fn mac(key: &str, text: &str) -> Vec<u8> {
    Hmac::<Sha256>::new_from_slice(key.as_bytes())
        .unwrap()
        .chain_update(text)
        .finalize()
        .into_bytes()
        .to_vec()
}

#[track_caller]
fn assert_refused((status, answer): (u16, Value), expected: u16, words: &str) {
    assert!(status == expected && answer["error"].as_str().unwrap().contains(words), "{status}: {answer}");
}
