//! The settings from which a sandbox is built.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use secrecy::SecretString;

use crate::service::Service;

/// The settings of a sandbox, which say what commands are given beyond the defaults.
///
/// In every path, `~` is the user's home folder, and a relative path starts at Tenax's home.
#[derive(Clone, Debug, Default)]
pub struct SandboxConfig {
    /// The folder in which commands start. By default it is `workspace` in Tenax's home.
    pub workspace: Option<PathBuf>,
    pub read_paths: Vec<PathBuf>,
    pub write_paths: Vec<PathBuf>,
    /// A search for more folders that commands may read. It runs once, before the first command.
    pub find_read_paths: Option<FindPaths>,
    /// Variables that every command gets, on top of the allow-list.
    pub env: BTreeMap<String, SecretString>,
    pub network: Network,
    pub credentials: Vec<Credential>,
    /// What members and routes get in the place of the owners' paths, variables and credentials.
    pub guests: Allowance,
    /// The services that commands may reach although they are local, or are among `own_services`.
    pub local_services: Vec<Service>,
    /// The services in Tenax's own config, which commands may not reach wherever they run.
    pub own_services: Vec<Service>,
    /// The most memory that one command may use, in bytes. By default it depends on the machine.
    pub max_memory: Option<u64>,
    /// The most processes and threads that one command may have. By default it depends on the machine.
    pub max_processes: Option<u32>,
}

/// The paths, variables and logins that commands are given beyond the defaults.
#[derive(Clone, Debug, Default)]
pub struct Allowance {
    pub read_paths: Vec<PathBuf>,
    pub write_paths: Vec<PathBuf>,
    pub env: BTreeMap<String, SecretString>,
    pub credentials: Vec<Credential>,
}

/// A function that is given Tenax's home, and returns paths that have no symlink in them.
pub type FindPaths = fn(&Path) -> Vec<PathBuf>;

/// The setting that lets commands use the network.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Network {
    #[default]
    On,
    Off,
}

/// One of the user's logins, which commands get only if it is listed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Credential {
    Git,
    Gh,
    SshAgent,
    /// The passwords in the addresses of proxies and registry mirrors.
    Proxy,
}
