//! Hermes's settings and variables, and which of them have yet to be understood.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, anyhow, ensure};
use serde_json::Value;
use serde_saphyr::options::DuplicateKeyPolicy;

use super::dotenv;
use crate::hermes::{Hermes, LINKED_WHATSAPP};
use crate::report::{Kind, Report};
use crate::values::text;

/// The size beyond which a value is not expanded, so that variables which name each other can't fill the
/// memory.
const LARGEST_VALUE: usize = 1 << 20;

#[derive(Default)]
pub struct HermesSettings {
    whole: Value,
    /// The settings that have not been taken yet.
    rest: Value,
    variables: BTreeMap<String, String>,
    used_variables: BTreeSet<String>,
    /// The texts that a variable has been put into, and which may therefore be secret.
    expanded: BTreeSet<String>,
}

impl HermesSettings {
    pub fn read(hermes: &Hermes, report: &mut Report) -> Self {
        let mut theirs = Self::default();
        let env = report.or_skip(Kind::Files, ".env", hermes.read(".env")).unwrap_or_default();
        for assignment in dotenv::assignments(&env) {
            match assignment {
                Ok((name, value)) => {
                    let value = theirs.expand(&value);
                    theirs.variables.insert(name, value);
                }
                Err(line) => report.skip(Kind::Variables, format!("line {line} of .env"), "it can't be read"),
            }
        }
        theirs.variables.retain(|_, value| !value.trim().is_empty());
        let config = hermes.read("config.yaml").and_then(|text| parse(&text));
        theirs.whole = report.or_skip(Kind::Files, "config.yaml", config).unwrap_or_default();
        theirs.rest = theirs.whole.clone();
        theirs.take(&["_config_version"]);
        theirs
    }

    /// Returns a value as it is written, without marking it as handled.
    pub fn as_written(&self, path: &[&str]) -> &Value {
        self.whole.pointer(&pointer(path)).unwrap_or(&Value::Null)
    }

    /// Returns a value with its variables expanded, or null, and marks it as handled.
    pub fn take(&mut self, path: &[&str]) -> Value {
        self.rest.pointer_mut(&pointer(path)).map(Value::take);
        let mut value = self.as_written(path).clone();
        self.fill_in(&mut value);
        value
    }

    pub fn has_expanded(&self, text: &str) -> bool {
        self.expanded.contains(text.trim())
    }

    pub fn take_text(&mut self, path: &[&str]) -> Option<String> {
        text(&self.take(path))
    }

    pub fn variable(&mut self, name: &str) -> Option<String> {
        self.used_variables.insert(name.to_owned());
        self.variables.get(name).cloned()
    }

    fn fill_in(&mut self, value: &mut Value) {
        match value {
            Value::String(written) => {
                let expanded = self.expand(written);
                if expanded != *written {
                    self.expanded.insert(expanded.trim().to_owned());
                }
                *written = expanded;
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.fill_in(item)),
            Value::Object(entries) => entries.values_mut().for_each(|item| self.fill_in(item)),
            _ => {}
        }
    }

    /// Expands the variables in a text. A `${NAME}` that is not in Hermes's `.env` stays, for Tenax to look
    /// up.
    fn expand(&mut self, written: &str) -> String {
        let mut parts = written.split("${");
        let mut done = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let known = part.split_once('}').and_then(|(name, after)| Some(self.variable(name)? + after));
            match known.filter(|_| done.len() < LARGEST_VALUE) {
                Some(filled) => done.push_str(&filled),
                None => done.extend(["${", part]),
            }
        }
        done
    }

    pub fn report_unhandled(self, report: &mut Report) {
        list("", &self.whole, &self.rest, report);
        for name in self.variables.keys().filter(|name| !self.used_variables.contains(*name)) {
            let reason = match name.as_str() {
                _ if name.ends_with("ALLOW_ALL_USERS") => "Tenax admits only those who are listed or paired",
                _ if name.starts_with("WHATSAPP_") && !name.starts_with("WHATSAPP_CLOUD_") => LINKED_WHATSAPP,
                _ if name.contains("WEBHOOK") => "Tenax has its own addresses and routes; set them up afresh",
                _ => "Tenax does not read it; if commands need it, name it in tools.env",
            };
            report.skip(Kind::Variables, name, reason);
        }
    }
}

fn pointer(path: &[&str]) -> String {
    path.iter().map(|key| format!("/{}", key.replace('~', "~0").replace('/', "~1"))).collect()
}

/// Parses a YAML config. An error gives only the line, since the parser's own message quotes the text.
pub fn parse(yaml: &str) -> Result<Value> {
    let options =
        serde_saphyr::options! { duplicate_keys: DuplicateKeyPolicy::LastWins, strict_booleans: true };
    let tree: Value = serde_saphyr::from_str_with_options(yaml, options).map_err(|error| {
        let place = error.location().map(|place| format!(" at line {}", place.line())).unwrap_or_default();
        anyhow!("its YAML can't be read{place}; mend it, and import again")
    })?;
    ensure!(tree.is_object() || tree.is_null(), "it is not made of keys and values");
    Ok(tree)
}

/// Returns whether a value means the same as a missing key.
pub fn is_blank(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.trim().is_empty(),
        Value::Array(items) => items.iter().all(is_blank),
        Value::Object(entries) => entries.values().all(is_blank),
        Value::Bool(_) | Value::Number(_) => false,
    }
}

/// Reports the settings that were not handled. A section of which nothing was taken is named as a whole.
fn list(path: &str, whole: &Value, rest: &Value, report: &mut Report) {
    let below = |key: &str| if path.is_empty() { key.to_owned() } else { format!("{path}.{key}") };
    match rest {
        _ if is_blank(rest) => {}
        Value::Object(entries) if rest != whole || path.is_empty() => {
            entries.iter().for_each(|(key, rest)| list(&below(key), &whole[key], rest, report));
        }
        Value::Array(items) if rest != whole => {
            items
                .iter()
                .enumerate()
                .for_each(|(n, rest)| list(&below(&n.to_string()), &whole[n], rest, report));
        }
        _ => report.skip(Kind::Settings, path, "Tenax has no such setting"),
    }
}
