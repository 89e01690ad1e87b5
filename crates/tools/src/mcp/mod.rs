//! Tools from MCP servers. The servers come only from the config, so they run outside the sandbox.

mod config;
mod link;
mod server;
mod tool;

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use tenax_core::tool::Toolbox;
use tokio::time::{Instant, timeout_at};
use tokio_util::task::AbortOnDropHandle;

pub use self::config::McpConfig;
use self::server::Server;
use self::tool::McpTool;
use crate::context::Context;
use crate::error::ToolsError;

/// How long after the start turns wait for a server's tools. A slower one's join when they come.
const PATIENCE: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Servers {
    all: Vec<Arc<Server>>,
    started: OnceLock<(Instant, Vec<AbortOnDropHandle<()>>)>,
}

impl Servers {
    pub fn new(configs: &BTreeMap<String, McpConfig>, home: &Path) -> Result<Self, ToolsError> {
        let mut all: Vec<Arc<Server>> = Vec::new();
        for (name, config) in configs {
            let server = Server::new(name, config, home)?;
            if name.len() > 32 || all.iter().any(|other| other.prefix() == server.prefix()) {
                return Err(ToolsError::Setting(format!(
                    "mcp_servers.{name} needs a name of its own, of up to 32 letters, digits and dashes"
                )));
            }
            all.push(Arc::new(server));
        }
        Ok(Self { all, started: OnceLock::new() })
    }

    /// Gives the time at which the first call started them.
    pub fn start(&self) -> Instant {
        let introduce =
            |server: &Arc<Server>| AbortOnDropHandle::new(tokio::spawn(server.clone().introduce()));
        self.started.get_or_init(|| (Instant::now(), self.all.iter().map(introduce).collect())).0
    }

    /// Adds the tools of every server that has listed them in time.
    pub async fn add_tools<'a>(&'a self, context: &'a Context, toolbox: &mut Toolbox<'a>) {
        for server in &self.all {
            let mut offers = server.offers.subscribe();
            if let Ok(Ok(offers)) =
                timeout_at(self.start() + PATIENCE, offers.wait_for(Option::is_some)).await
            {
                for offer in offers.iter().flatten() {
                    toolbox.add(McpTool { context, server, offer: offer.clone() });
                }
            }
        }
    }

    pub fn could_offer(&self, tool: &str) -> bool {
        self.all.iter().any(|server| tool.starts_with(&server.prefix()))
    }
}

/// Names only: their settings hold secrets.
impl fmt::Debug for Servers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.all.iter().map(|server| &server.name)).finish()
    }
}
