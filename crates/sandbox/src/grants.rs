//! The list of paths that commands can read, write and connect to.

use std::path::PathBuf;
use std::{env, fs};

use crate::config::{Credential, Network, SandboxConfig};
use crate::environment::{CERTIFICATES, Environment};
use crate::paths::{Paths, SHARED_FOLDERS, holds_any, real_paths};
use crate::toolchains;

#[rustfmt::skip]
const SYSTEM_FOLDERS: &[&str] = &[
    "/bin", "/etc", "/gnu", "/lib", "/lib32", "/lib64", "/nix", "/opt", "/proc", "/sbin", "/snap", "/sys", "/usr",
    "/var/cache/fontconfig", "/var/lib/dpkg", "/var/lib/rpm",
    // Often a link into /run.
    "/etc/resolv.conf",
];
/// The devices that commands can write. `/dev/tty` is left out, so that a password prompt fails at
/// once and does not wait for the time limit.
const DEVICES: &[&str] =
    &["/dev/full", "/dev/null", "/dev/ptmx", "/dev/pts", "/dev/random", "/dev/urandom", "/dev/zero"];
/// The sockets through which the C library looks up hosts and users.
const NAME_SERVICES: &[&str] =
    &["/run/nscd", "/run/systemd/resolve", "/run/systemd/userdb", "/var/lib/sss/pipes"];

/// The right to use a file, or a folder and all that lies beneath it.
#[derive(Clone, Debug)]
pub struct Grant {
    /// A path with no symlink in it.
    pub path: PathBuf,
    #[cfg_attr(not(target_os = "linux"), expect(dead_code, reason = "only Landlock reads it"))]
    pub access: Access,
}

/// The kind of use that a grant allows.
#[derive(Clone, Copy, Debug)]
pub enum Access {
    Read,
    Write,
    /// Connecting to Unix sockets that are served from outside the command. It is not part of
    /// `Write`, since `/tmp` has those of tmux, X11 and ssh-agent.
    Connect,
}

/// Lists the grants that are the same in every working folder.
pub fn list(config: &SandboxConfig, paths: &Paths, environment: &Environment) -> Vec<Grant> {
    let mut write = real_paths(SHARED_FOLDERS.iter().chain(DEVICES));
    write.push(paths.private_home.clone());
    write.extend_from_slice(&paths.write_paths);

    let user_home = paths.user_home.as_deref();
    let cargo_home =
        env::var_os("CARGO_HOME").map(PathBuf::from).or(user_home.map(|home| home.join(".cargo")));
    let mut private = paths.own_files.clone();
    private.extend(paths.user_home.clone());
    private.extend(cargo_home.iter().flat_map(|cargo_home| toolchains::cargo_logins(cargo_home)));

    let mut implied = toolchains::folders(environment, user_home, &write);
    implied.extend(real_paths(CERTIFICATES.iter().filter_map(|name| environment.get(name))));
    implied.extend(config.find_read_paths.into_iter().flat_map(|find| find(&paths.home)));
    implied.extend(of_logins(config, paths, environment));
    let mut connect = paths.write_paths.clone();
    if config.credentials.contains(&Credential::SshAgent) {
        connect.extend(real_paths(environment.get("SSH_AUTH_SOCK")));
    }
    if config.network == Network::On {
        connect.extend(real_paths(NAME_SERVICES));
    }
    implied.retain(|path| !paths.exposes_own_files(path) && !holds_any(path, &private));

    let mut read = paths.read_paths.clone();
    read.extend(implied);
    read.extend(real_paths(SYSTEM_FOLDERS).into_iter().flat_map(|folder| around(folder, &private)));

    [(read, Access::Read), (write, Access::Write), (connect, Access::Connect)]
        .into_iter()
        .flat_map(|(granted, access)| granted.into_iter().map(move |path| Grant { path, access }))
        .collect()
}

/// Lists the paths that commands read only because of `tools.credentials`.
pub fn of_logins(config: &SandboxConfig, paths: &Paths, environment: &Environment) -> Vec<PathBuf> {
    let mut logins = Vec::new();
    if config.credentials.contains(&Credential::Gh) {
        logins.extend(real_paths(environment.get("GH_CONFIG_DIR")));
    }
    if let Some(home) =
        paths.user_home.as_ref().filter(|_| config.credentials.contains(&Credential::SshAgent))
    {
        logins.extend(real_paths([home.join(".ssh/config"), home.join(".ssh/known_hosts")]));
    }
    logins
}

/// Returns the fewest paths that cover `path` but nothing `private`, for a home such as `/opt/tenax`.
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
