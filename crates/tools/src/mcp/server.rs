//! One MCP server, which is started again whenever it is needed and not running.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use rmcp::ServiceError;
use rmcp::model::{CallToolRequestParams, CallToolResult, ContentBlock, JsonObject, ResourceContents, Tool};
use tenax_core::duration;
use tenax_core::text::headline;
use tenax_core::tool::{ToolResult, ToolSpec};
use tokio::sync::{Mutex, watch};
use tokio::time::{sleep, timeout};

use super::McpConfig;
use super::config::Way;
use super::link::Link;
use crate::error::ToolsError;

/// The first start of `npx` or `uvx` downloads the server.
const LONGEST_START: Duration = Duration::from_secs(120);
const LONGEST_BACK_OFF: Duration = Duration::from_secs(600);
/// What every provider allows.
const LONGEST_NAME: usize = 64;

pub struct Server {
    pub name: String,
    pub trusted: bool,
    timeout: Duration,
    way: Way,
    link: Mutex<Option<Arc<Link>>>,
    /// `None` until the first attempt to list them has ended. They stay listed when the server dies.
    pub offers: watch::Sender<Option<Vec<Arc<Offer>>>>,
}

pub struct Offer {
    pub spec: ToolSpec,
    /// As the server knows it.
    pub name: String,
}

impl Server {
    pub fn new(name: &str, config: &McpConfig, home: &Path) -> Result<Self, ToolsError> {
        let McpConfig { trusted, timeout, .. } = *config;
        let (way, offers) = (config.way(name, home)?, watch::Sender::new(None));
        Ok(Self { name: name.to_owned(), trusted, timeout, way, link: Mutex::default(), offers })
    }

    /// What the names of its tools begin with.
    pub fn prefix(&self) -> String {
        portable(&format!("{}__", self.name))
    }

    /// Goes on trying until it has the list of tools.
    pub async fn introduce(self: Arc<Self>) {
        let mut back_off = Duration::from_secs(5);
        loop {
            let listed =
                async { self.link().await?.service.list_all_tools().await.map_err(|it| it.to_string()) };
            match timeout(LONGEST_START, listed).await.unwrap_or_else(|_| Err("it did not answer".into())) {
                Ok(tools) => return drop(self.offers.send_replace(Some(self.offers_of(tools)))),
                Err(cause) => {
                    let (name, cause) = (&self.name, self.without_secrets(cause));
                    tracing::error!("the MCP server {name} did not start: {cause}; check mcp_servers.{name}");
                }
            }
            self.link.lock().await.take();
            self.offers.send_replace(Some(Vec::new()));
            sleep(back_off).await;
            back_off = LONGEST_BACK_OFF.min(back_off * 2);
        }
    }

    fn offers_of(&self, mut tools: Vec<Tool>) -> Vec<Arc<Offer>> {
        // The same order at every start keeps the prompt cache.
        tools.sort_by(|a, b| a.name.cmp(&b.name));
        let mut offers: Vec<Arc<Offer>> = Vec::new();
        for Tool { name: own_name, description, input_schema, .. } in tools {
            let mut name = portable(&format!("{}{own_name}", self.prefix()));
            if name.len() > LONGEST_NAME || offers.iter().any(|offer| offer.spec.name == name) {
                name = format!("{name:.58}_{}", offers.len());
            }
            let mut schema = Arc::unwrap_or_clone(input_schema);
            // OpenAI refuses a schema without these.
            schema.entry("type").or_insert("object".into());
            schema.entry("properties").or_insert(JsonObject::new().into());
            let spec = ToolSpec {
                name,
                description: description.unwrap_or_default().into(),
                parameters: schema.into(),
            };
            offers.push(Arc::new(Offer { spec, name: own_name.into() }));
        }
        offers
    }

    async fn link(&self) -> Result<Arc<Link>, String> {
        let mut link = self.link.lock().await;
        if let Some(link) = link.as_ref().filter(|link| link.is_alive()) {
            return Ok(link.clone());
        }
        Ok(link.insert(Arc::new(Link::open(&self.way).await?)).clone())
    }

    /// It is never repeated, since it may have had its effect.
    pub async fn call(&self, tool: String, arguments: JsonObject) -> ToolResult {
        let call = async {
            let request = CallToolRequestParams::new(tool).with_arguments(arguments);
            match self.link().await?.service.call_tool(request).await {
                Ok(result) => Ok(read(result)),
                Err(ServiceError::McpError(refusal)) => Ok(Err(format!("The call was refused: {refusal}"))),
                Err(broken) => Err(broken.to_string()),
            }
        };
        let cause = match timeout(self.timeout, call).await {
            Ok(Ok(answer)) => return answer,
            Ok(Err(cause)) => self.without_secrets(cause),
            Err(_) => {
                format!("no answer in {} (mcp_servers.{}.timeout)", duration::show(self.timeout), self.name)
            }
        };
        // Other calls that are under way hold on to the old link until they end.
        self.link.try_lock().map(|mut link| link.take()).ok();
        Err(format!(
            "The MCP server {} failed, so the outcome is unknown: {cause}. The next call starts it afresh.",
            self.name
        ))
    }

    fn without_secrets(&self, cause: String) -> String {
        headline(&self.way.scrub(cause), 600)
    }
}

fn portable(name: &str) -> String {
    name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_")
}

fn read(CallToolResult { content, structured_content, is_error, .. }: CallToolResult) -> ToolResult {
    let text_of = |block| match block {
        ContentBlock::Text(block) => block.text,
        ContentBlock::Resource(embedded) => match embedded.resource {
            ResourceContents::TextResourceContents { text, .. } => text,
            _ => "[a binary resource, left out]".into(),
        },
        ContentBlock::ResourceLink(link) => link.uri,
        _ => "[an image or a recording, left out]".into(),
    };
    let mut text = content.into_iter().map(text_of).collect::<Vec<_>>().join("\n");
    if text.trim().is_empty() {
        text = structured_content.map_or("[no output]".into(), |value| value.to_string());
    }
    if is_error == Some(true) { Err(text) } else { Ok(text) }
}
