//! Where and how commands run, web search, and MCP servers.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::{Map, Value, json};

use super::Translation;
use super::hermes_settings::is_blank;
use crate::hermes::without_tilde;
use crate::values::{is_off, items, text};

const SERVERS: &str = "mcp_servers";

impl Translation<'_> {
    pub(super) fn tools(&mut self, their_home: &Path) {
        if let Some(written) = self.theirs.take_text(&["terminal", "cwd"]) {
            match self.workspace(&written, their_home) {
                Ok(folder) => drop(self.set(&["tools", "workspace"], json!(folder.to_str()))),
                Err(reason) => self.draft.skip(&["terminal", "cwd"], reason),
            }
        }
        let mode = self.theirs.take(&["approvals", "mode"]);
        if !is_blank(&mode) {
            self.set(&["tools", "approvals"], json!(if is_off(&mode) { "never" } else { "auto" }));
        }
        let passed = self.theirs.take(&["terminal", "env_passthrough"]);
        for name in items(&passed).iter().filter_map(text) {
            match self.theirs.variable(&name) {
                Some(value) => drop(self.set(&["tools", "env", &name], value.into())),
                None => {
                    self.draft.skip(&["terminal", "env_passthrough", &name], "it is not in Hermes's .env")
                }
            }
        }
        self.search();
        let servers = self.theirs.as_written(&[SERVERS]).as_object().cloned().unwrap_or_default();
        servers.keys().for_each(|name| self.server(name));
    }

    fn workspace(&self, written: &str, their_home: &Path) -> Result<PathBuf> {
        let backend = text(self.theirs.as_written(&["terminal", "backend"]));
        ensure!(
            backend.is_none_or(|it| it == "local"),
            "it is not on this machine, where Tenax runs commands"
        );
        let path = without_tilde(Path::new(written));
        ensure!(path.is_absolute(), "it names no fixed folder");
        let folder = path.canonicalize().ok().filter(|it| it.is_dir()).context("there is no such folder")?;
        let home = &self.draft.installation.home;
        let own_files = [their_home.to_owned(), home.root().to_owned(), home.config_file(), home.env_file()];
        let holds = |file: &PathBuf| file.canonicalize().is_ok_and(|real| real.starts_with(&folder));
        ensure!(!own_files.iter().any(holds), "commands could read the keys of Tenax or Hermes there");
        Ok(folder)
    }

    /// Imports a search engine. Tenax takes only one.
    fn search(&mut self) {
        let engines = [("SEARXNG_URL", "searxng_url"), ("BRAVE_SEARCH_API_KEY", "brave_api_key")];
        let found = engines.into_iter().find_map(|(name, key)| Some((key, self.theirs.variable(name)?)));
        let Some((key, value)) = found else { return };
        let web = &self.draft.installation.config.tools.web;
        match (key, web.searxng_url.is_some(), web.brave_api_key.is_some()) {
            ("searxng_url", _, true) | ("brave_api_key", true, _) => {
                self.draft.skip(&["tools", "web", key], "Tenax has a search engine");
            }
            ("searxng_url", ..) if !value.starts_with("http") => {
                self.draft.skip(&["tools", "web", key], "it does not begin with http:// or https://");
            }
            _ => drop(self.set(&["tools", "web", key], value.into())),
        }
    }

    fn server(&mut self, name: &str) {
        let (path, written) = ([SERVERS, name], self.theirs.as_written(&[SERVERS, name]));
        let refusal = match written {
            _ if is_off(&written["enabled"]) => Some("it is switched off"),
            _ if written["transport"] == "sse" => {
                Some("Tenax speaks MCP over stdio and streamable HTTP only")
            }
            _ => None,
        };
        if let Some(reason) = refusal {
            self.theirs.take(&path);
            return self.draft.skip(&path, reason);
        }
        let keys: &[&str] = match is_blank(&written["url"]) {
            true => &["command", "args", "env", "timeout", "connect_timeout"],
            false => &["url", "headers", "timeout", "connect_timeout"],
        };
        self.theirs.take(&[SERVERS, name, "enabled"]);
        let entries = keys.iter().map(|key| ((*key).to_owned(), self.theirs.take(&[SERVERS, name, key])));
        let mut server: Map<_, _> = entries.filter(|(_, value)| !is_blank(value)).collect();
        // In Hermes, an `include` list makes the `exclude` list count for nothing.
        let lists = ["include", "exclude"].map(|key| (key, self.theirs.take(&[SERVERS, name, "tools", key])));
        if let Some((key, names)) = lists.into_iter().find(|(_, names)| !is_blank(names)) {
            server.insert("tools".into(), json!({ key: names }));
        }
        let has_login = server.contains_key("url")
            && self
                .theirs
                .take_text(&[SERVERS, name, "auth"])
                .is_some_and(|it| it.eq_ignore_ascii_case("oauth"));
        if has_login {
            server.extend(self.oauth(name).map(|oauth| ("oauth".to_owned(), oauth)));
        }
        if self.set(&path, Value::Object(server)) && has_login {
            self.draft.advise_login(name);
        }
    }

    /// Takes the client that the user has registered with a server. The one that Hermes registered stays its own.
    fn oauth(&mut self, server: &str) -> Option<Value> {
        let keys = ["client_id", "client_secret", "scope", "redirect_port"];
        let entries = keys.map(|key| (key.to_owned(), self.theirs.take(&[SERVERS, server, "oauth", key])));
        let oauth: Map<_, _> = entries.into_iter().filter(|(_, value)| !is_blank(value)).collect();
        (!oauth.is_empty()).then(|| oauth.into())
    }
}
