//! What one command leaves for the next: its folder and the variables that it exported.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tenax_core::text::is_variable_name;

use crate::sandbox::Sandbox;

const FILE: &str = "shell.json";
/// What comes of it must fit in one variable, for which Linux allows 128 KiB.
const LONGEST_REPORT: u64 = 100_000;
const SET_BY_THE_SHELL: [&str; 4] = ["_", "OLDPWD", "PWD", "SHLVL"];

/// Only what differs from a fresh shell, so that a change of the config still reaches the session.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ShellState {
    pub folder: Option<PathBuf>,
    /// `None` for one that was unset.
    variables: BTreeMap<String, Option<String>>,
}

impl ShellState {
    pub fn load(sandbox: &Sandbox) -> Self {
        sandbox
            .session_dir()
            .read(FILE)
            .and_then(|json| serde_json::from_slice(&json).ok())
            .unwrap_or_default()
    }

    pub fn save(&self, sandbox: &Sandbox) -> io::Result<()> {
        sandbox.session_dir().write(FILE, &serde_json::to_vec(self)?)
    }

    pub fn without_folder(&self) -> Self {
        Self { folder: None, ..self.clone() }
    }

    pub fn folder<'a>(&'a self, sandbox: &'a Sandbox) -> &'a Path {
        self.folder.as_deref().unwrap_or(sandbox.folder())
    }

    /// From what a shell wrote as it exited: its folder, then `env -0`, then one more NUL. There is
    /// none from a shell that was killed or replaced.
    pub(super) fn from_report(mut report: File, sandbox: &Sandbox) -> Option<Self> {
        let mut text = Vec::new();
        report.rewind().and_then(|()| report.take(LONGEST_REPORT).read_to_end(&mut text)).ok()?;
        let text = String::from_utf8_lossy(&text);
        let mut entries = text.strip_suffix("\0\0")?.split('\0');
        let folder =
            Some(PathBuf::from(entries.next()?)).filter(|it| it.is_absolute() && it != sandbox.folder());

        let mut exported: HashMap<_, _> = entries.filter_map(|entry| entry.split_once('=')).collect();
        let mut variables = BTreeMap::new();
        for (name, fresh) in sandbox.environment() {
            let (name, fresh) = (name.to_string_lossy(), fresh.to_string_lossy());
            match exported.remove(&*name) {
                Some(value) if value == fresh => {}
                value => drop(variables.insert(name.into_owned(), value.map(str::to_owned))),
            }
        }
        variables.extend(exported.into_iter().map(|(name, value)| (name.to_owned(), Some(value.to_owned()))));
        variables.retain(|name, _| is_variable_name(name) && !SET_BY_THE_SHELL.contains(&name.as_str()));
        Some(Self { folder, variables })
    }

    /// The commands that bring its variables back.
    pub(super) fn script(&self) -> String {
        let line = |(name, value): (&String, &Option<String>)| match value {
            Some(value) => Some(format!("export {name}={}\n", shlex::try_quote(value).ok()?)),
            None => Some(format!("unset {name}\n")),
        };
        self.variables.iter().filter_map(line).collect()
    }
}
