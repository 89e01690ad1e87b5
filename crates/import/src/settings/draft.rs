//! Tenax's `config.yaml` and `.env` as they will be. A setting goes in only if it replaces nothing
//! and the whole still loads, so there is never a draft that could not be saved.

use std::fmt::Display;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use tenax_config::{Config, Installation, MAX_FILE_BYTES, Variables, env_file, read_text, write_private};
use tenax_core::text::headline;
use tenax_tools::{Tools, ToolsConfig};

use super::hermes_settings::{HermesSettings, is_blank, parse};
use super::insert::insert;
use crate::report::{Kind, Report};
use crate::target::Target;

/// The keys whose values, and all below them, go into `.env`.
const SECRET_KEYS: [&str; 7] =
    ["api_key", "brave_api_key", "client_secret", "token", "env", "headers", "url"];
const ALREADY_SET: &str = "Tenax has its own";

pub struct Draft<'a> {
    target: &'a Target,
    pub report: &'a mut Report,
    pub installation: Installation,
    yaml: String,
    env: String,
    /// The variables in `env`, without those of the process.
    saved_variables: Variables,
}

impl<'a> Draft<'a> {
    pub fn new(target: &'a Target, report: &'a mut Report) -> Result<Self> {
        let installation = target.installation.clone();
        let home = &installation.home;
        let (yaml, env) = (read_text(&home.config_file())?, read_text(&home.env_file())?);
        let saved_variables = Variables::from_file(home)?;
        Ok(Self { target, report, installation, yaml, env, saved_variables })
    }

    pub fn skip(&mut self, path: &[&str], reason: impl Display) {
        self.report.skip(Kind::Settings, path.join("."), reason);
    }

    /// Tells the user to sign in, since Hermes's logins are its own.
    pub fn advise_login(&mut self, name: &str) {
        self.report.advise(format_args!("Run `tenax login {}` to sign in there.", headline(name, 40)));
    }

    /// Adds a variable unless Tenax has it already, and returns whether it was added.
    pub fn set_variable(&mut self, name: &str, value: Option<String>) -> bool {
        let (Some(value), present) = (value, self.saved_variables.get(name)) else { return false };
        match &present {
            None => self.assign(name.to_owned(), value),
            Some(ours) if *ours == value => self.report.count_existing(Kind::Variables),
            Some(_) => self.report.skip(Kind::Variables, name, ALREADY_SET),
        }
        present.is_none()
    }

    /// Adds a setting. An error gives the reason for skipping it.
    pub fn set(&mut self, path: &[&str], mut value: Value, theirs: &HermesSettings) -> Result<()> {
        let mut secrets = Vec::new();
        extract_secrets(&mut value, path, theirs, &mut secrets);
        secrets.retain(|(name, secret)| self.saved_variables.get(name).as_ref() != Some(secret));
        ensure!(secrets.iter().all(|(name, _)| self.saved_variables.get(name).is_none()), ALREADY_SET);
        let present = value_at(&self.yaml, path).context("in Tenax's config.yaml")?;
        if present == value && secrets.is_empty() {
            self.report.count_existing(Kind::Settings);
            return Ok(());
        }
        ensure!(is_blank(&present), ALREADY_SET);

        let holds_value = |yaml: &String| value_at(yaml, path).is_ok_and(|written| written == value);
        let yaml = insert(&self.yaml, path, &value).filter(holds_value);
        let yaml =
            yaml.context("it can't be added to Tenax's config.yaml as that is laid out; add it by hand")?;
        let config = Config::parse(&yaml, &self.installation.variables.clone().with(secrets.clone()))?;
        if path.starts_with(&["mcp_servers"]) {
            Tools::new(&ToolsConfig::default(), self.target.scratch.root())?
                .with_mcp_servers(&config.mcp_servers, &config.tools.guests.mcp_servers)?;
        }
        (self.yaml, self.installation.config) = (yaml, config);
        secrets.into_iter().for_each(|(name, secret)| self.assign(name, secret));
        self.report.count_new(Kind::Settings, 1);
        Ok(())
    }

    fn assign(&mut self, name: String, value: String) {
        env_file::append(&mut self.env, &name, &value);
        for variables in [&mut self.saved_variables, &mut self.installation.variables] {
            *variables = std::mem::take(variables).with([(name.clone(), value.clone())]);
        }
        self.report.count_new(Kind::Variables, 1);
    }

    /// Writes both files unless this is a dry run, and returns the installation with the new settings.
    pub fn save(self) -> Result<Installation> {
        let Installation { home, variables, config } = &self.installation;
        let fits = self.env.len().max(self.yaml.len()) as u64 <= MAX_FILE_BYTES;
        ensure!(
            fits,
            "Hermes's settings would make config.yaml or .env larger than 1 MB; remove the longest"
        );
        if !self.target.is_dry_run {
            // In this order, so that the config never names a variable that is not there yet.
            write(&home.env_file(), &self.env)?;
            write(&home.config_file(), &self.yaml)?;
        }
        let adapters = config.platforms.adapters(variables, home.root());
        adapters.into_iter().filter_map(Result::err).for_each(|trouble| self.report.advise(trouble));
        Ok(self.installation)
    }
}

fn value_at(yaml: &str, path: &[&str]) -> Result<Value> {
    Ok(path.iter().fold(&parse(yaml)?, |section, key| &section[key]).clone())
}

/// Replaces each secret in `value` with a variable that is named after its place, and adds it to `secrets`.
fn extract_secrets(
    value: &mut Value,
    path: &[&str],
    theirs: &HermesSettings,
    secrets: &mut Vec<(String, String)>,
) {
    match value {
        Value::Object(entries) => {
            entries
                .iter_mut()
                .for_each(|(key, value)| extract_secrets(value, &[path, &[key]].concat(), theirs, secrets));
        }
        Value::Array(items) => {
            for (item, number) in items.iter_mut().zip(1..) {
                extract_secrets(item, &[path, &[&number.to_string()]].concat(), theirs, secrets);
            }
        }
        // A variable that Hermes's own file lacks is left for Tenax to find, and a blank one is unset.
        Value::String(text)
            if text.trim().is_empty() || (text.contains("${") && !theirs.has_expanded(text)) => {}
        Value::String(text)
            if theirs.has_expanded(text) || path.iter().any(|key| SECRET_KEYS.contains(key)) =>
        {
            let name = path.join("_").to_ascii_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
            let mut name = format!("TENAX_{name}");
            while secrets.iter().any(|(taken, _)| *taken == name) {
                name.push('_');
            }
            secrets.push((name.clone(), std::mem::replace(text, format!("${{{name}}}"))));
        }
        _ => {}
    }
}

fn write(path: &Path, text: &str) -> Result<()> {
    if read_text(path)? != text {
        write_private(path, text)?;
    }
    Ok(())
}
