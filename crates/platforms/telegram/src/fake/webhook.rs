//! The fake as a caller of webhooks: one update at a time, each until it gets a 2xx.

use std::time::Duration;

use jiff::Timestamp;
use serde_json::{Value, json};
use tenax_adapter::fake::encode;
use url::Url;

use super::state::{Refusal, State, bad_request};
use super::{Break, Shared, change};

const RETRY_AFTER: Duration = Duration::from_millis(100);

#[derive(Clone)]
pub(super) struct Hook {
    url: Url,
    secret: Option<String>,
    last_error: Option<(i64, String)>,
}

impl Hook {
    pub fn of_another_program() -> Self {
        let url = "https://elsewhere.invalid/updates".parse().expect("a URL");
        Self { url, secret: None, last_error: None }
    }

    pub fn new(parameters: &Value) -> Result<Self, Refusal> {
        let url = parameters["url"].as_str().and_then(|url| Url::parse(url).ok());
        let url = url
            .filter(|url| url.scheme() == "https")
            .ok_or_else(|| bad_request("bad webhook: An HTTPS URL must be provided for webhook"))?;
        if !matches!(url.port(), None | Some(80 | 88 | 8443)) {
            return Err(bad_request("bad webhook: Webhook can be set up only on ports 80, 88, 443 or 8443"));
        }
        let secret = parameters["secret_token"].as_str();
        let fits = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_');
        if secret.is_some_and(|secret| secret.len() > 256 || !secret.chars().all(fits)) {
            return Err(bad_request("secret token contains unallowed characters"));
        }
        Ok(Self { url, secret: secret.map(str::to_owned), last_error: None })
    }
}

pub(super) fn info(state: &State) -> Value {
    let mut info = json!({
        "url": state.webhook.as_ref().map_or("", |hook| hook.url.as_str()),
        "has_custom_certificate": false,
        "pending_update_count": state.updates.len(),
    });
    if let Some(Hook { last_error: Some((date, message)), .. }) = &state.webhook {
        info["last_error_date"] = json!(date);
        info["last_error_message"] = json!(message);
    }
    info
}

pub(super) async fn deliver_forever(shared: Shared) {
    let due = |state: &State| {
        Some((state.webhook.clone()?, state.webhook_host.clone()?, state.updates.first()?.clone()))
    };
    let mut changes = shared.subscribe();
    while let Some((hook, host, update)) =
        changes.wait_for(|state| due(state).is_some()).await.ok().and_then(|state| due(&state))
    {
        let outcome = match change(&shared, |state| state.next_break.take()) {
            None => post(&hook, &host, &update).await,
            Some(Break::Closed) => post(&hook, &host, &update).await.and(Err("Connection reset".into())),
            Some(Break::Silent) => Err("Connection timed out".into()),
        };
        let failed = outcome.is_err();
        change(&shared, |state| record(state, outcome));
        if failed {
            tokio::time::sleep(RETRY_AFTER).await;
        }
    }
}

fn record(state: &mut State, outcome: Result<Value, String>) {
    match (outcome, &mut state.webhook) {
        (Ok(answer), Some(_)) => {
            state.updates.remove(0);
            if let Some(method) = answer["method"].as_str().map(str::to_lowercase) {
                state.note_call(&method, &answer);
                drop(state.answer(&method, &answer));
            }
        }
        (Err(message), Some(hook)) => hook.last_error = Some((Timestamp::now().as_second(), message)),
        (_, None) => {}
    }
}

/// Returns the answer's JSON, or null.
async fn post(hook: &Hook, host: &Url, update: &Value) -> Result<Value, String> {
    let mut url = host.clone();
    url.set_path(hook.url.path());
    let mut request = tenax_net::client(&url).await.map_err(tenax_net::root_cause)?.post(url);
    request = request.header("content-type", "application/json").body(encode(update));
    if let Some(secret) = &hook.secret {
        request = request.header("X-Telegram-Bot-Api-Secret-Token", secret);
    }
    let response = request.send().await.map_err(tenax_net::root_cause)?;
    match response.status() {
        status if status.is_success() => Ok(response.json().await.unwrap_or_default()),
        status => Err(format!("Wrong response from the webhook: {status}")),
    }
}
