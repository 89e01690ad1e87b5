//! The list of paths that commands can read, write and connect to.

use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::account::Account;
use crate::config::{Credential, Network};
use crate::environment::CERTIFICATES;
use crate::paths::{Paths, holds_any, real_paths};
use crate::policy::Policy;
use crate::private_home::HomeFiles;
use crate::sandbox::Sandbox;
use crate::service::Service;
use crate::system_folders::SystemFolders;
use crate::{addresses, toolchains};

/// The devices that commands can write. `/dev/tty` is left out, so that a password prompt fails at
/// once and does not wait for the time limit.
const DEVICES: &[&str] = &["/dev/full", "/dev/null", "/dev/ptmx", "/dev/random", "/dev/urandom", "/dev/zero"];
/// The terminals. Guests don't get this folder, since it has those at which people are typing.
const TERMINALS: &str = "/dev/pts";
/// The sockets through which the C library looks up hosts and users.
const NAME_SERVICES: &[&str] =
    &["/run/avahi-daemon", "/run/nscd", "/run/systemd/resolve", "/run/systemd/userdb", "/var/lib/sss/pipes"];
/// The files in which package managers are told of mirrors for the whole machine.
const SYSTEM_REGISTRY_SETTINGS: &[&str] =
    &["/etc/npmrc", "/etc/pip.conf", "/usr/etc/npmrc", "/usr/local/etc/npmrc"];
pub const TMP: &str = "/tmp";
pub const SHARED_MEMORY: &str = "/dev/shm";

/// The right to use a file, or a folder and all that lies beneath it.
#[derive(Clone, Debug)]
pub struct Grant {
    /// A path with no symlink in it.
    pub path: PathBuf,
    pub access: Access,
}

/// The kind of use that a grant allows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Seeing the names in a folder.
    List,
    Read,
    Write,
    /// Connecting to Unix sockets, whoever serves them. It is not part of `Write`, since `/tmp` has
    /// those of tmux, X11 and ssh-agent.
    Connect,
}

/// The grants of an account that are the same in every working folder.
#[derive(Debug)]
pub struct StandingGrants {
    listed: Vec<Grant>,
    system: SystemFolders,
    /// The proxies and mirrors that commands are told of, which they may reach even on this machine.
    #[cfg_attr(not(target_os = "linux"), expect(dead_code, reason = "only the guard reads them"))]
    pub mirrors: Vec<Service>,
    /// Whether a password was taken out of the address of one of them.
    pub lacks_password: bool,
}

impl StandingGrants {
    pub fn new(policy: &Policy, account: &Account, files: &HomeFiles) -> Self {
        let Policy { config, paths, .. } = policy;
        let Account { allowance, environment, .. } = account;
        let mut write = real_paths(DEVICES.iter().chain(account.is_owner().then_some(&TERMINALS)));
        write.extend([account.home.clone(), account.temp.clone()]);
        write.extend_from_slice(&allowance.write_paths);

        let user_home = paths.user_home.as_deref();
        let cargo_home =
            env::var_os("CARGO_HOME").map(PathBuf::from).or(user_home.map(|home| home.join(".cargo")));
        let mut private = paths.own_files.clone();
        private.extend(paths.user_home.clone());
        private.extend(cargo_home.iter().flat_map(|cargo_home| toolchains::cargo_logins(cargo_home)));

        let writable = [write.clone(), real_paths([TMP, SHARED_MEMORY])].concat();
        let mut implied = toolchains::folders(account, user_home, &writable);
        if !account.is_owner() {
            let owners = [&[paths.workspace.clone(), paths.private_home.clone()], &*paths.owners.write_paths];
            let owners = owners.concat();
            implied.retain(|path| !owners.iter().any(|folder| path.starts_with(folder)));
            private.extend(owners);
        }
        implied.extend(real_paths(CERTIFICATES.iter().filter_map(|name| environment.get(name))));
        implied.extend(config.find_read_paths.into_iter().flat_map(|find| find(&paths.home)));
        implied.extend(of_logins(paths, account));
        implied.retain(|path| !paths.exposes_own_files(path) && !holds_any(path, &private));

        let mut connect = allowance.write_paths.clone();
        if account.has(Credential::SshAgent) {
            connect.extend(real_paths(environment.get("SSH_AUTH_SOCK")));
        }
        if config.network == Network::On {
            connect.extend(real_paths(NAME_SERVICES));
        }
        let read = [allowance.read_paths.clone(), implied].concat();
        let listed = [(read, Access::Read), (write, Access::Write), (connect, Access::Connect)]
            .into_iter()
            .flat_map(|(granted, access)| granted.into_iter().map(move |path| Grant { path, access }));
        let system_wide: Vec<_> = SYSTEM_REGISTRY_SETTINGS.iter().flat_map(fs::read_to_string).collect();
        let settings = files.registry_settings().chain(system_wide.iter().map(String::as_str));
        let settings =
            settings.flat_map(str::lines).filter(|line| !line.trim_start().starts_with(['#', ';']));
        let mirrors = environment.addresses().chain(settings).flat_map(addresses::services);
        // Without a guard to hand a guest its own part of `/proc`, too many programs would fail.
        let hides_processes = !account.is_owner() && policy.is_guarded();
        Self {
            listed: listed.collect(),
            system: SystemFolders::new(private, hides_processes),
            mirrors: mirrors.collect(),
            lacks_password: files.lacks_password || environment.lacks_password,
        }
    }
}

impl Sandbox {
    /// Returns the grants of the sandbox's account. It blocks until the account has been prepared.
    pub(crate) fn standing(&self) -> &StandingGrants {
        self.account.grants.get_or_init(|| self.policy.prepare(&self.account))
    }

    /// Lists all that this sandbox grants. It blocks.
    pub(crate) fn grants(&self) -> Vec<Grant> {
        let standing = self.standing();
        let mut grants = [standing.listed.clone(), standing.system.grants()].concat();
        let grant = |access| move |path: &Path| Grant { path: path.to_owned(), access };
        grants.extend([self.workspace(), self.session_dir().path()].map(grant(Access::Read)));

        let scratch = real_paths([TMP, SHARED_MEMORY].into_iter().filter(|it| self.opens_scratch(it)));
        // A shared folder inside the workspace gets no grant of its own. Like the rest of the workspace, it
        // can be written only if it is in the working folder.
        let shared = self.shared.iter().filter(|it| !it.starts_with(self.workspace()));
        let writable = self.git_dirs.iter().chain(shared).chain(&scratch).map(PathBuf::as_path);
        grants.extend(writable.chain([self.folder()]).map(grant(Access::Write)));
        let Some(review) = &self.review else { return grants };
        review.restrict(
            grants,
            &self.account.home,
            &of_logins(&self.policy.paths, &self.account),
            self.folder(),
        )
    }

    /// Returns whether commands get one of the machine's temporary folders. Only owners do, and only if it
    /// holds neither Tenax's own files nor a workspace that is to be read-only.
    pub(crate) fn opens_scratch(&self, folder: &str) -> bool {
        let Ok(folder) = &Path::new(folder).canonicalize() else { return false };
        let holds_read_only = self.folder() != self.workspace() && self.workspace().starts_with(folder);
        self.account.is_owner() && !holds_any(folder, &self.policy.paths.own_files) && !holds_read_only
    }
}

/// Lists the paths that commands read only because of their credentials.
fn of_logins(paths: &Paths, account: &Account) -> Vec<PathBuf> {
    let mut logins = Vec::new();
    if account.has(Credential::Gh) {
        logins.extend(real_paths(account.environment.get("GH_CONFIG_DIR")));
    }
    if let Some(home) = paths.user_home.as_ref().filter(|_| account.has(Credential::SshAgent)) {
        logins.extend(real_paths([home.join(".ssh/config"), home.join(".ssh/known_hosts")]));
    }
    logins
}
