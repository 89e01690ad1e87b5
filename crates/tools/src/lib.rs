//! The agent's tools and their sandbox. It depends only on `tenax-core` and `tenax-net`.
//!
//! `sandbox` says what may be reached and has the kernel enforce it. `command` runs a command
//! inside it. `shell`, `background`, `files`, `web` and `mcp` are the tools as a model sees them,
//! `request` chooses among them, and `destructive` picks out the commands that a person should
//! agree to first. `trial` lets `tenax doctor` try the sandbox.

mod background;
mod check;
mod command;
mod config;
mod destructive;
mod drawer;
mod error;
mod files;
mod mcp;
mod request;
mod sandbox;
mod shell;
mod skills;
mod surroundings;
mod trial;
mod web;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use tenax_core::ids::SessionId;
use tenax_core::terms::Folder;
use tenax_core::text::headline;
use tenax_core::tool::{Concern, ToolCall, ToolOutput, ToolSpec, Toolbox};

use crate::background::{ProcessCall, Processes};
pub use crate::config::{Approvals, Credential, Network, ToolsConfig};
pub use crate::error::ToolsError;
use crate::files::{EditFile, ReadFile, Search, WriteFile};
pub use crate::mcp::McpConfig;
use crate::mcp::Servers;
use crate::request::Request;
use crate::sandbox::Sandbox;
use crate::shell::Shell;
pub use crate::trial::Trial;
use crate::web::Web;
pub use crate::web::WebConfig;

const LABEL_CHARS: usize = 120;

/// The name of the tool that runs commands.
pub const SHELL: &str = Shell::NAME;
/// The name of the tool that reads files.
pub const READ_FILE: &str = ReadFile::NAME;

/// The tools, working in one folder for one session. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Tools {
    sandbox: Arc<Sandbox>,
    processes: Arc<Processes>,
    web: Arc<Web>,
    servers: Arc<Servers>,
    specs: Arc<[ToolSpec]>,
    /// Whose background processes it sees.
    session: SessionId,
    approvals: Approvals,
    timeout: Duration,
}

impl Tools {
    /// Checks the configured paths and creates the workspace; the rest waits for the first call.
    /// `home` is Tenax's home.
    pub fn new(config: &ToolsConfig, home: &Path) -> Result<Self, ToolsError> {
        let sandbox = Arc::new(Sandbox::new(config, home)?);
        let web = Arc::new(Web::new(&config.web)?);
        let local =
            [Shell::spec, ProcessCall::spec, ReadFile::spec, WriteFile::spec, EditFile::spec, Search::spec];
        let online = web.specs().filter(|_| config.network == Network::On);
        let specs = local.iter().map(|spec| spec()).chain(online).collect();
        let ToolsConfig { approvals, timeout, .. } = *config;
        let (processes, servers) = Default::default();
        Ok(Self { sandbox, processes, web, servers, specs, session: SessionId(0), approvals, timeout })
    }

    /// Checks their settings. They run from [`start_servers`](Self::start_servers) on, or else from
    /// when their tools are first asked for.
    pub fn with_servers(self, servers: &BTreeMap<String, McpConfig>) -> Result<Self, ToolsError> {
        Ok(Self { servers: Arc::new(Servers::new(servers, self.sandbox.home())?), ..self })
    }

    pub fn start_servers(&self) {
        self.servers.start();
    }

    /// The MCP servers' tools, which [`specs`](Toolbox::specs) leaves out since they come later.
    pub async fn specs_of_servers(&self) -> Vec<ToolSpec> {
        self.servers.specs().await
    }

    /// Whether it has a tool of that name, or an MCP server may turn out to.
    pub fn offers(&self, tool: &str) -> bool {
        self.specs.iter().any(|spec| spec.name == tool) || self.servers.could_offer(tool)
    }

    /// Where a session's shell starts.
    pub fn folder(&self) -> &Path {
        self.sandbox.folder()
    }

    /// The same tools with `folder` in place of the workspace. A folder that holds Tenax's home is
    /// refused with [`ToolsError::HoldsHome`].
    pub fn in_folder(&self, folder: &Path) -> Result<Self, ToolsError> {
        Ok(Self { sandbox: Arc::new(self.sandbox.in_folder(folder)?), ..self.clone() })
    }

    /// The same tools as `session` has them.
    pub fn for_session(&self, session: SessionId, folder: &Folder) -> Result<Self, ToolsError> {
        Ok(Self { session, sandbox: Arc::new(self.sandbox.for_session(session, folder)?), ..self.clone() })
    }

    /// [`run`](Toolbox::run), with a failure as an error.
    pub async fn answer(&self, call: &ToolCall) -> Answer {
        Request::parse(call, self)?.run(self).await
    }

    /// One line for `/status`.
    pub fn sandbox(&self) -> String {
        self.sandbox.summary()
    }

    /// Where the protection is less than the user would expect.
    pub fn warnings(&self) -> Vec<String> {
        self.sandbox.warnings()
    }
}

#[async_trait]
impl Toolbox for Tools {
    fn specs(&self) -> &[ToolSpec] {
        &self.specs
    }

    fn label(&self, call: &ToolCall) -> String {
        let request = Request::parse(call, self);
        let (icon, subject) = request.map_or_else(|_| ("🔧", call.name.clone()), Request::icon_and_subject);
        format!("{icon} {}", headline(&subject, LABEL_CHARS))
    }

    /// A call that can't be read does nothing, so there is nothing to agree to.
    fn concern(&self, call: &ToolCall) -> Option<Concern> {
        Request::parse(call, self).ok()?.concern(self.approvals, self.sandbox.is_enforced())
    }

    async fn run(&self, call: &ToolCall) -> ToolOutput {
        self.answer(call).await.into()
    }
}

/// What the model reads, after a success or a failure.
type Answer = Result<String, String>;
