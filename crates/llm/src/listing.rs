//! Asking a server which models it has, and how much each can read.

use std::time::Duration;

use reqwest::Method;
use serde::Deserialize;
use serde_json::Value;

use crate::config::ApiMode;
use crate::endpoint::Endpoint;
use crate::provider::Provider;
use crate::{catalogue, ollama};

const MODELS: &str = "/models";
/// The time limit for learning a window, which a reply waits for.
const WINDOW_TIMEOUT: Duration = Duration::from_secs(2);
const NAMES_TIMEOUT: Duration = Duration::from_secs(20);

/// A server's answer. Ollama has `models`, most others have `data`, and llama.cpp has both.
#[derive(Deserialize)]
struct Listing {
    data: Option<Vec<Entry>>,
    models: Option<Vec<Entry>>,
    has_more: Option<bool>,
}

/// One model. Each kind of server has its own name for the window, and Groq uses two at once.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Entry {
    id: Value,
    model: Value,
    slug: Value,
    visibility: Value,
    context_length: Value,
    context_window: Value,
    max_context_length: Value,
    max_input_tokens: Value,
    max_model_len: Value,
    meta: Value,
}

/// Asks the server for the model's context window, if it is of a kind that tells.
pub(crate) async fn window(endpoint: &Endpoint) -> Option<u64> {
    let path = match endpoint.provider {
        // Ollama's window is a setting of its server, which shows only once a model is loaded.
        Provider::Ollama => "/../api/ps",
        Provider::OpenRouter | Provider::Anthropic | Provider::Custom => MODELS,
        Provider::OpenAi | Provider::ChatGpt | Provider::Gemini => return None,
    };
    let entries = fetch(endpoint, path, WINDOW_TIMEOUT).await?.entries();
    let named = entries.iter().find(|entry| entry.names().contains(&endpoint.model.as_str()));
    match (named, entries.as_slice()) {
        (Some(entry), _) => entry.window(),
        // llama.cpp serves its one model under any name.
        (None, [only]) if only.meta["n_ctx"].is_u64() => only.window(),
        (None, _) => None,
    }
}

/// Returns the sorted names of all the server's models, or `None` unless it lists them all.
pub(crate) async fn names(endpoint: &Endpoint) -> Option<Vec<String>> {
    let listing = fetch(endpoint, MODELS, NAMES_TIMEOUT).await.filter(|it| it.has_more != Some(true))?;
    let mut names: Vec<_> = listing.entries().iter().flat_map(Entry::names).map(str::to_owned).collect();
    names.sort();
    names.dedup();
    (!names.is_empty()).then_some(names)
}

async fn fetch(endpoint: &Endpoint, path: &str, timeout: Duration) -> Option<Listing> {
    let mut request = endpoint.request(Method::GET, path).await.ok()?;
    if endpoint.api_mode == ApiMode::Messages {
        // Anthropic lists only 20 models unless it is asked for more.
        request = request.query(&[("limit", "1000")]);
    }
    ollama::fetch(request.timeout(timeout)).await
}

impl Listing {
    fn entries(self) -> Vec<Entry> {
        self.data.or(self.models).unwrap_or_default()
    }
}

impl Entry {
    /// Returns the listed name, and the same without Gemini's prefix, Ollama's default tag or a date.
    fn names(&self) -> Vec<&str> {
        // A ChatGPT plan names its models by `slug`, and marks those that are meant to be offered.
        let slug = self.slug.as_str().filter(|_| self.visibility == "list");
        let Some(name) = slug.or(self.id.as_str()).or(self.model.as_str()) else { return Vec::new() };
        vec![name, catalogue::undated(name.trim_start_matches("models/").trim_end_matches(":latest"))]
    }

    fn window(&self) -> Option<u64> {
        let fields = [
            &self.context_length,
            &self.context_window,
            &self.max_context_length,
            &self.max_input_tokens,
            &self.max_model_len,
            &self.meta["n_ctx"],
        ];
        fields.into_iter().filter_map(Value::as_u64).find(|&tokens| tokens > 0)
    }
}
