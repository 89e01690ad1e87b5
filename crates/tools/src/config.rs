//! The `tools` section of the config.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use secrecy::SecretString;
use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use url::Url;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(600);

/// In every path, `~` is the user's home folder, and a relative path starts at Tenax's home.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ToolsConfig {
    /// Where commands start. By default `workspace` in Tenax's home.
    pub workspace: Option<PathBuf>,
    pub approvals: Approvals,
    /// How long a command may run, unless the call sets its own limit.
    #[serde(deserialize_with = "timeout")]
    pub timeout: Duration,
    #[serde(deserialize_with = "list")]
    pub read_paths: Vec<PathBuf>,
    #[serde(deserialize_with = "list")]
    pub write_paths: Vec<PathBuf>,
    /// Set for every command, on top of the allow-list.
    #[serde(deserialize_with = "variables")]
    pub env: BTreeMap<String, SecretString>,
    pub network: Network,
    #[serde(deserialize_with = "list")]
    pub credentials: Vec<Credential>,
    pub web: WebConfig,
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

/// Which calls wait for a person to agree.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Approvals {
    /// Commands that destroy work or, where there is no sandbox, every call.
    #[default]
    Auto,
    Always,
    Never,
}

impl<'de> Deserialize<'de> for Approvals {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match word(deserializer)?.as_str() {
            "auto" | "" => Ok(Self::Auto),
            "always" => Ok(Self::Always),
            "never" => Ok(Self::Never),
            other => Err(Error::unknown_variant(other, &["auto", "always", "never"])),
        }
    }
}

/// Whether commands can use the network, which includes services on this machine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Network {
    #[default]
    On,
    Off,
}

impl<'de> Deserialize<'de> for Network {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match word(deserializer)?.as_str() {
            "on" | "true" | "yes" | "" => Ok(Self::On),
            "off" | "false" | "no" => Ok(Self::Off),
            other => Err(Error::unknown_variant(other, &["on", "off"])),
        }
    }
}

/// One of the user's logins, which commands get only if it is listed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Credential {
    Git,
    Gh,
    SshAgent,
}

impl<'de> Deserialize<'de> for Credential {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match word(deserializer)?.as_str() {
            "git" => Ok(Self::Git),
            "gh" => Ok(Self::Gh),
            "ssh-agent" | "ssh_agent" => Ok(Self::SshAgent),
            other => Err(Error::unknown_variant(other, &["git", "gh", "ssh-agent"])),
        }
    }
}

fn timeout<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Duration, D::Error> {
    match Value::deserialize(deserializer)? {
        Value::Null => Ok(DEFAULT_TIMEOUT),
        value => tenax_core::duration::deserialize(value).map_err(Error::custom),
    }
}

/// Any scalar in lower case, since YAML reads a bare `off` as a boolean.
fn word<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    Ok(match Value::deserialize(deserializer)? {
        Value::Null => String::new(),
        Value::String(text) => text.trim().to_lowercase(),
        other => other.to_string(),
    })
}

/// A list, a lone item or nothing.
fn list<'de, D: Deserializer<'de>, T: DeserializeOwned>(deserializer: D) -> Result<Vec<T>, D::Error> {
    let items = match Value::deserialize(deserializer)? {
        Value::Null => Vec::new(),
        Value::Array(items) => items,
        item => vec![item],
    };
    items.into_iter().map(|item| T::deserialize(item).map_err(Error::custom)).collect()
}

/// No error repeats a value, or a name that may have one stuck to it: it could be a secret.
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
