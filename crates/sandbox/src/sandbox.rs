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
use tenax_core::terms::Folder;
use tokio::runtime::Handle;

use crate::config::{Network, SandboxConfig};
use crate::environment::Environment;
use crate::error::SandboxError;
use crate::grants::{self, Access, Grant};
use crate::kernel;
use crate::paths::Paths;
use crate::private_home::HomeFiles;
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
    folder: PathBuf,
    session_dir: SessionDir,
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
        let folder = paths.workspace(config)?;
        let policy = Policy {
            landlock,
            config: config.clone(),
            environment: Environment::new(config, &paths),
            paths,
            supervisor: Supervisor::default(),
            grants: OnceLock::new(),
        };
        Ok(Self { folder, session_dir: policy.paths.session_dir(SessionId(0)), policy: Arc::new(policy) })
    }

    /// Returns the same sandbox with `folder` in place of its working folder.
    pub fn in_folder(&self, folder: &Path) -> Result<Self, SandboxError> {
        let folder = self.policy.paths.check_folder("the working folder", folder)?;
        Ok(Self { folder, ..self.clone() })
    }

    /// Returns the sandbox of one session. A private folder is made when it is first used.
    pub fn for_session(&self, session: SessionId, folder: &Folder) -> Result<Self, SandboxError> {
        let sandbox = match folder {
            Folder::Workspace => self.clone(),
            Folder::Private => Self { folder: self.policy.paths.private_folder(session), ..self.clone() },
            Folder::At(path) => self.in_folder(path)?,
        };
        Ok(Self { session_dir: self.policy.paths.session_dir(session), ..sandbox })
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
        self.policy.environment.iter()
    }

    /// Runs blocking `work` inside the sandbox. When this returns, the thread that did it is gone.
    pub async fn confine<T: Send + 'static>(
        &self,
        purpose: Purpose,
        work: impl FnOnce() -> io::Result<T> + Send + 'static,
    ) -> io::Result<T> {
        let (sandbox, runtime) = (self.clone(), Handle::current());
        let confined = tokio::task::spawn_blocking(move || {
            let Self { folder, session_dir, policy } = &sandbox;
            // A command may have deleted it, and nothing could start without it.
            std::fs::create_dir_all(folder)?;
            let folder = Grant { path: folder.clone(), access: Access::Write };
            let session_dir = Grant { path: session_dir.path().to_owned(), access: Access::Read };
            let grants = policy.grants.get_or_init(|| policy.prepare()).iter().chain([&folder, &session_dir]);
            let grants =
                grants.filter(|grant| purpose == Purpose::Command || !grant.path.starts_with("/proc"));
            kernel::confine(grants, policy.config.network, || {
                let _runtime = runtime.enter();
                work()
            })
        });
        confined.await?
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
