//! Tools from MCP servers. The servers come only from the config, so they run outside the sandbox.

mod config;
mod connection;
mod filter;
mod login;
mod result;
mod schema;
mod server;
mod tool;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use futures::future::join_all;
use tenax_core::author::Role;
use tenax_core::tool::Toolbox;
use tenax_sandbox::Sandbox;
use tokio::time::{Instant, timeout_at};
use tokio_util::task::AbortOnDropHandle;

pub use self::config::McpConfig;
pub use self::login::{McpAttempt, McpLogin};
use self::server::Server;
use self::tool::McpTool;
use crate::context::Context;
use crate::error::ToolsError;

/// The time after the start for which turns wait for a server's tools. Later ones join when they come.
const WAIT_FOR_TOOLS: Duration = Duration::from_secs(10);

/// All the configured MCP servers.
#[derive(Default)]
pub struct Servers {
    all: Vec<Arc<Slot>>,
    /// The names of those whose tools members have.
    for_members: Vec<String>,
}

/// A server with the task that lists its tools. Dropping it ends the server.
struct Slot {
    server: Arc<Server>,
    started: OnceLock<(Instant, AbortOnDropHandle<()>)>,
}

impl Slot {
    /// Starts the server unless that has been done, and returns when it was.
    fn start(&self) -> Instant {
        let list_tools = || AbortOnDropHandle::new(tokio::spawn(self.server.clone().list_tools()));
        self.started.get_or_init(|| (Instant::now(), list_tools())).0
    }

    /// Returns whether the last attempt to list the server's tools gave none.
    fn has_failed(&self) -> bool {
        self.server.listed.borrow().as_ref().is_some_and(Vec::is_empty)
    }
}

impl Servers {
    pub fn new(
        configs: &BTreeMap<String, McpConfig>,
        for_members: &[String],
        sandbox: &Sandbox,
    ) -> Result<Self, ToolsError> {
        if let Some(name) = for_members.iter().find(|name| !configs.contains_key(*name)) {
            return Err(ToolsError::Setting(format!(
                "tools.guests.mcp_servers names {name}, and mcp_servers has none of that name"
            )));
        }
        let mut all: Vec<Arc<Slot>> = Vec::new();
        for (name, config) in configs.iter().filter(|(_, config)| config.is_on()) {
            let server = Server::new(name, config, sandbox)?;
            if name.len() > 32 || all.iter().any(|other| other.server.prefix() == server.prefix()) {
                return Err(ToolsError::Setting(format!(
                    "mcp_servers.{name} needs a name of its own, of up to 32 letters, digits and dashes"
                )));
            }
            all.push(Arc::new(Slot { server: Arc::new(server), started: OnceLock::new() }));
        }
        Ok(Self { all, for_members: for_members.to_vec() })
    }

    /// Takes over those of the `earlier` servers that work and whose settings are unchanged, with their connections.
    pub fn keeping(mut self, earlier: &Self, is_unchanged: impl Fn(&str) -> bool) -> Self {
        for slot in self.all.iter_mut().filter(|slot| is_unchanged(&slot.server.name)) {
            let kept = earlier.all.iter().find(|it| it.server.name == slot.server.name && !it.has_failed());
            if let Some(kept) = kept {
                *slot = kept.clone();
            }
        }
        self
    }

    /// Starts the servers that have not been started.
    pub fn start(&self) {
        for slot in &self.all {
            slot.start();
        }
    }

    /// Drops every connection, which begins to end the servers' processes.
    pub fn stop(&self) {
        for slot in &self.all {
            slot.started.get().inspect(|(_, listing)| listing.abort());
            slot.server.disconnect();
        }
    }

    /// Adds the tools of every server that the author may use, and that has listed them in time.
    pub async fn add_tools<'a>(&'a self, context: &'a Context, toolbox: &mut Toolbox<'a>) {
        let is_member = context.author.role == Role::Member;
        self.start();
        for slot in self.all.iter().filter(|it| !is_member || self.for_members.contains(&it.server.name)) {
            let server = &*slot.server;
            let mut listed = server.listed.subscribe();
            if let Ok(Ok(listed)) =
                timeout_at(slot.start() + WAIT_FOR_TOOLS, listed.wait_for(Option::is_some)).await
            {
                for tool in listed.iter().flatten() {
                    toolbox.add(McpTool { context, server, listed: tool.clone() });
                }
            }
        }
    }

    pub async fn try_remote(&self) -> Vec<(String, Result<usize, String>)> {
        let remote = self.all.iter().map(|slot| &slot.server).filter(|server| server.is_remote());
        join_all(remote.map(|server| async { (server.name.clone(), server.count_tools().await) })).await
    }

    /// Returns whether the name has the prefix of one of the servers.
    pub fn may_have_tool(&self, tool: &str) -> bool {
        self.all.iter().any(|slot| tool.starts_with(&slot.server.prefix()))
    }
}

/// Shows only the servers' names, since their settings hold secrets.
impl fmt::Debug for Servers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.all.iter().map(|slot| &slot.server.name)).finish()
    }
}
