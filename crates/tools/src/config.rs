//! The `tools` section of the config.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use secrecy::SecretString;
use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use tenax_sandbox::{Credential, Network, SandboxConfig};
use url::Url;

use crate::skills;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(600);

/// The `tools` section of the config.
///
/// In every path, `~` is the user's home folder, and a relative path starts at Tenax's home.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ToolsConfig {
    /// The folder in which commands start. By default it is `workspace` in Tenax's home.
    pub workspace: Option<PathBuf>,
    pub approvals: Approvals,
    /// The time limit of a command whose call sets none.
    #[serde(deserialize_with = "timeout")]
    pub timeout: Duration,
    #[serde(deserialize_with = "list")]
    pub read_paths: Vec<PathBuf>,
    #[serde(deserialize_with = "list")]
    pub write_paths: Vec<PathBuf>,
    /// Variables that every command gets, on top of the allow-list.
    #[serde(deserialize_with = "variables")]
    pub env: BTreeMap<String, SecretString>,
    #[serde(deserialize_with = "network")]
    pub network: Network,
    #[serde(deserialize_with = "credentials")]
    pub credentials: Vec<Credential>,
    pub web: WebConfig,
}

impl ToolsConfig {
    /// Returns the settings that concern the sandbox, which also lets commands read the skills.
    pub(crate) fn sandbox(&self) -> SandboxConfig {
        let Self { workspace, read_paths, write_paths, env, network, credentials, .. } = self.clone();
        let find_read_paths = Some(skills::readable_folders as _);
        SandboxConfig { workspace, read_paths, write_paths, find_read_paths, env, network, credentials }
    }
}

impl Default for ToolsConfig {
    fn default() -> Self {
        Self {
            workspace: None,
            approvals: Approvals::default(),
            timeout: DEFAULT_TIMEOUT,
            read_paths: Vec::new(),
            write_paths: Vec::new(),
            env: BTreeMap::new(),
            network: Network::default(),
            credentials: Vec::new(),
            web: WebConfig::default(),
        }
    }
}

/// The `tools.web` section of the config.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct WebConfig {
    /// Hosts that may be fetched although their addresses are not public.
    #[serde(deserialize_with = "list")]
    pub private_hosts: Vec<String>,
    pub searxng_url: Option<Url>,
    pub brave_api_key: Option<SecretString>,
    pub brave_url: Option<Url>,
}

/// The setting that says which calls wait for a person's approval.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Approvals {
    /// Asks about commands that destroy work or, where there is no sandbox, about every command and file.
    #[default]
    Auto,
    Always,
    Never,
}

impl<'de> Deserialize<'de> for Approvals {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match word(Value::deserialize(deserializer)?).as_str() {
            "auto" | "" => Ok(Self::Auto),
            "always" => Ok(Self::Always),
            "never" => Ok(Self::Never),
            other => Err(Error::unknown_variant(other, &["auto", "always", "never"])),
        }
    }
}

fn network<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Network, D::Error> {
    match word(Value::deserialize(deserializer)?).as_str() {
        "on" | "true" | "yes" | "" => Ok(Network::On),
        "off" | "false" | "no" => Ok(Network::Off),
        other => Err(Error::unknown_variant(other, &["on", "off"])),
    }
}

fn credentials<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Credential>, D::Error> {
    let credential = |item| match word(item).as_str() {
        "git" => Ok(Credential::Git),
        "gh" => Ok(Credential::Gh),
        "ssh-agent" | "ssh_agent" => Ok(Credential::SshAgent),
        other => Err(Error::unknown_variant(other, &["git", "gh", "ssh-agent"])),
    };
    list(deserializer)?.into_iter().map(credential).collect()
}

fn timeout<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Duration, D::Error> {
    match Value::deserialize(deserializer)? {
        Value::Null => Ok(DEFAULT_TIMEOUT),
        value => tenax_core::duration::deserialize(value).map_err(Error::custom),
    }
}

/// Returns any scalar as a word in lower case, since YAML reads a bare `off` as a boolean.
fn word(value: Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.trim().to_lowercase(),
        other => other.to_string(),
    }
}

/// Reads a list, a lone item or nothing.
fn list<'de, D: Deserializer<'de>, T: DeserializeOwned>(deserializer: D) -> Result<Vec<T>, D::Error> {
    let items = match Value::deserialize(deserializer)? {
        Value::Null => Vec::new(),
        Value::Array(items) => items,
        item => vec![item],
    };
    items.into_iter().map(|item| T::deserialize(item).map_err(Error::custom)).collect()
}

/// Reads `tools.env`. No error repeats a value, or a name that may have one stuck to it, since it
/// could be a secret.
fn variables<'de, D: Deserializer<'de>>(deserializer: D) -> Result<BTreeMap<String, SecretString>, D::Error> {
    let misshapen = || Error::custom("tools.env takes lines of the form `NAME: value`");
    let entries = match Value::deserialize(deserializer)? {
        Value::Null => return Ok(BTreeMap::new()),
        Value::Object(entries) => entries,
        _ => return Err(misshapen()),
    };
    let variable = |(name, value): (String, Value)| {
        if name.is_empty() || name.contains(['=', '\0']) {
            return Err(misshapen());
        }
        let text = match value {
            Value::Null => String::new(),
            Value::String(text) if !text.contains('\0') => text,
            Value::Bool(flag) => flag.to_string(),
            // A bare 3.10 has already become 3.1.
            Value::Number(number) if !number.is_f64() => number.to_string(),
            _ => return Err(Error::custom(format!("tools.env.{name} must be text; put it in quotes"))),
        };
        Ok((name, text.into()))
    };
    entries.into_iter().map(variable).collect()
}
