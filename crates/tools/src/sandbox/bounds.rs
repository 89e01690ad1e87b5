//! Which paths are granted. Landlock can only grant, and a grant covers all that lies beneath it,
//! so Tenax's own files are safe exactly when no granted folder holds them.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use tenax_core::ids::SessionId;

use super::environment::{CERTIFICATES, Environment};
use super::toolchains;
use crate::session_dir::SessionDir;
use crate::skills::{self, SKILLS};
use crate::{Credential, Network, ToolsConfig, ToolsError};

#[rustfmt::skip]
const SYSTEM_FOLDERS: &[&str] = &[
    "/bin", "/etc", "/gnu", "/lib", "/lib32", "/lib64", "/nix", "/opt", "/proc", "/sbin", "/snap", "/sys", "/usr",
    "/var/cache/fontconfig", "/var/lib/dpkg", "/var/lib/rpm",
    // Often a link into /run.
    "/etc/resolv.conf",
];
const SHARED_FOLDERS: &[&str] = &["/tmp", "/dev/shm"];
/// Not `/dev/tty`: a password prompt should fail at once, not wait for the time limit.
const DEVICES: &[&str] =
    &["/dev/full", "/dev/null", "/dev/ptmx", "/dev/pts", "/dev/random", "/dev/urandom", "/dev/zero"];
/// The sockets through which the C library looks up hosts and users.
const NAME_SERVICES: &[&str] =
    &["/run/nscd", "/run/systemd/resolve", "/run/systemd/userdb", "/var/lib/sss/pipes"];

#[derive(Clone, Debug)]
pub struct Grant {
    /// Has no symlink in it.
    pub path: PathBuf,
    #[cfg_attr(not(target_os = "linux"), expect(dead_code, reason = "only Landlock reads it"))]
    pub access: Access,
}

#[derive(Clone, Copy, Debug)]
pub enum Access {
    Read,
    Write,
    /// To Unix sockets that are served from outside the command. It is not part of `Write`, since
    /// `/tmp` has those of tmux, X11 and ssh-agent.
    Connect,
}

#[derive(Debug)]
pub struct Bounds {
    pub home: PathBuf,
    /// Tenax's home, and its config and `.env` wherever they really are: people link dotfiles.
    own_files: Vec<PathBuf>,
    pub user_home: Option<PathBuf>,
    /// The `HOME` of commands.
    pub private_home: PathBuf,
    read_paths: Vec<PathBuf>,
    write_paths: Vec<PathBuf>,
}

impl Bounds {
    pub fn new(config: &ToolsConfig, home: &Path, private_home: &Path) -> Result<Self, ToolsError> {
        let home = fs::create_dir_all(private_home)
            .and_then(|()| fs::create_dir_all(home.join(SKILLS)))
            .and_then(|()| home.canonicalize())
            .map_err(unusable("TENAX_HOME", home))?;
        let mut bounds = Self {
            own_files: real_paths([home.clone(), home.join("config.yaml"), home.join(".env")]),
            user_home: env::home_dir().and_then(|path| path.canonicalize().ok()),
            private_home: PathBuf::new(),
            read_paths: Vec::new(),
            write_paths: Vec::new(),
            home,
        };
        bounds.private_home = bounds.admit_folder("TENAX_HOME", private_home)?;
        bounds.read_paths = bounds.admit_all("tools.read_paths", &config.read_paths)?;
        bounds.write_paths = bounds.admit_all("tools.write_paths", &config.write_paths)?;
        Ok(bounds)
    }

    /// Creates it if it is missing.
    pub fn workspace(&self, config: &ToolsConfig) -> Result<PathBuf, ToolsError> {
        let path = self.expand(config.workspace.as_deref().unwrap_or(Path::new("workspace")));
        fs::create_dir_all(&path).map_err(unusable("tools.workspace", &path))?;
        self.admit_folder("tools.workspace", &path)
    }

    pub fn private_folder(&self, session: SessionId) -> PathBuf {
        self.home.join("private").join(session.to_string())
    }

    pub fn session_dir(&self, session: SessionId) -> SessionDir {
        SessionDir(self.home.join("sessions").join(session.to_string()))
    }

    pub fn admit_folder(&self, setting: &'static str, path: &Path) -> Result<PathBuf, ToolsError> {
        let folder = self.admit(setting, path)?;
        if folder.is_dir() {
            Ok(folder)
        } else {
            Err(unusable(setting, path)(io::ErrorKind::NotADirectory.into()))
        }
    }

    fn admit_all(&self, setting: &'static str, paths: &[PathBuf]) -> Result<Vec<PathBuf>, ToolsError> {
        paths.iter().map(|path| self.admit(setting, &self.expand(path))).collect()
    }

    fn admit(&self, setting: &'static str, path: &Path) -> Result<PathBuf, ToolsError> {
        let path = path.canonicalize().map_err(unusable(setting, path))?;
        if self.exposes_own_files(&path) {
            return Err(ToolsError::HoldsHome { setting, path, home: self.home.clone() });
        }
        Ok(path)
    }

    fn expand(&self, path: &Path) -> PathBuf {
        match (path.strip_prefix("~"), &self.user_home) {
            (Ok(rest), Some(user_home)) => user_home.join(rest),
            _ => self.home.join(path),
        }
    }

    fn exposes_own_files(&self, path: &Path) -> bool {
        holds_any(path, &self.own_files) || path.parent() == Some(&self.home) && !path.is_dir()
    }

    pub fn shared_folder_holding_home(&self) -> Option<&'static str> {
        let holds_home = |folder: &&str| real_paths([folder]).iter().any(|real| self.home.starts_with(real));
        SHARED_FOLDERS.iter().copied().find(holds_home)
    }

    /// All but the working folder.
    pub fn grants(&self, environment: &Environment, network: Network, logins: &[Credential]) -> Vec<Grant> {
        let mut write = real_paths(SHARED_FOLDERS.iter().chain(DEVICES));
        write.push(self.private_home.clone());
        write.extend_from_slice(&self.write_paths);

        let user_home = self.user_home.as_deref();
        let cargo_home =
            env::var_os("CARGO_HOME").map(PathBuf::from).or(user_home.map(|home| home.join(".cargo")));
        let mut private = self.own_files.clone();
        private.extend(self.user_home.clone());
        private.extend(cargo_home.iter().flat_map(|cargo_home| toolchains::cargo_logins(cargo_home)));

        let mut implied = toolchains::folders(environment, user_home, &write);
        implied.extend(real_paths(CERTIFICATES.iter().filter_map(|name| environment.get(name))));
        implied.extend(skills::folders(&self.home));
        let mut connect = self.write_paths.clone();
        if logins.contains(&Credential::Gh) {
            implied.extend(real_paths(environment.get("GH_CONFIG_DIR")));
        }
        if logins.contains(&Credential::SshAgent) {
            connect.extend(real_paths(environment.get("SSH_AUTH_SOCK")));
            let settings = user_home.map(|home| [home.join(".ssh/config"), home.join(".ssh/known_hosts")]);
            implied.extend(real_paths(settings.into_iter().flatten()));
        }
        if network == Network::On {
            connect.extend(real_paths(NAME_SERVICES));
        }
        implied.retain(|path| !self.exposes_own_files(path) && !holds_any(path, &private));

        let mut read = self.read_paths.clone();
        read.extend(implied);
        read.extend(real_paths(SYSTEM_FOLDERS).into_iter().flat_map(|folder| around(folder, &private)));

        [(read, Access::Read), (write, Access::Write), (connect, Access::Connect)]
            .into_iter()
            .flat_map(|(paths, access)| paths.into_iter().map(move |path| Grant { path, access }))
            .collect()
    }
}

/// Those of `paths` that exist, with their symlinks resolved.
pub fn real_paths(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Vec<PathBuf> {
    paths.into_iter().filter_map(|path| path.as_ref().canonicalize().ok()).collect()
}

fn holds_any(folder: &Path, paths: &[PathBuf]) -> bool {
    paths.iter().any(|path| path.starts_with(folder))
}

/// The fewest paths that cover `path` but nothing `private`, for a home such as `/opt/tenax`.
fn around(path: PathBuf, private: &[PathBuf]) -> Vec<PathBuf> {
    if private.contains(&path) {
        return Vec::new();
    }
    if !holds_any(&path, private) {
        return vec![path];
    }
    let entries = fs::read_dir(path).into_iter().flatten().flatten();
    entries.flat_map(|entry| around(entry.path(), private)).collect()
}

fn unusable(setting: &'static str, path: &Path) -> impl FnOnce(io::Error) -> ToolsError {
    move |cause| ToolsError::Unusable { setting, path: path.into(), cause }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_system_folder_that_holds_the_home_is_granted_around_it() {
        let opt = tempfile::tempdir().unwrap();
        for folder in ["java", "apps/other", "apps/tenax/workspace"] {
            fs::create_dir_all(opt.path().join(folder)).unwrap();
        }
        let mut granted = around(opt.path().into(), &[opt.path().join("apps/tenax")]);
        granted.sort();
        assert_eq!(granted, [opt.path().join("apps/other"), opt.path().join("java")]);
    }
}
