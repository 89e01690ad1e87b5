//! The state that one command leaves for the next: its folder and the variables that it exported.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tenax_core::text::is_variable_name;

use crate::sandbox::Sandbox;

const FILE: &str = "shell.json";
/// The most that is read of a shell's report. The script that restores its variables must fit in one
/// variable, for which Linux allows 128 KiB.
const LONGEST_REPORT: u64 = 100_000;
const SET_BY_THE_SHELL: [&str; 4] = ["_", "OLDPWD", "PWD", "SHLVL"];

/// The folder and the variables of a session's shell. It holds only what differs from a fresh shell,
/// so that a change of the config still reaches the session.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ShellState {
    pub folder: Option<PathBuf>,
    /// The working folder in which it was saved, unless that was the workspace.
    #[serde(default)]
    saved_in: Option<PathBuf>,
    /// The variables that were exported, and with `None` those that were unset.
    variables: BTreeMap<String, Option<String>>,
}

impl ShellState {
    /// Reads the session's saved state, or else returns that of a fresh shell. After a change of the
    /// working folder, the shell starts in the new one.
    pub fn load(sandbox: &Sandbox) -> Self {
        let saved = sandbox.session_dir().read(FILE).and_then(|json| serde_json::from_slice(&json).ok());
        let saved: Self = saved.unwrap_or_default();
        let saved_in = chosen_folder(sandbox);
        Self { folder: saved.folder.filter(|_| saved.saved_in == saved_in), saved_in, ..saved }
    }

    /// Saves the state for the session's next command.
    pub fn save(&self, sandbox: &Sandbox) -> io::Result<()> {
        sandbox.session_dir().write(FILE, &serde_json::to_vec(self)?)
    }

    pub fn without_folder(&self) -> Self {
        Self { folder: None, ..self.clone() }
    }

    /// Returns the folder in which the next command starts.
    pub fn folder<'a>(&'a self, sandbox: &'a Sandbox) -> &'a Path {
        self.folder.as_deref().unwrap_or(sandbox.folder())
    }

    /// Returns the file that the session's next command would mean by `path`.
    pub fn resolve(sandbox: &Sandbox, path: &str) -> PathBuf {
        let path = Path::new(path);
        match path.strip_prefix("~") {
            Ok(rest) => sandbox.account.home.join(rest),
            Err(_) => Self::load(sandbox).folder(sandbox).join(path),
        }
    }

    /// Parses what a shell wrote as it exited: its folder, then `env -0`, then one more NUL. There
    /// is no report from a shell that was killed or replaced.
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
        Some(Self { folder, saved_in: chosen_folder(sandbox), variables })
    }

    /// Returns the commands that bring the variables back.
    pub(super) fn script(&self) -> String {
        let line = |(name, value): (&String, &Option<String>)| match value {
            Some(value) => Some(format!("export {name}={}\n", shlex::try_quote(value).ok()?)),
            None => Some(format!("unset {name}\n")),
        };
        self.variables.iter().filter_map(line).collect()
    }
}

fn chosen_folder(sandbox: &Sandbox) -> Option<PathBuf> {
    (sandbox.folder() != sandbox.workspace()).then(|| sandbox.folder().to_owned())
}
