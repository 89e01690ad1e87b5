//! The sandbox, and the one way into it: [`Sandbox::confine`].
//!
//! Landlock restricts a thread and all that it starts. So each piece of work gets a thread of its
//! own, which restricts itself, opens the file or spawns the shell, and ends. The kernel judges
//! every path as it is opened, which leaves no check for a symlink to outrun.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use tenax_core::ids::SessionId;
use tenax_core::terms::Workspace;
use tokio::runtime::Handle;
use tokio_util::task::TaskTracker;

use crate::config::{Network, SandboxConfig};
use crate::environment::Environment;
use crate::error::SandboxError;
use crate::grants::{self, Access, Grant};
use crate::kernel;
use crate::paths::Paths;
use crate::private_home::HomeFiles;
use crate::review::ReviewRoom;
use crate::session_dir::SessionDir;
use crate::supervisor::Supervisor;

/// The version of Landlock that brought rules for TCP.
const TCP_SINCE: u8 = 4;

/// The kind of work that is done in the sandbox.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// Spawning a command.
    Command,
    /// Using files from the daemon's own process. `/proc` is closed, since `self` would be the daemon.
    Files,
}

/// The bounds within which one session works in one folder. It is cheap to clone.
#[derive(Clone, Debug)]
pub struct Sandbox {
    workspace: PathBuf,
    /// The working folder, which is the workspace unless another has been chosen.
    folder: PathBuf,
    /// The git directories of the working folder that lie in the workspace.
    git_dirs: Vec<PathBuf>,
    /// It is set only in a reviewer's sandbox.
    review: Option<Arc<ReviewRoom>>,
    session_dir: SessionDir,
    /// The foreground commands that this sandbox and its clones have started, until their processes are gone.
    pub(crate) commands: TaskTracker,
    pub(crate) policy: Arc<Policy>,
}

/// The part of a sandbox that is the same for every session and folder.
#[derive(Debug)]
pub(crate) struct Policy {
    /// The version of Landlock that the kernel offers, if any.
    pub landlock: Option<u8>,
    pub config: SandboxConfig,
    pub paths: Paths,
    environment: Environment,
    supervisor: Supervisor,
    /// The grants, which are worked out when the sandbox is first used.
    grants: OnceLock<Vec<Grant>>,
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
        let landlock = kernel::landlock_version();
        if config.network == Network::Off && landlock < Some(TCP_SINCE) {
            return Err(SandboxError::NetworkUnenforceable);
        }
        let paths = Paths::new(config, home, private_home)?;
        let workspace = paths.workspace(config)?;
        let policy = Policy {
            landlock,
            config: config.clone(),
            environment: Environment::new(config, &paths),
            paths,
            supervisor: Supervisor::default(),
            grants: OnceLock::new(),
        };
        Ok(Self {
            folder: workspace.clone(),
            workspace,
            git_dirs: Vec::new(),
            review: None,
            session_dir: policy.paths.session_dir(SessionId(0)),
            commands: TaskTracker::new(),
            policy: Arc::new(policy),
        })
    }

    /// Returns the same sandbox with another workspace.
    pub fn in_workspace(&self, workspace: &Path) -> Result<Self, SandboxError> {
        Ok(self.with_workspace(self.policy.paths.check_folder("the working folder", workspace)?))
    }

    /// Returns the sandbox of one session. A private workspace is made when it is first used.
    pub fn for_session(&self, session: SessionId, workspace: &Workspace) -> Result<Self, SandboxError> {
        let sandbox = match workspace {
            Workspace::Shared => self.clone(),
            Workspace::Private => self.with_workspace(self.policy.paths.private_folder(session)),
            Workspace::At(path) => self.in_workspace(path)?,
        };
        Ok(Self {
            session_dir: self.policy.paths.session_dir(session),
            commands: TaskTracker::new(),
            ..sandbox
        })
    }

    /// Returns the sandbox in which the session `reviewer` looks at the work that was done in this one.
    /// It has no credentials and no network, and can write only a scratch folder of its own.
    pub fn for_review(&self, reviewer: SessionId) -> Self {
        let Policy { config, paths, environment, .. } = &*self.policy;
        let session_dir = paths.session_dir(reviewer);
        let scratch = session_dir.path().join("scratch");
        let environment = environment.for_review(config, paths, &scratch);
        Self { review: Some(Arc::new(ReviewRoom { scratch, environment })), session_dir, ..self.clone() }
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

    /// Returns whether Tenax's home is meant to be closed to commands. If not, a warning says why.
    pub fn guards_home(&self) -> bool {
        self.is_enforced() && self.policy.paths.shared_folder_holding_home().is_none()
    }

    /// Lists all the variables that a fresh shell gets.
    pub(crate) fn environment(&self) -> impl Iterator<Item = (&OsString, &OsString)> {
        self.review.as_ref().map_or(&self.policy.environment, |review| &review.environment).iter()
    }

    /// Runs blocking `work` inside the sandbox. When this returns, the thread that did it is gone.
    pub async fn confine<T: Send + 'static>(
        &self,
        purpose: Purpose,
        work: impl FnOnce() -> io::Result<T> + Send + 'static,
    ) -> io::Result<T> {
        let (sandbox, runtime) = (self.clone(), Handle::current());
        let confined = tokio::task::spawn_blocking(move || {
            sandbox.create_workspace()?;
            if let Some(review) = &sandbox.review {
                sandbox.session_dir.create()?;
                std::fs::create_dir_all(&review.scratch)?;
            }
            let grants = sandbox.grants();
            let grants =
                grants.iter().filter(|grant| purpose == Purpose::Command || !grant.path.starts_with("/proc"));
            kernel::confine(grants, sandbox.policy.config.network, || {
                if sandbox.is_for_review() && purpose == Purpose::Command {
                    kernel::forbid_sockets()?;
                }
                let _runtime = runtime.enter();
                work()
            })
        });
        confined.await?
    }

    fn grants(&self) -> Vec<Grant> {
        let Self { workspace, folder, git_dirs, review, session_dir, policy, .. } = self;
        let mut grants = policy.grants.get_or_init(|| policy.prepare()).clone();
        let grant = |access| move |path: &Path| Grant { path: path.to_owned(), access };
        grants.extend([workspace, session_dir.path()].map(grant(Access::Read)));
        grants.extend(git_dirs.iter().chain([folder]).map(PathBuf::as_path).map(grant(Access::Write)));
        let Some(review) = review else { return grants };
        let logins = grants::of_logins(&policy.config, &policy.paths, &policy.environment);
        review.restrict(grants, &policy.paths, &logins, folder)
    }
}

impl Policy {
    /// Fills the private home, and returns the grants.
    fn prepare(&self) -> Vec<Grant> {
        let grants = grants::list(&self.config, &self.paths, &self.environment);
        // Commands can plant symlinks in the private home, so we too write there from the inside.
        let files = HomeFiles::gather(self.paths.user_home.as_deref(), &self.config.credentials);
        let write = || files.write_to(&self.paths.private_home);
        if let Err(error) = kernel::confine(&grants, self.config.network, write) {
            tracing::warn!(%error, "commands will lack your git identity or registry settings");
        }
        grants
    }
}
