//! The `web_fetch` tool.

use std::sync::LazyLock;

use reqwest::Response;
use reqwest::header::{ACCEPT, CONTENT_TYPE, LOCATION};
use serde::Deserialize;
use serde_json::json;
use tenax_core::text::headline;
use tenax_core::tool::{Concern, Label, Schema, Tool, ToolResult, ToolSpec};
use tenax_net::{read_at_most, root_cause};
use url::Url;

use super::address::PublicClient;
use super::limits::{LARGEST_BODY, within_time_limit};
use super::page::Page;
use crate::approval::Effect;
use crate::context::Context;

const MOST_REDIRECTS: usize = 10;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Arguments {
    url: String,
}

const NAME: &str = "web_fetch";

static SPEC: LazyLock<ToolSpec> = LazyLock::new(|| ToolSpec {
    name: NAME.into(),
    description: "Read a public web page as text.".into(),
    parameters: Schema::new(
        &json!({"type": "object", "properties": {"url": {"type": "string"}}, "required": ["url"]}),
    ),
});

/// The tool that reads a public web page as text.
pub struct WebFetch<'a> {
    pub context: &'a Context,
    pub client: &'a PublicClient,
}

impl Tool for WebFetch<'_> {
    type Arguments = Arguments;

    fn spec(&self) -> &ToolSpec {
        &SPEC
    }

    fn label(&self, arguments: Arguments) -> Label {
        Label { icon: "🌐", subject: arguments.url }
    }

    fn concern(&self, arguments: Arguments) -> Option<Concern> {
        self.context.concern(Effect::ReachesWeb, || format!("Fetch {}", arguments.url))
    }

    async fn run(&self, arguments: Arguments) -> ToolResult {
        let fetched = within_time_limit(arguments.fetch(self.client)).await;
        fetched
            .map(|text| self.context.shorten(&text))
            .map_err(|cause| format!("{} could not be read: {cause}", headline(&arguments.url, 200)))
    }
}

impl Arguments {
    async fn fetch(&self, client: &PublicClient) -> ToolResult {
        let typed = self.url.trim();
        let scheme = if typed.contains("://") { "" } else { "https://" };
        let mut url = Url::parse(&format!("{scheme}{typed}")).map_err(|error| error.to_string())?;
        for _ in 0..=MOST_REDIRECTS {
            if !matches!(url.scheme(), "http" | "https") {
                return Err("only http and https addresses can be fetched".into());
            }
            client.admit(&url).map_err(|refusal| refusal.to_string())?;
            let request = client.http().await.map_err(root_cause)?.get(url.clone());
            let response = request
                .header(ACCEPT, "text/markdown, text/html, */*;q=0.5")
                .send()
                .await
                .map_err(root_cause)?;
            let location = response.headers().get(LOCATION).filter(|_| response.status().is_redirection());
            let Some(location) = location else { return read(response).await };
            url =
                url.join(&String::from_utf8_lossy(location.as_bytes())).map_err(|error| error.to_string())?;
        }
        Err(format!("it redirects more than {MOST_REDIRECTS} times"))
    }
}

async fn read(response: Response) -> ToolResult {
    let (url, status) = (response.url().clone(), response.status());
    let content_type = response.headers().get(CONTENT_TYPE).and_then(|it| it.to_str().ok());
    let content_type = content_type.unwrap_or_default().to_lowercase();
    let (body, is_whole) = read_at_most(response, LARGEST_BODY).await.map_err(root_cause)?;
    let text = Page { content_type, body, is_whole }.text().await?;
    if !status.is_success() {
        return Err(format!("HTTP {status}. {}", headline(&text, 500)));
    }
    Ok(format!("[{url}]\n{text}"))
}
