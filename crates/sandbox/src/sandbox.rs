//! The sandbox of one principal, in one session and folder.

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tenax_core::ids::SessionId;
use tenax_core::principal::Principal;
use tenax_core::terms::Workspace;
use tokio_util::task::TaskTracker;

use crate::account::Account;
use crate::config::SandboxConfig;
use crate::error::SandboxError;
use crate::grants::TMP;
use crate::policy::Policy;
use crate::review::ReviewerSetup;
use crate::session_dir::SessionDir;
use crate::supervisor::Supervisor;

/// The bounds within which one principal works, in one session and folder. It is cheap to clone.
#[derive(Clone, Debug)]
pub struct Sandbox {
    workspace: PathBuf,
    /// The working folder, which is the workspace unless another has been chosen.
    folder: PathBuf,
    /// The git directories of the working folder that lie in the workspace or in a shared folder.
    pub(crate) git_dirs: Vec<PathBuf>,
    /// The folders that an owner has shared with the chat.
    pub(crate) shared: Vec<PathBuf>,
    /// It is set only in a reviewer's sandbox.
    pub(crate) review: Option<Arc<ReviewerSetup>>,
    session_dir: SessionDir,
    /// The foreground commands that this sandbox and its clones have started, until their processes are gone.
    pub(crate) commands: TaskTracker,
    pub(crate) account: Arc<Account>,
    pub(crate) policy: Arc<Policy>,
}

impl Sandbox {
    /// Checks the configured paths and creates the workspace. `home` is Tenax's home.
    pub fn new(config: &SandboxConfig, home: &Path) -> Result<Self, SandboxError> {
        Self::with_private_home(config, home, &home.join("sandbox-home"))
    }

    /// Does as [`new`](Self::new), with `private_home` as the `HOME` of commands.
    pub fn with_private_home(
        config: &SandboxConfig,
        home: &Path,
        private_home: &Path,
    ) -> Result<Self, SandboxError> {
        Policy::new(config, home, private_home).map(Self::with_policy)
    }

    /// Makes the sandbox that follows this one when the settings change. The two share their supervisor and their
    /// watchdog, so the limits on memory and processes stay as they are.
    pub fn reconfigured(&self, config: &SandboxConfig) -> Result<Self, SandboxError> {
        let mut policy = Policy::new(config, self.home(), &self.policy.paths.private_home)?;
        policy.supervisor = self.policy.supervisor.clone();
        policy.watchdog = self.policy.watchdog.clone();
        Ok(Self::with_policy(policy))
    }

    fn with_policy(policy: Policy) -> Self {
        let policy = Arc::new(policy);
        Self {
            folder: policy.paths.workspace.clone(),
            workspace: policy.paths.workspace.clone(),
            git_dirs: Vec::new(),
            shared: Vec::new(),
            review: None,
            session_dir: policy.paths.session_dir(SessionId(0), &Principal::Owner),
            commands: TaskTracker::new(),
            account: policy.account(&Principal::Owner),
            policy,
        }
    }

    /// Returns the same sandbox with another workspace.
    pub fn in_workspace(&self, workspace: &Path) -> Result<Self, SandboxError> {
        Ok(self.with_workspace(self.policy.paths.check_folder("the working folder", workspace)?))
    }

    /// Returns the sandbox of `principal` in one session. Its folders are made when it is first used.
    ///
    /// Only an owner can work at a path of their choice. A member or a route gets its own folder instead.
    pub fn for_session(
        &self,
        session: SessionId,
        principal: &Principal,
        workspace: &Workspace,
    ) -> Result<Self, SandboxError> {
        let (paths, account) = (&self.policy.paths, self.policy.account(principal));
        let sandbox = match workspace {
            Workspace::Private => self.with_workspace(paths.private_folders().join(session.to_string())),
            Workspace::At(path) if account.is_owner() => self.in_workspace(path)?,
            Workspace::Shared if principal == self.principal() => self.clone(),
            Workspace::Shared | Workspace::At(_) => self.with_workspace(account.workspace.clone()),
        };
        let session_dir = paths.session_dir(session, principal);
        Ok(Self { session_dir, commands: TaskTracker::new(), account, ..sandbox })
    }

    /// Returns the same sandbox with `folders` writable too. One that is gone, leads through a link or
    /// holds Tenax's own files is left out.
    pub fn with_shared(&self, folders: &[String]) -> Self {
        let is_sound =
            |path: &PathBuf| self.policy.paths.check_folder("", path).is_ok_and(|real| real == *path);
        Self { shared: folders.iter().map(PathBuf::from).filter(is_sound).collect(), ..self.clone() }
    }

    /// Returns the sandbox in which the session `reviewer` looks at the work that was done in this one.
    /// It has no credentials and no network, and can write only a scratch folder of its own.
    pub fn for_review(&self, reviewer: SessionId) -> Self {
        let session_dir = self.policy.paths.session_dir(reviewer, self.principal());
        let scratch = session_dir.path().join("scratch");
        let environment = self.account.environment.for_review(&self.account, &scratch);
        Self { review: Some(Arc::new(ReviewerSetup { scratch, environment })), session_dir, ..self.clone() }
    }

    /// Returns the same sandbox for the session `child`, which has a shell state of its own.
    pub fn for_child(&self, child: SessionId) -> Self {
        Self { session_dir: self.policy.paths.session_dir(child, self.principal()), ..self.clone() }
    }

    pub fn principal(&self) -> &Principal {
        &self.account.principal
    }

    pub(crate) fn narrowed(&self, folder: PathBuf, git_dirs: Vec<PathBuf>) -> Self {
        Self { folder, git_dirs, ..self.clone() }
    }

    fn with_workspace(&self, workspace: PathBuf) -> Self {
        Self { folder: workspace.clone(), workspace, git_dirs: Vec::new(), ..self.clone() }
    }

    pub fn session_dir(&self) -> &SessionDir {
        &self.session_dir
    }

    /// Returns the supervisor of the commands of every session.
    pub fn supervisor(&self) -> &Supervisor {
        &self.policy.supervisor
    }

    /// Returns Tenax's home.
    pub fn home(&self) -> &Path {
        &self.policy.paths.home
    }

    pub fn workspace(&self) -> &Path {
        &self.workspace
    }

    /// Makes the workspace if it is missing. A private one may be new, and a command may have deleted any.
    pub fn create_workspace(&self) -> io::Result<()> {
        std::fs::create_dir_all(&self.workspace)
    }

    pub fn is_for_review(&self) -> bool {
        self.review.is_some()
    }

    /// Waits until the processes of the foreground commands that were started here are gone. After a
    /// command is dropped, that takes up to its grace.
    pub async fn wait_for_commands(&self) {
        self.commands.close();
        self.commands.wait().await;
    }

    /// Returns the working folder.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Returns whether the kernel enforces the sandbox. If not, commands can reach all that the user can.
    pub fn is_enforced(&self) -> bool {
        self.policy.landlock.is_some()
    }

    /// Returns whether members and routes can be kept from each other's files and from the owners'.
    pub fn keeps_people_apart(&self) -> bool {
        self.is_enforced()
    }

    /// Lists all the variables that a fresh shell gets.
    pub(crate) fn environment(&self) -> impl Iterator<Item = (&OsStr, &OsStr)> {
        let variables = self.review.as_ref().map_or(&self.account.environment, |review| &review.environment);
        let needs_temp = self.is_enforced() && variables.get("TMPDIR").is_none() && !self.opens_scratch(TMP);
        variables.iter().chain(needs_temp.then(|| ("TMPDIR".as_ref(), self.account.temp.as_os_str())))
    }
}
