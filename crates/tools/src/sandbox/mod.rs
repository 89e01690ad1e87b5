//! What commands and file tools can reach, and the one way in: [`Sandbox::confine`].
//!
//! Landlock restricts a thread and all that it starts. So each piece of work gets a thread of its
//! own, which restricts itself, opens the file or spawns the shell, and ends. The kernel judges
//! every path as it is opened, which leaves no check for a symlink to outrun.

mod bounds;
mod environment;
#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "elsewhere.rs")]
mod kernel;
mod private_home;
mod toolchains;
mod wording;

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use tenax_core::ids::SessionId;
use tenax_core::terms::Folder;
use tokio::runtime::Handle;

use self::bounds::{Access, Bounds, Grant};
use self::environment::Environment;
use crate::command::ShellState;
use crate::session_dir::SessionDir;
use crate::{Credential, Network, ToolsConfig, ToolsError};

/// The versions of Landlock that brought what we use.
const TCP_SINCE: u8 = 4;
const SIGNALS_SINCE: u8 = 6;
const SOCKET_FILES_SINCE: u8 = 9;
const UDP_SINCE: u8 = 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    Command,
    /// Less `/proc`, where `self` would be the daemon.
    Files,
}

#[derive(Clone, Debug)]
pub struct Sandbox {
    folder: PathBuf,
    session_dir: SessionDir,
    policy: Arc<Policy>,
}

/// The part that is the same in every folder.
#[derive(Debug)]
struct Policy {
    /// The version that the kernel offers, if any.
    landlock: Option<u8>,
    network: Network,
    credentials: Vec<Credential>,
    bounds: Bounds,
    environment: Environment,
    /// Worked out at the first call, when the private home is furnished too.
    grants: OnceLock<Vec<Grant>>,
}

impl Sandbox {
    pub fn new(config: &ToolsConfig, home: &Path) -> Result<Self, ToolsError> {
        Self::with_private_home(config, home, &home.join("sandbox-home"))
    }

    /// `private_home` is the `HOME` of commands.
    pub fn with_private_home(
        config: &ToolsConfig,
        home: &Path,
        private_home: &Path,
    ) -> Result<Self, ToolsError> {
        let landlock = kernel::landlock_version();
        if config.network == Network::Off && landlock < Some(TCP_SINCE) {
            return Err(ToolsError::NetworkUnenforceable);
        }
        let bounds = Bounds::new(config, home, private_home)?;
        let folder = bounds.workspace(config)?;
        let policy = Policy {
            landlock,
            network: config.network,
            credentials: config.credentials.clone(),
            environment: Environment::new(config, &bounds),
            bounds,
            grants: OnceLock::new(),
        };
        Ok(Self { folder, session_dir: policy.bounds.session_dir(SessionId(0)), policy: Arc::new(policy) })
    }

    pub fn in_folder(&self, folder: &Path) -> Result<Self, ToolsError> {
        let folder = self.policy.bounds.admit_folder("the working folder", folder)?;
        Ok(Self { folder, ..self.clone() })
    }

    /// A private folder is made when it is first used.
    pub fn for_session(&self, session: SessionId, folder: &Folder) -> Result<Self, ToolsError> {
        let sandbox = match folder {
            Folder::Workspace => self.clone(),
            Folder::Private => Self { folder: self.policy.bounds.private_folder(session), ..self.clone() },
            Folder::At(path) => self.in_folder(path)?,
        };
        Ok(Self { session_dir: self.policy.bounds.session_dir(session), ..sandbox })
    }

    pub fn session_dir(&self) -> &SessionDir {
        &self.session_dir
    }

    /// Tenax's own.
    pub fn home(&self) -> &Path {
        &self.policy.bounds.home
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn is_enforced(&self) -> bool {
        self.policy.landlock.is_some()
    }

    /// Whether commands are meant to find Tenax's home shut. If not, there is a warning that says why.
    pub fn guards_home(&self) -> bool {
        self.is_enforced() && self.policy.bounds.shared_folder_holding_home().is_none()
    }

    /// All the variables that a command gets.
    pub fn environment(&self) -> impl Iterator<Item = (&OsString, &OsString)> {
        self.policy.environment.iter()
    }

    /// The file that a command would mean by `path`.
    pub fn resolve(&self, path: &str) -> PathBuf {
        let path = Path::new(path);
        match path.strip_prefix("~") {
            Ok(rest) => self.policy.bounds.private_home.join(rest),
            Err(_) => ShellState::load(self).folder(self).join(path),
        }
    }

    /// Runs blocking `work` inside the sandbox. When this returns, the thread that did it is gone.
    pub async fn confine<T: Send + 'static>(
        self: &Arc<Self>,
        reach: Reach,
        work: impl FnOnce() -> io::Result<T> + Send + 'static,
    ) -> io::Result<T> {
        let (sandbox, runtime) = (Arc::clone(self), Handle::current());
        let confined = tokio::task::spawn_blocking(move || {
            let Self { folder, session_dir, policy } = &*sandbox;
            // A command may have deleted it, and nothing could start without it.
            std::fs::create_dir_all(folder)?;
            let folder = Grant { path: folder.clone(), access: Access::Write };
            let session_dir = Grant { path: session_dir.0.clone(), access: Access::Read };
            let grants = policy.grants.get_or_init(|| policy.prepare()).iter().chain([&folder, &session_dir]);
            let grants = grants.filter(|grant| reach == Reach::Command || !grant.path.starts_with("/proc"));
            kernel::confine(grants, policy.network, || {
                let _runtime = runtime.enter();
                work()
            })
        });
        confined.await?
    }
}

impl Policy {
    fn prepare(&self) -> Vec<Grant> {
        let grants = self.bounds.grants(&self.environment, self.network, &self.credentials);
        // Commands can plant symlinks in the private home, so we too write there from the inside.
        let furniture = private_home::Furniture::gather(self.bounds.user_home.as_deref(), &self.credentials);
        let furnish = || furniture.place_in(&self.bounds.private_home);
        if let Err(error) = kernel::confine(&grants, self.network, furnish) {
            tracing::warn!(%error, "commands will lack your git identity or registry settings");
        }
        grants
    }
}
