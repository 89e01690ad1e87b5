//! The `web_search` tool, on SearXNG or Brave.

use std::sync::LazyLock;

use reqwest::header::{ACCEPT, ACCEPT_LANGUAGE, HeaderValue};
use reqwest::{RequestBuilder, StatusCode};
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde_json::{Value, json};
use tenax_core::text::{headline, listed};
use tenax_core::tool::{Concern, Label, Schema, Tool, ToolResult, ToolSpec};
use tenax_net::{read_at_most, root_cause};
use url::Url;

use super::limits::{LARGEST_BODY, within_time_limit};
use crate::approval::Effect;
use crate::config::WebConfig;
use crate::context::Context;
use crate::error::ToolsError;

const MOST_RESULTS: usize = 8;
const BRAVE: &str = "https://api.search.brave.com";

/// The search engine that the config names, with its address and its key.
#[derive(Debug)]
pub enum Engine {
    Searxng(Url),
    Brave(Url, HeaderValue),
}

impl Engine {
    /// Returns the configured engine, or `None` if there is none.
    pub fn from_config(config: &WebConfig) -> Result<Option<Self>, ToolsError> {
        let key = config.brave_api_key.as_ref().filter(|key| !key.expose_secret().trim().is_empty());
        let at = |base: &str, path| {
            let url = Url::parse(&format!("{}{path}", base.trim_end_matches('/').trim_end_matches(path)));
            url.ok().filter(|url| url.scheme().starts_with("http")).ok_or(ToolsError::Setting(
                "the search address in tools.web must begin with http:// or https://".into(),
            ))
        };
        Ok(match (&config.searxng_url, key) {
            (None, None) => None,
            (Some(url), None) => Some(Self::Searxng(at(url.as_str(), "/search")?)),
            (None, Some(key)) => {
                let base = config.brave_url.as_ref().map_or(BRAVE, Url::as_str);
                Some(Self::Brave(at(base, "/res/v1/web/search")?, header(key)?))
            }
            (Some(_), Some(_)) => {
                let fault = "tools.web has both searxng_url and brave_api_key; keep the one to search with";
                return Err(ToolsError::Setting(fault.into()));
            }
        })
    }

    async fn request(&self, query: &str) -> reqwest::Result<RequestBuilder> {
        let (Self::Searxng(url) | Self::Brave(url, _)) = self;
        let request = tenax_net::client(url).await?.get(url.clone()).query(&[("q", query)]);
        Ok(match self {
            // SearXNG's limiter takes a request without a language for a bot's. The `*` prefers none.
            Self::Searxng(_) => request.query(&[("format", "json")]).header(ACCEPT_LANGUAGE, "*"),
            Self::Brave(_, key) => request
                .query(&[("text_decorations", "false")])
                .header(ACCEPT, "application/json")
                .header("x-subscription-token", key),
        })
    }

    async fn search(&self, query: &str) -> ToolResult {
        let response = self.request(query).await.map_err(root_cause)?.send().await.map_err(root_cause)?;
        let cure = match (self, response.status()) {
            (_, StatusCode::OK) => {
                return self.read(read_at_most(response, LARGEST_BODY).await.map_err(root_cause)?.0);
            }
            (Self::Searxng(_), StatusCode::TOO_MANY_REQUESTS) => {
                "SearXNG's limiter refused it; the user can turn server.limiter off, or add Tenax's address to pass_ip"
            }
            (_, StatusCode::TOO_MANY_REQUESTS) => "search less often",
            (Self::Searxng(_), StatusCode::FORBIDDEN) => {
                "the user must add json to search.formats in SearXNG's settings"
            }
            (Self::Searxng(_), _) => "the user can check tools.web.searxng_url",
            (Self::Brave(..), _) => "the user can check tools.web.brave_api_key",
        };
        Err(format!("HTTP {}; {cure}", response.status()))
    }

    fn read(&self, body: Vec<u8>) -> ToolResult {
        let answer: Value =
            serde_json::from_slice(&body).map_err(|_| "the search engine did not answer in JSON")?;
        let (results, summary) = match self {
            Self::Searxng(_) => (&answer["results"], "content"),
            Self::Brave(..) => (&answer["web"]["results"], "description"),
        };
        let entry = |result: &Value| {
            ["title", "url", summary]
                .map(|field| headline(result[field].as_str().unwrap_or_default(), 500))
                .join("\n")
        };
        let entries: Vec<_> =
            results.as_array().into_iter().flatten().take(MOST_RESULTS).map(entry).collect();
        match (entries.is_empty(), failed_engines(&answer)) {
            (true, None) => Ok("Nothing was found.".into()),
            (true, Some(failed)) => {
                Err(format!("there are no results, but these engines did not answer: {failed}"))
            }
            (false, _) => Ok(entries.join("\n\n")),
        }
    }
}

/// Lists the engines that SearXNG could not ask, each with its reason.
fn failed_engines(answer: &Value) -> Option<String> {
    let word = |value: &Value| headline(value.as_str().unwrap_or_default(), 60);
    let engines = answer["unresponsive_engines"].as_array().filter(|engines| !engines.is_empty())?;
    let named: Vec<_> = engines.iter().map(|it| format!("{} ({})", word(&it[0]), word(&it[1]))).collect();
    Some(listed(&named, MOST_RESULTS))
}

fn header(key: &SecretString) -> Result<HeaderValue, ToolsError> {
    let malformed = |_| {
        ToolsError::Setting(
            "tools.web.brave_api_key holds a character that no key has; paste it again".into(),
        )
    };
    let mut value = HeaderValue::from_str(key.expose_secret().trim()).map_err(malformed)?;
    value.set_sensitive(true);
    Ok(value)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Arguments {
    query: String,
}

const NAME: &str = "web_search";

static SPEC: LazyLock<ToolSpec> = LazyLock::new(|| ToolSpec {
    name: NAME.into(),
    description: "Search the web.".into(),
    parameters: Schema::new(
        &json!({"type": "object", "properties": {"query": {"type": "string"}}, "required": ["query"]}),
    ),
});

/// The tool that searches the web.
pub struct WebSearch<'a> {
    pub context: &'a Context,
    pub engine: &'a Engine,
}

impl Tool for WebSearch<'_> {
    type Arguments = Arguments;

    fn spec(&self) -> &ToolSpec {
        &SPEC
    }

    fn label(&self, arguments: Arguments) -> Label {
        Label { icon: "🌐", subject: arguments.query }
    }

    fn concern(&self, arguments: Arguments) -> Option<Concern> {
        self.context.concern(Effect::ReachesWeb, || format!("Search the web for {}", arguments.query))
    }

    async fn run(&self, arguments: Arguments) -> ToolResult {
        let found = within_time_limit(self.engine.search(&arguments.query)).await;
        found.map_err(|cause| format!("The search failed: {cause}."))
    }
}
