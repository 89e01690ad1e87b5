//! The folders that the user has configured, checked so that none exposes Tenax's own files.
//!
//! Landlock can only grant, and a grant covers all that lies beneath it. So Tenax's own files are
//! safe exactly when no granted folder holds them.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use tenax_core::ids::SessionId;
use tenax_core::principal::Principal;

use crate::account::guest_folder;
use crate::config::{Allowance, SandboxConfig};
use crate::error::SandboxError;
use crate::session_dir::SessionDir;

/// The homes and the configured paths, each with its symlinks resolved.
#[derive(Debug)]
pub struct Paths {
    /// Tenax's home.
    pub home: PathBuf,
    /// Tenax's home, and its config and `.env` wherever they really are: people link dotfiles.
    pub own_files: Vec<PathBuf>,
    pub user_home: Option<PathBuf>,
    /// The `HOME` of the owners' commands.
    pub private_home: PathBuf,
    /// The owners' workspace.
    pub workspace: PathBuf,
    pub owners: Allowance,
    pub guests: Allowance,
}

impl Paths {
    pub fn new(config: &SandboxConfig, home: &Path, private_home: &Path) -> Result<Self, SandboxError> {
        let home = fs::create_dir_all(private_home)
            .and_then(|()| home.canonicalize())
            .map_err(unusable("TENAX_HOME", home))?;
        let mut paths = Self {
            own_files: real_paths([home.clone(), home.join("config.yaml"), home.join(".env")]),
            user_home: env::home_dir().and_then(|path| path.canonicalize().ok()),
            private_home: PathBuf::new(),
            workspace: PathBuf::new(),
            owners: Allowance::default(),
            guests: Allowance::default(),
            home,
        };
        paths.private_home = paths.check_folder("TENAX_HOME", private_home)?;
        paths.owners = Allowance {
            read_paths: paths.check_all("tools.read_paths", &config.read_paths)?,
            write_paths: paths.check_all("tools.write_paths", &config.write_paths)?,
            env: config.env.clone(),
            credentials: config.credentials.clone(),
        };
        paths.guests = Allowance {
            read_paths: paths.check_all("tools.guests.read_paths", &config.guests.read_paths)?,
            write_paths: paths.check_all("tools.guests.write_paths", &config.guests.write_paths)?,
            ..config.guests.clone()
        };
        paths.workspace = paths.create_workspace(config)?;
        Ok(paths)
    }

    /// Returns the workspace, and creates it if it is missing.
    fn create_workspace(&self, config: &SandboxConfig) -> Result<PathBuf, SandboxError> {
        let path = self.expand(config.workspace.as_deref().unwrap_or(Path::new("workspace")));
        fs::create_dir_all(&path).map_err(unusable("tools.workspace", &path))?;
        self.check_folder("tools.workspace", &path)
    }

    /// Returns the folder that holds the workspaces of the sessions that share none.
    pub fn private_folders(&self) -> PathBuf {
        self.home.join("private")
    }

    /// Returns the folder that holds every [`SessionDir`].
    pub fn sessions(&self) -> PathBuf {
        self.home.join("sessions")
    }

    pub fn session_dir(&self, session: SessionId, principal: &Principal) -> SessionDir {
        SessionDir::at(self.sessions().join(match guest_folder(principal) {
            None => session.to_string(),
            Some((kind, name)) => format!("{session}.{kind}.{name}"),
        }))
    }

    /// Resolves a folder that `setting` names, and refuses one that exposes Tenax's own files.
    pub fn check_folder(&self, setting: &'static str, path: &Path) -> Result<PathBuf, SandboxError> {
        let folder = self.check(setting, path)?;
        if folder.is_dir() {
            Ok(folder)
        } else {
            Err(unusable(setting, path)(io::ErrorKind::NotADirectory.into()))
        }
    }

    fn check_all(&self, setting: &'static str, paths: &[PathBuf]) -> Result<Vec<PathBuf>, SandboxError> {
        paths.iter().map(|path| self.check(setting, &self.expand(path))).collect()
    }

    fn check(&self, setting: &'static str, path: &Path) -> Result<PathBuf, SandboxError> {
        let path = path.canonicalize().map_err(unusable(setting, path))?;
        if self.exposes_own_files(&path) {
            return Err(SandboxError::HoldsHome { setting, path, home: self.home.clone() });
        }
        Ok(path)
    }

    fn expand(&self, path: &Path) -> PathBuf {
        match (path.strip_prefix("~"), &self.user_home) {
            (Ok(rest), Some(user_home)) => user_home.join(rest),
            _ => self.home.join(path),
        }
    }

    /// Returns whether a grant of `path` would cover Tenax's config, keys or database.
    pub fn exposes_own_files(&self, path: &Path) -> bool {
        holds_any(path, &self.own_files) || path.parent() == Some(&self.home) && !path.is_dir()
    }
}

/// Returns those of `paths` that exist, with their symlinks resolved.
pub fn real_paths(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Vec<PathBuf> {
    paths.into_iter().filter_map(|path| path.as_ref().canonicalize().ok()).collect()
}

/// Returns whether any of `paths` is `folder` or lies beneath it.
pub fn holds_any(folder: &Path, paths: &[PathBuf]) -> bool {
    paths.iter().any(|path| path.starts_with(folder))
}

fn unusable(setting: &'static str, path: &Path) -> impl FnOnce(io::Error) -> SandboxError {
    move |cause| SandboxError::Unusable { setting, path: path.into(), cause }
}
