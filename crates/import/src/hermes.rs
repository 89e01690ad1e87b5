//! Hermes's home, and the reading of its files.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use serde_json::Value;
use tenax_config::Home;

use crate::report::{Kind, Report};

const LARGEST_FILE: u64 = 16 << 20;
/// The files and folders that are imported. A Hermes home has at least one of them.
const CONTENTS: [&str; 7] = ["config.yaml", ".env", "state.db", "SOUL.md", "memories", "skills", "cron"];
/// The other files and folders that are read, and so are not reported as skipped.
const ALSO_READ: [&str; 5] = ["state.db-wal", "state.db-shm", "pairing", "platforms", "platforms/pairing"];
pub const LINKED_WHATSAPP: &str = "Tenax has WhatsApp only through Meta's Cloud API, not linked by a QR code";

pub struct Hermes {
    /// The folder's path, which is absolute and free of symbolic links.
    root: PathBuf,
}

impl Hermes {
    pub fn find(named: Option<PathBuf>) -> Result<Self> {
        let variable = || std::env::var_os("HERMES_HOME").filter(|path| !path.is_empty()).map(PathBuf::from);
        let path = without_tilde(&named.or_else(variable).unwrap_or_else(|| "~/.hermes".into()));
        let cure = "name Hermes's home with --from";
        let root = path.canonicalize().and_then(|root| fs::read_dir(&root).map(|_| root));
        let root = root.map_err(|cause| anyhow!("{} can't be read: {cause}; {cure}", path.display()))?;
        let is_home = CONTENTS.iter().any(|name| root.join(name).exists());
        ensure!(is_home, "{} has none of {}; {cure}", path.display(), CONTENTS.join(", "));
        Ok(Self { root })
    }

    /// Fails if writing to `home` would change Hermes's home, even through a link.
    pub fn ensure_apart_from(&self, home: &Home) -> Result<()> {
        for name in ["", "config.yaml", ".env", "skills"] {
            let ours = home.root().join(name);
            let ours = ours.canonicalize().unwrap_or(ours);
            let is_shared = self.path(name).canonicalize().is_ok_and(|theirs| theirs == ours);
            ensure!(
                !is_shared && !ours.starts_with(&self.root),
                "{} is part of Hermes's home, which is never written to; remove the link that leads there \
                 from {}, or set TENAX_HOME to a folder elsewhere",
                ours.display(),
                home.root().display()
            );
        }
        Ok(())
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    /// Reads a file, with plain line endings and no byte order mark. A missing file reads as empty.
    pub fn read(&self, name: &str) -> Result<String> {
        let mut text = String::new();
        match File::open(self.path(name))
            .and_then(|file| file.take(LARGEST_FILE + 1).read_to_string(&mut text))
        {
            Err(error) if error.kind() != ErrorKind::NotFound => {
                return Err(error).context("it can't be read");
            }
            _ => ensure!(text.len() as u64 <= LARGEST_FILE, "it is over 16 MB"),
        }
        Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\0', ""))
    }

    pub fn read_json(&self, name: &str) -> Result<Value> {
        match self.read(name)?.trim() {
            "" => Ok(Value::Null),
            text => text.parse().context("it is not JSON"),
        }
    }

    pub fn report_unhandled(&self, report: &mut Report) {
        let mut names = Vec::new();
        for folder in ["", "platforms/"] {
            let path = self.path(folder);
            let found = report.or_skip(Kind::Files, path.display(), names_in(&path)).unwrap_or_default();
            names.extend(found.iter().map(|name| format!("{folder}{name}")));
        }
        for name in names.iter().map(String::as_str) {
            let reason = match name {
                _ if CONTENTS.contains(&name) || ALSO_READ.contains(&name) => continue,
                "auth.json" => {
                    "these logins are Hermes's own; for a ChatGPT subscription, run `tenax login chatgpt`"
                }
                "mcp-tokens" => "these logins are Hermes's own; `tenax login` makes new ones",
                "profiles" => "each profile is a home of its own, to be imported with --from",
                "whatsapp" | "platforms/whatsapp" => LINKED_WHATSAPP,
                _ => "Tenax has no place for it",
            };
            report.skip(Kind::Files, name, reason);
        }
    }
}

/// Returns the sorted names in a folder. A missing folder reads as empty.
pub fn names_in(folder: &Path) -> io::Result<Vec<String>> {
    let entries = match fs::read_dir(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries?,
    };
    let names = entries.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()));
    let mut names = names.collect::<io::Result<Vec<_>>>()?;
    names.sort();
    Ok(names)
}

pub fn without_tilde(path: &Path) -> PathBuf {
    match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(below), Some(user_home)) => user_home.join(below),
        _ => path.to_owned(),
    }
}
