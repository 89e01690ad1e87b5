//! One MCP server, which is started again whenever it is needed and not running.

use std::sync::Arc;
use std::time::Duration;

use rmcp::ServiceError;
use rmcp::model::{CallToolRequestParams, JsonObject, Tool};
use tenax_core::duration;
use tenax_core::text::headline;
use tenax_core::tool::{Schema, ToolOutput, ToolSpec};
use tenax_sandbox::{Sandbox, Supervisor, timeout_while_awake};
use tokio::sync::{Mutex, watch};
use tokio::time::{sleep, timeout};

use super::config::{McpConfig, Transport};
use super::connection::{Connection, ConnectionError};
use super::filter::ToolFilter;
use super::login::McpLogin;
use super::{result, schema};
use crate::error::ToolsError;

const FIRST_BACK_OFF: Duration = Duration::from_secs(5);
const LONGEST_BACK_OFF: Duration = Duration::from_secs(600);
const LOGIN_POLL: Duration = Duration::from_secs(2);
/// The time limit of a connection that only tries the server out.
const LONGEST_TRIAL: Duration = Duration::from_secs(20);
/// The length of the longest tool name that every provider allows.
const LONGEST_NAME: usize = 64;

/// One MCP server, with its connection and its tools.
pub struct Server {
    pub name: String,
    pub trusted: bool,
    timeout: Duration,
    connect_timeout: Duration,
    filter: ToolFilter,
    transport: Transport,
    supervisor: Supervisor,
    connection: Mutex<Option<Arc<Connection>>>,
    /// The server's tools, or `None` until the first attempt to list them has ended. They stay listed
    /// when the server dies.
    pub listed: watch::Sender<Option<Vec<Arc<ListedTool>>>>,
}

/// A tool as a server has listed it.
pub struct ListedTool {
    pub spec: ToolSpec,
    /// The server's own name for the tool.
    pub name: String,
}

impl Server {
    pub fn new(name: &str, config: &McpConfig, sandbox: &Sandbox) -> Result<Self, ToolsError> {
        let McpConfig { trusted, timeout, connect_timeout, .. } = *config;
        if config.has_ignored_approvals() {
            tracing::warn!(
                "mcp_servers.{name} has another program's approvals, which are ignored; its calls ask until you set `trusted: true`"
            );
        }
        let (transport, listed) = (config.transport(name, sandbox.home())?, watch::Sender::new(None));
        Ok(Self {
            name: name.to_owned(),
            trusted,
            timeout,
            connect_timeout,
            filter: config.filter(),
            transport,
            supervisor: sandbox.supervisor().clone(),
            connection: Mutex::default(),
            listed,
        })
    }

    /// Returns what the names of its tools begin with.
    pub fn prefix(&self) -> String {
        portable_name(&format!("{}__", self.name))
    }

    /// Asks the server for its tools, and goes on trying until it has them.
    pub async fn list_tools(self: Arc<Self>) {
        let mut back_off = FIRST_BACK_OFF;
        loop {
            let login = self.login_id();
            match self.ask_for_tools(self.connect_timeout).await {
                Ok(tools) => {
                    // If there was a list already, an earlier attempt has logged a failure, so the recovery
                    // is logged too.
                    if self.listed.send_replace(Some(self.describe_tools(tools))).is_some() {
                        tracing::info!("the MCP server {} has started", self.name);
                    }
                    return;
                }
                Err(ConnectionError::Unauthorized) if self.transport.login().is_some() => {
                    tracing::error!("{}", self.explain(ConnectionError::Unauthorized));
                    back_off = LONGEST_BACK_OFF;
                }
                Err(error) => tracing::error!("{}", self.explain(error)),
            }
            self.connection.lock().await.take();
            self.listed.send_replace(Some(Vec::new()));
            if timeout(back_off, self.until_login_differs(login)).await.is_ok() {
                back_off = FIRST_BACK_OFF;
            } else {
                back_off = LONGEST_BACK_OFF.min(back_off * 2);
            }
        }
    }

    /// Connects once, and returns the number of tools that the agent would get, or the fault and its cure.
    pub async fn count_tools(&self) -> Result<usize, String> {
        let tools = self.ask_for_tools(self.connect_timeout.min(LONGEST_TRIAL)).await;
        let tools = tools.map_err(|error| self.explain(error))?;
        Ok(tools.iter().filter(|tool| self.filter.allows(&tool.name)).count())
    }

    pub fn is_remote(&self) -> bool {
        matches!(self.transport, Transport::Http { .. })
    }

    async fn ask_for_tools(&self, limit: Duration) -> Result<Vec<Tool>, ConnectionError> {
        let listed = async { Ok(self.connection().await?.service.list_all_tools().await?) };
        timeout_while_awake(limit, listed).await.unwrap_or_else(|| Err("it did not answer".to_owned().into()))
    }

    fn login_id(&self) -> Option<u32> {
        self.transport.login().and_then(McpLogin::id)
    }

    /// Waits for `tenax login`, which is another process.
    async fn until_login_differs(&self, id: Option<u32>) {
        while self.login_id() == id {
            sleep(LOGIN_POLL).await;
        }
    }

    /// Says why the server has not started, with the cure.
    fn explain(&self, error: ConnectionError) -> String {
        let name = &self.name;
        match error {
            ConnectionError::Unauthorized if self.transport.login().is_some() => {
                let argument = shlex::try_quote(name).unwrap_or(name.into());
                format!("the MCP server {name} needs a login; run `tenax login {argument}`")
            }
            ConnectionError::Unauthorized => {
                format!(
                    "the MCP server {name} refused the Authorization in mcp_servers.{name}.headers; correct it, or remove it and sign in"
                )
            }
            ConnectionError::Other(cause) => {
                let cause = self.without_secrets(cause);
                format!("the MCP server {name} did not start: {cause}; check mcp_servers.{name}")
            }
        }
    }

    fn describe_tools(&self, mut tools: Vec<Tool>) -> Vec<Arc<ListedTool>> {
        let names: Vec<&str> = tools.iter().map(|tool| &*tool.name).collect();
        for entry in self.filter.unmatched(&names) {
            tracing::warn!("mcp_servers.{}.tools names {entry}, and the server has no such tool", self.name);
        }
        tools.retain(|tool| self.filter.allows(&tool.name));
        // The same order at every start keeps the prompt cache.
        tools.sort_by(|a, b| a.name.cmp(&b.name));
        let mut listed: Vec<Arc<ListedTool>> = Vec::new();
        for Tool { name: own_name, description, input_schema, .. } in tools {
            let mut name = portable_name(&format!("{}{own_name}", self.prefix()));
            if name.len() > LONGEST_NAME || listed.iter().any(|tool| tool.spec.name == name) {
                name = format!("{name:.58}_{}", listed.len());
            }
            let spec = ToolSpec {
                name,
                description: description.unwrap_or_default().into(),
                parameters: Schema::new(&schema::portable(Arc::unwrap_or_clone(input_schema))),
            };
            listed.push(Arc::new(ListedTool { spec, name: own_name.into() }));
        }
        listed
    }

    async fn connection(&self) -> Result<Arc<Connection>, ConnectionError> {
        let mut connection = self.connection.lock().await;
        if let Some(connection) =
            connection.as_ref().filter(|connection| connection.is_usable(&self.transport))
        {
            connection.renew_login_if_due().await?;
            return Ok(connection.clone());
        }
        Ok(connection.insert(Arc::new(Connection::open(&self.transport, &self.supervisor).await?)).clone())
    }

    /// Calls a tool. A call that fails is never repeated, since it may have had its effect.
    pub async fn call(&self, tool: String, arguments: JsonObject) -> ToolOutput {
        let call = async {
            let request = CallToolRequestParams::new(tool).with_arguments(arguments);
            match self.connection().await?.service.call_tool(request).await {
                Ok(result) => Ok(result::read(result)),
                Err(ServiceError::McpError(refusal)) => {
                    Ok(Err(format!("The call was refused: {refusal}")).into())
                }
                Err(broken) => Err(ConnectionError::from(broken)),
            }
        };
        let cause = match timeout_while_awake(self.timeout, call).await {
            Some(Ok(answer)) => return answer,
            Some(Err(ConnectionError::Other(cause))) => self.without_secrets(cause),
            Some(Err(refusal @ ConnectionError::Unauthorized)) => {
                let cure = self.explain(refusal);
                tracing::error!("{cure}");
                self.disconnect();
                return Err(format!("The call was not made. Tell the user that {cure} on Tenax's machine."))
                    .into();
            }
            None => {
                format!("no answer in {} (mcp_servers.{}.timeout)", duration::show(self.timeout), self.name)
            }
        };
        self.disconnect();
        Err(format!(
            "The MCP server {} failed, so the outcome is unknown: {cause}. The next call starts it afresh.",
            self.name
        ))
        .into()
    }

    /// Drops the connection, unless one is just being opened. Calls under way keep it until they end.
    pub fn disconnect(&self) {
        if let Ok(mut connection) = self.connection.try_lock() {
            *connection = None;
        }
    }

    fn without_secrets(&self, cause: String) -> String {
        headline(&self.transport.redact(cause), 600)
    }
}

/// Replaces the characters that some provider refuses in a tool's name.
fn portable_name(name: &str) -> String {
    name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_")
}
