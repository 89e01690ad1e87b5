//! Reading the files that a session is told of when it begins.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use tenax_core::surroundings::Surroundings;
use tenax_sandbox::{Purpose, Sandbox};

use crate::prompt_file::read;
use crate::skills;

/// Reads `SOUL.md`, `AGENTS.md` and the skills. A file that is there but can't be read is logged and left out.
pub async fn gather(sandbox: &Sandbox) -> Surroundings {
    let (home, folder) = (sandbox.home().to_owned(), sandbox.folder().to_owned());
    let found = tokio::task::spawn_blocking(move || {
        let soul = find(&home, "SOUL.md").and_then(|file| usable(&file, read(&file)));
        let (conventions, skill_files) = (find(&folder, "AGENTS.md"), skills::files(&home));
        (conventions, skill_files, Surroundings { folder, soul, ..Surroundings::default() })
    });
    let (conventions, skill_files, mut surroundings) = found.await.unwrap_or_default();
    // Commands may be able to write these, so they may be links to what commands can't read.
    if let Some(file) = conventions {
        let path = file.clone();
        surroundings.conventions = usable(&file, sandbox.confine(Purpose::Files, move || read(&path)).await);
    }
    if !skill_files.is_empty() {
        let listed = sandbox.confine(Purpose::Files, move || Ok(skills::read_all(&skill_files)));
        surroundings.skills = listed.await.unwrap_or_default();
    }
    surroundings
}

/// Finds a file by its name in any letter case. Of several, it takes the one with capitals.
fn find(folder: &Path, name: &str) -> Option<PathBuf> {
    let entries = fs::read_dir(folder).ok()?.flatten();
    entries.filter(|entry| entry.file_name().eq_ignore_ascii_case(name)).map(|entry| entry.path()).min()
}

/// Returns a file's text unless it is empty, and logs why if it could not be read.
fn usable(path: &Path, text: io::Result<String>) -> Option<String> {
    let text = text.inspect_err(|cause| tracing::warn!("{} is left out: {cause}", path.display()));
    text.ok().filter(|text| !text.is_empty())
}
