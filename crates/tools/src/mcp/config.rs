//! One entry of `mcp_servers`. People paste these from a server's instructions for other programs, so the keys
//! that those commonly write are understood too.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::time::Duration;

use reqwest::header::{AUTHORIZATION, HeaderName, HeaderValue};
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde::de::IgnoredAny;
use url::Url;

use super::filter::ToolFilter;
use super::login::{McpLogin, OAuthConfig};
use crate::error::ToolsError;

/// The settings of one MCP server, which has either a `command` or a `url`.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct McpConfig {
    /// The kind of transport. It is only checked, since `command` or `url` already tells it.
    #[serde(rename = "type", alias = "transport")]
    kind: Option<String>,
    pub command: Option<String>,
    pub args: Vec<SecretString>,
    pub env: BTreeMap<String, SecretString>,
    /// The folder in which `command` starts.
    pub cwd: Option<PathBuf>,
    #[serde(alias = "serverUrl", alias = "httpUrl")]
    pub url: Option<SecretString>,
    pub headers: BTreeMap<String, SecretString>,
    oauth: Option<OAuthConfig>,
    /// Whether its calls run without approval.
    pub trusted: bool,
    /// The time limit of one call.
    #[serde(deserialize_with = "tenax_core::duration::deserialize")]
    pub timeout: Duration,
    /// The time limit of its start. It is long by default, since `npx` and `uvx` first download the server.
    #[serde(deserialize_with = "tenax_core::duration::deserialize")]
    pub connect_timeout: Duration,
    enabled: bool,
    disabled: bool,
    #[serde(deserialize_with = "ToolFilter::read")]
    tools: ToolFilter,
    #[serde(rename = "disabledTools", alias = "excludeTools")]
    disabled_tools: Vec<String>,
    /// Another program's list of calls that need no approval. Pasted text must not grant that.
    #[serde(rename = "autoApprove", alias = "alwaysAllow", alias = "trust")]
    auto_approve: Option<IgnoredAny>,
    /// A comment for the reader of the config.
    #[serde(rename = "description")]
    _description: Option<IgnoredAny>,
}

impl Default for McpConfig {
    fn default() -> Self {
        Self {
            kind: None,
            command: None,
            args: Vec::new(),
            env: BTreeMap::new(),
            cwd: None,
            url: None,
            headers: BTreeMap::new(),
            oauth: None,
            trusted: false,
            timeout: Duration::from_secs(120),
            connect_timeout: Duration::from_secs(120),
            enabled: true,
            disabled: false,
            tools: ToolFilter::default(),
            disabled_tools: Vec::new(),
            auto_approve: None,
            _description: None,
        }
    }
}

/// The checked settings with which a server is started or reached.
pub enum Transport {
    Stdio {
        program: String,
        args: Vec<SecretString>,
        env: BTreeMap<String, SecretString>,
        folder: PathBuf,
    },
    /// It has no `login` if one of its `headers` authorizes it.
    Http {
        url: Url,
        headers: HashMap<HeaderName, HeaderValue>,
        login: Option<Box<McpLogin>>,
    },
}

impl Transport {
    pub fn login(&self) -> Option<&McpLogin> {
        match self {
            Self::Stdio { .. } => None,
            Self::Http { login, .. } => login.as_deref(),
        }
    }

    /// Removes the secrets from `text`, since a server that fails may repeat what it was given.
    pub fn redact(&self, text: String) -> String {
        let secrets: Vec<&str> = match self {
            Self::Stdio { args, env, .. } => {
                args.iter().chain(env.values()).map(ExposeSecret::expose_secret).collect()
            }
            Self::Http { url, headers, .. } => {
                let words = headers.values().flat_map(HeaderValue::to_str).flat_map(str::split_whitespace);
                words.chain([url.as_str()]).collect()
            }
        };
        let long_enough = secrets.into_iter().filter(|secret| secret.len() >= 8);
        long_enough.fold(text, |text, secret| text.replace(secret, "…"))
    }
}

impl McpConfig {
    pub(super) fn is_on(&self) -> bool {
        self.enabled && !self.disabled
    }

    pub(super) fn filter(&self) -> ToolFilter {
        let mut filter = self.tools.clone();
        filter.exclude.extend_from_slice(&self.disabled_tools);
        filter
    }

    /// Returns whether the entry expects calls to run unasked, which they will not.
    pub(super) fn has_ignored_approvals(&self) -> bool {
        self.auto_approve.is_some() && !self.trusted
    }

    /// Returns the server's login, or `None` if it is of a kind that has none.
    pub fn login(&self, name: &str, home: &Path) -> Result<Option<McpLogin>, ToolsError> {
        if self.url.is_none() {
            return Ok(None);
        }
        Ok(self.transport(name, home)?.login().cloned())
    }

    /// Checks the settings. By default a server starts in `home`, where no command can plant a module for it.
    pub(super) fn transport(&self, name: &str, home: &Path) -> Result<Transport, ToolsError> {
        let fault = |fault| ToolsError::Setting(format!("mcp_servers.{name} {fault}"));
        self.check_kind().map_err(fault)?;
        match (&self.command, &self.url) {
            (Some(program), None) if self.headers.is_empty() && self.oauth.is_none() => {
                Ok(Transport::Stdio {
                    program: program.clone(),
                    args: self.args.clone(),
                    env: self.env.clone(),
                    folder: self.folder(home).ok_or_else(|| fault("has a cwd that is not a folder"))?,
                })
            }
            (None, Some(url)) if self.args.is_empty() && self.env.is_empty() && self.cwd.is_none() => {
                let url = Url::parse(url.expose_secret()).ok().filter(|url| url.scheme().starts_with("http"));
                let header = |(name, value): (&String, &SecretString)| {
                    Some((name.parse().ok()?, value.expose_secret().trim().parse().ok()?))
                };
                let url =
                    url.ok_or_else(|| fault("has a url that doesn't begin with http:// or https://"))?;
                let headers: Option<HashMap<_, _>> = self.headers.iter().map(header).collect();
                let headers =
                    headers.ok_or_else(|| fault("has a header with a character that HTTP forbids"))?;
                let login = match (headers.contains_key(&AUTHORIZATION), self.oauth.clone()) {
                    (true, Some(_)) => {
                        return Err(fault("has both oauth and an Authorization header; remove one"));
                    }
                    (true, None) => None,
                    (_, Some(OAuthConfig { client_id: None, client_secret: Some(_), .. })) => {
                        return Err(fault("has an oauth.client_secret, which needs its oauth.client_id"));
                    }
                    (false, oauth) => {
                        Some(Box::new(McpLogin::new(home, name, url.clone(), oauth.unwrap_or_default())))
                    }
                };
                Ok(Transport::Http { url, headers, login })
            }
            _ => {
                Err(fault("takes either a command, with args, env and cwd, or a url, with headers and oauth"))
            }
        }
    }

    fn check_kind(&self) -> Result<(), &'static str> {
        let Some(kind) = &self.kind else { return Ok(()) };
        match kind.to_lowercase().replace(['-', '_', ' '], "").as_str() {
            "stdio" | "local" => {
                self.command.as_ref().map(drop).ok_or("is of type stdio, and needs a command")
            }
            "http" | "streamablehttp" | "remote" => {
                self.url.as_ref().map(drop).ok_or("is of type http, and needs a url")
            }
            "sse" => {
                Err("is of type sse, which Tenax does not speak; give type http and the server's address \
                          for streamable HTTP, which usually ends in /mcp")
            }
            _ => Err("has a type that Tenax does not know; write stdio or http"),
        }
    }

    fn folder(&self, home: &Path) -> Option<PathBuf> {
        let Some(cwd) = &self.cwd else { return Some(home.into()) };
        let folder = match cwd.strip_prefix("~") {
            Ok(rest) => std::env::home_dir()?.join(rest),
            Err(_) => home.join(cwd),
        };
        folder.is_dir().then_some(folder)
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
