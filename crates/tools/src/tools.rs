//! The handle through which the rest of Tenax uses this crate, and the list of the built-in tools.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use tenax_core::author::Author;
use tenax_core::file::Document;
use tenax_core::folder::Folder;
use tenax_core::goal::CheckResult;
use tenax_core::ids::SessionId;
use tenax_core::schedule::GateRun;
use tenax_core::surroundings::Surroundings;
use tenax_core::terms::Workspace;
use tenax_core::tool::{Concern, Toolbox};
use tenax_core::wait::Wake;
use tenax_sandbox::command::ShellState;
use tenax_sandbox::open_files::Shares;
use tenax_sandbox::{Network, Sandbox};

use crate::background::Processes;
use crate::config::ToolsConfig;
use crate::context::Context;
use crate::error::ToolsError;
use crate::files::{self, EditFile, ReadFile, Search, WriteFile};
use crate::mcp::{McpConfig, Servers};
use crate::process::ProcessTool;
use crate::process_record::ProcessRecord;
use crate::review::ReviewTools;
use crate::shell::Shell;
use crate::web::{Engine, PublicClient, WebFetch, WebSearch};
use crate::{approval, check, gate, skills, surroundings};

/// The tools, set up to work in one folder for one session. It is cheap to clone.
#[derive(Clone, Debug)]
pub struct Tools {
    context: Context,
    network: Network,
    web_client: Arc<PublicClient>,
    search_engine: Option<Arc<Engine>>,
    mcp_servers: Arc<Servers>,
    /// The reason why the workspace failed its trial, if it did.
    workspace_fault: Arc<OnceLock<String>>,
}

impl Tools {
    /// Checks the configured paths and creates the workspace. `home` is Tenax's home.
    pub fn new(config: &ToolsConfig, home: &Path) -> Result<Self, ToolsError> {
        let processes = Arc::new(Processes::new(Shares::current().background_processes));
        Self::assemble(config, Sandbox::new(&config.sandbox(), home)?, processes)
    }

    /// Makes the tools that replace these when the settings change. They keep the background processes, and
    /// each MCP server that `is_unchanged`. Any other server ends when the last tools that have it are
    /// dropped.
    pub fn reconfigured(
        &self,
        config: &ToolsConfig,
        servers: &BTreeMap<String, McpConfig>,
        is_unchanged: impl Fn(&str) -> bool,
    ) -> Result<Self, ToolsError> {
        let sandbox = self.context.sandbox.reconfigured(&config.sandbox())?;
        let servers = Servers::new(servers, &config.guests.mcp_servers, &sandbox)?;
        let mcp_servers = Arc::new(servers.keeping(&self.mcp_servers, is_unchanged));
        Ok(Self { mcp_servers, ..Self::assemble(config, sandbox, self.context.processes.clone())? })
    }

    fn assemble(
        config: &ToolsConfig,
        sandbox: Sandbox,
        processes: Arc<Processes>,
    ) -> Result<Self, ToolsError> {
        skills::create_folder(sandbox.home())?;
        let context = Context {
            session: SessionId(0),
            author: Author::default(),
            sandbox,
            processes,
            approvals: config.approvals,
            timeout: config.timeout,
        };
        Ok(Self {
            context,
            network: config.network,
            web_client: Arc::new(PublicClient::new(&config.web.private_hosts)),
            search_engine: Engine::from_config(&config.web)?.map(Arc::new),
            mcp_servers: Arc::default(),
            workspace_fault: Arc::default(),
        })
    }

    /// Adds MCP servers, after checking their settings. They are started by
    /// [`start_mcp_servers`](Self::start_mcp_servers), or else when their tools are first asked for.
    pub fn with_mcp_servers(
        self,
        servers: &BTreeMap<String, McpConfig>,
        for_members: &[String],
    ) -> Result<Self, ToolsError> {
        Ok(Self { mcp_servers: Arc::new(Servers::new(servers, for_members, &self.context.sandbox)?), ..self })
    }

    /// Tries the workspace inside the sandbox. A failure becomes one of the [`limitations`](Self::limitations).
    pub async fn try_workspace(&self) {
        if let Err(fault) = self.context.sandbox.try_workspace().await {
            self.workspace_fault.get_or_init(|| fault);
        }
    }

    /// Returns the same tools with another workspace. One that holds Tenax's home is refused.
    pub fn in_workspace(&self, workspace: &Path) -> Result<Self, ToolsError> {
        Ok(self.with_sandbox(self.context.sandbox.in_workspace(workspace)?))
    }

    /// Returns the same tools working in one folder of their workspace.
    pub fn in_folder(&self, folder: &Folder) -> Result<Self, ToolsError> {
        Ok(self.with_sandbox(self.context.sandbox.in_folder(folder)?))
    }

    /// Returns the tools with which the session `reviewer` looks at the work that these have done.
    pub fn for_review(&self, reviewer: SessionId) -> ReviewTools {
        ReviewTools::new(&self.context, reviewer)
    }

    /// Returns the tools of the child agent `child`. It has a shell of its own, and its background processes are this session's.
    pub fn for_child(&self, child: SessionId) -> Self {
        self.with_sandbox(self.context.sandbox.for_child(child))
    }

    fn with_sandbox(&self, sandbox: Sandbox) -> Self {
        Self { context: Context { sandbox, ..self.context.clone() }, ..self.clone() }
    }

    pub fn sandbox(&self) -> &Sandbox {
        &self.context.sandbox
    }

    /// Returns the same tools with the rights of `author`, and with their shell state and background processes in `session`.
    pub fn for_session(
        &self,
        session: SessionId,
        author: &Author,
        workspace: &Workspace,
    ) -> Result<Self, ToolsError> {
        let sandbox = self.context.sandbox.for_session(session, &author.principal(), workspace)?;
        Ok(Self {
            context: Context { session, author: author.clone(), sandbox, ..self.context.clone() },
            ..self.clone()
        })
    }

    /// Returns the same tools with the `folders` that have been shared with the chat.
    pub fn with_shared(&self, folders: &[String]) -> Self {
        self.with_sandbox(self.context.sandbox.with_shared(folders))
    }

    /// Returns whether these tools can run commands and touch files.
    pub fn reaches_files(&self) -> bool {
        self.context.reaches_files()
    }

    /// Lists the built-in tools. The order is fixed, so that prompt caches hold.
    pub fn builtin(&self) -> Toolbox<'_> {
        let (context, mut toolbox) = (&self.context, Toolbox::default());
        if context.reaches_files() {
            toolbox.add(Shell(context));
            toolbox.add(ProcessTool(context));
            toolbox.add(ReadFile(context));
            toolbox.add(WriteFile(context));
            toolbox.add(EditFile(context));
            toolbox.add(Search(context));
        }
        if self.network == Network::On {
            toolbox.add(WebFetch { context, client: &self.web_client });
            if let Some(engine) = &self.search_engine {
                toolbox.add(WebSearch { context, engine });
            }
        }
        toolbox
    }

    /// Starts the MCP servers in the background.
    pub fn start_mcp_servers(&self) {
        self.mcp_servers.start();
    }

    /// Adds the MCP servers' tools to `toolbox`. Just after the start it waits for servers to list them.
    pub async fn add_mcp_tools<'a>(&'a self, toolbox: &mut Toolbox<'a>) {
        self.mcp_servers.add_tools(&self.context, toolbox).await;
    }

    /// Connects to each MCP server that has an address, and returns its name with the number of its tools, or
    /// with the fault and its cure.
    pub async fn try_remote_mcp_servers(&self) -> Vec<(String, Result<usize, String>)> {
        self.mcp_servers.try_remote().await
    }

    /// Returns whether one of the MCP servers may turn out to have a tool of this name.
    pub fn may_be_mcp_tool(&self, name: &str) -> bool {
        self.mcp_servers.may_have_tool(name)
    }

    /// Returns the folder in which a session's shell starts.
    pub fn folder(&self) -> &Path {
        self.context.sandbox.folder()
    }

    /// Describes the sandbox in one line, for `/status`.
    pub fn sandbox_summary(&self) -> String {
        self.context.sandbox.summary()
    }

    /// Says in plain sentences what the sandbox can't do or enforce here.
    pub fn limitations(&self) -> Vec<String> {
        let fault = self.workspace_fault.get().cloned();
        fault.into_iter().chain(self.context.sandbox.limitations()).collect()
    }

    /// Reads the files that a session is told of when it begins.
    pub async fn surroundings(&self) -> Surroundings {
        let Context { sandbox, approvals, .. } = &self.context;
        Surroundings {
            approvals: approval::describe(*approvals, sandbox.is_enforced()),
            ..surroundings::gather(sandbox).await
        }
    }

    /// Makes the session's next command start in the working folder, wherever its last one ended.
    pub fn return_to_folder(&self) -> io::Result<()> {
        let state = ShellState::load(&self.context.sandbox);
        state.folder.as_ref().map_or(Ok(()), |_| state.without_folder().save(&self.context.sandbox))
    }

    /// Runs one of a goal's checks in a fresh shell. Dropping the future ends it.
    pub async fn run_check(&self, command: &str) -> CheckResult {
        check::run(&self.context.sandbox, command, self.context.timeout).await
    }

    /// Runs a job's gate in a fresh shell. Dropping the future ends it.
    pub async fn run_gate(&self, command: &str) -> GateRun {
        gate::run(&self.context.sandbox, command, self.context.timeout).await
    }

    /// Shortens a long text as a command's output is shortened, and saves the whole in a file that these tools can read.
    pub fn shorten(&self, text: &str) -> String {
        self.context.shorten(text)
    }

    /// Saves a file from a chat in the working folder, and returns its path.
    pub async fn save_upload(&self, file: Document) -> io::Result<PathBuf> {
        files::save_upload(&self.context.sandbox, file).await
    }

    /// Reads a file of up to `largest` bytes, within the file tools' bounds. The error is for the model.
    pub async fn load_file(&self, path: &str, largest: usize) -> Result<Document, String> {
        files::load(&self.context.sandbox, path, largest).await
    }

    /// Returns why a person must approve the reading of a file, if they must.
    pub fn concern_about_reading(&self, path: &str) -> Option<Concern> {
        files::concern_about_reading(&self.context, path)
    }

    /// Returns whether these tools can see a background process with this id, running or not.
    pub fn has_process(&self, id: &str) -> bool {
        self.context.process(id).is_some()
    }

    /// Waits for one of the session's background processes to end. The wait keeps no MCP server alive.
    pub fn wait_for_process(&self, session: SessionId, id: &str) -> impl Future<Output = Wake> + use<> {
        let (processes, id) = (self.context.processes.clone(), id.to_owned());
        async move { processes.wait_for(session, &id).await }
    }

    /// Waits until the background processes that the session has now have all ended.
    pub fn wait_for_processes(&self, session: SessionId) -> impl Future<Output = ()> + use<> {
        let processes = self.context.processes.of(session);
        async move {
            for mut process in processes {
                process.ended().await;
            }
        }
    }

    /// Returns the records of the background processes that were running when Tenax last stopped. Only those of
    /// sessions in which no turn has run since can be trusted, because a running process has a record too.
    pub fn lost_processes(&self) -> Vec<ProcessRecord> {
        ProcessRecord::all(self.context.sandbox.home())
    }

    /// Counts the session's background processes that are running.
    pub fn running_processes(&self, session: SessionId) -> usize {
        self.context.processes.count_running(session)
    }

    /// Lists the sessions that have a background process in `folder`, or in a folder around or within it.
    pub fn sessions_with_processes_in(&self, folder: &Path) -> Vec<SessionId> {
        self.context.processes.sessions_in(folder)
    }

    /// Begins to end the session's background processes, and returns at once.
    pub fn stop_processes(&self, session: SessionId) {
        self.stop_those_processes(|its, _| its == session);
    }

    /// Begins to end the background processes that `is_meant` picks by their session and author, and returns
    /// at once.
    pub fn stop_those_processes(&self, is_meant: impl Fn(SessionId, &Author) -> bool) {
        self.context.processes.stop_those(is_meant);
    }

    /// Ends a deleted session's background processes, and removes its shell state and its private folder.
    pub async fn delete_session(&self, session: SessionId) {
        self.stop_processes(session);
        self.context.sandbox.remove_session(session).await;
    }

    /// Removes the session directories that have not changed for `age`.
    pub async fn prune_session_dirs(&self, age: Duration) {
        self.context.sandbox.session_dir().prune_all(age).await;
    }

    /// Ends the background processes and the MCP servers, and waits until all processes have had their
    /// grace. Call it last, once every call has been dropped.
    pub async fn shut_down(&self) {
        self.context.processes.abandon_all();
        self.mcp_servers.stop();
        self.context.sandbox.supervisor().wait_for_all().await;
    }
}
