//! One entry of `mcp_servers`.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::time::Duration;

use reqwest::header::{HeaderName, HeaderValue};
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use url::Url;

use crate::error::ToolsError;

/// The settings of one MCP server, which has either a `command` or a `url`.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct McpConfig {
    pub command: Option<String>,
    pub args: Vec<SecretString>,
    pub env: BTreeMap<String, SecretString>,
    pub url: Option<SecretString>,
    pub headers: BTreeMap<String, SecretString>,
    /// Whether its calls run without approval.
    pub trusted: bool,
    /// The time limit of one call.
    #[serde(deserialize_with = "tenax_core::duration::deserialize")]
    pub timeout: Duration,
}

impl Default for McpConfig {
    fn default() -> Self {
        Self {
            command: None,
            args: Vec::new(),
            env: BTreeMap::new(),
            url: None,
            headers: BTreeMap::new(),
            trusted: false,
            timeout: Duration::from_secs(120),
        }
    }
}

/// The checked settings with which a server is started or reached.
pub enum Transport {
    Stdio { program: String, args: Vec<SecretString>, env: BTreeMap<String, SecretString>, folder: PathBuf },
    Http { url: Url, headers: HashMap<HeaderName, HeaderValue> },
}

impl Transport {
    /// Removes the secrets from `text`, since a server that fails may repeat what it was given.
    pub fn redact(&self, text: String) -> String {
        let secrets: Vec<&str> = match self {
            Self::Stdio { args, env, .. } => {
                args.iter().chain(env.values()).map(ExposeSecret::expose_secret).collect()
            }
            Self::Http { url, headers } => {
                let words = headers.values().flat_map(HeaderValue::to_str).flat_map(str::split_whitespace);
                words.chain([url.as_str()]).collect()
            }
        };
        let long_enough = secrets.into_iter().filter(|secret| secret.len() >= 8);
        long_enough.fold(text, |text, secret| text.replace(secret, "…"))
    }
}

impl McpConfig {
    /// Checks the settings. A server starts in `home`, where no command can plant a module for it.
    pub(super) fn transport(&self, name: &str, home: &Path) -> Result<Transport, ToolsError> {
        let fault = |fault| ToolsError::Setting(format!("mcp_servers.{name} {fault}"));
        match (&self.command, &self.url) {
            (Some(program), None) if self.headers.is_empty() => Ok(Transport::Stdio {
                program: program.clone(),
                args: self.args.clone(),
                env: self.env.clone(),
                folder: home.into(),
            }),
            (None, Some(url)) if self.args.is_empty() && self.env.is_empty() => {
                let url = Url::parse(url.expose_secret()).ok().filter(|url| url.scheme().starts_with("http"));
                let header = |(name, value): (&String, &SecretString)| {
                    Some((name.parse().ok()?, value.expose_secret().trim().parse().ok()?))
                };
                let headers: Option<_> = self.headers.iter().map(header).collect();
                Ok(Transport::Http {
                    url: url.ok_or_else(|| fault("has a url that doesn't begin with http:// or https://"))?,
                    headers: headers
                        .ok_or_else(|| fault("has a header with a character that HTTP forbids"))?,
                })
            }
            _ => Err(fault("takes either a command, with args and env, or a url, with headers")),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn no_setting_that_may_be_secret_is_repeated() {
        for server in [
            json!({"command": "x", "args": ["hunter2-hunter2"]}),
            json!({"command": "x", "env": {"KEY": "hunter2-hunter2"}}),
            json!({"url": "http://localhost", "headers": {"Authorization": "Bearer hunter2-hunter2"}}),
        ] {
            let transport = serde_json::from_value::<McpConfig>(server)
                .unwrap()
                .transport("one", Path::new("/"))
                .unwrap();
            assert_eq!(transport.redact("bad key hunter2-hunter2".into()), "bad key …");
        }
    }
}
