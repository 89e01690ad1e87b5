//! Asking a server how much its model can read.

use reqwest::RequestBuilder;
use serde::Deserialize;

use crate::ollama;
use crate::provider::Provider;

#[derive(Deserialize)]
struct Listing {
    #[serde(alias = "models")]
    data: Vec<Listed>,
}

#[derive(Deserialize)]
struct Listed {
    #[serde(alias = "model")]
    id: String,
    #[serde(alias = "max_model_len", alias = "context_window")]
    context_length: Option<u64>,
}

/// Returns the path below the base URL that reports the context window. Ollama's is a setting of its server,
/// which shows only once a model is loaded.
pub(crate) fn path(provider: Provider) -> Option<&'static str> {
    match provider {
        Provider::Ollama => Some("/../api/ps"),
        Provider::OpenRouter | Provider::Custom => Some("/models"),
        Provider::OpenAi | Provider::Anthropic | Provider::Gemini => None,
    }
}

pub(crate) async fn ask(request: RequestBuilder, model: &str) -> Option<u64> {
    let listing: Listing = ollama::fetch(request).await?;
    let is_it = |listed: &Listed| listed.id == model || listed.id.strip_suffix(":latest") == Some(model);
    listing.data.into_iter().find(is_it)?.context_length.filter(|&tokens| tokens > 0)
}
