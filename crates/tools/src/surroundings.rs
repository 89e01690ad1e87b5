//! Reading the files that a session is told of when it begins.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tenax_core::surroundings::Surroundings;

use crate::sandbox::{Reach, Sandbox};
use crate::{files, skills};

/// Each is sent with every model call.
const LONGEST_FILE: usize = 32 * 1024;

/// Reads `SOUL.md`, `AGENTS.md` and the skills. A file that is there but can't be read is logged and left out.
pub async fn gather(sandbox: &Arc<Sandbox>) -> Surroundings {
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
        surroundings.conventions = usable(&file, sandbox.confine(Reach::Files, move || read(&path)).await);
    }
    if !skill_files.is_empty() {
        let listed = sandbox.confine(Reach::Files, move || Ok(skills::read_all(&skill_files)));
        surroundings.skills = listed.await.unwrap_or_default();
    }
    surroundings
}

/// In any letter case. Capitals come first.
fn find(folder: &Path, name: &str) -> Option<PathBuf> {
    let entries = fs::read_dir(folder).ok()?.flatten();
    entries.filter(|entry| entry.file_name().eq_ignore_ascii_case(name)).map(|entry| entry.path()).min()
}

pub fn read(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    let is_cut =
        files::open_to_read(path)?.take(LONGEST_FILE as u64 + 1).read_to_end(&mut bytes)? > LONGEST_FILE;
    if bytes.contains(&0) {
        return Err(io::Error::other("it is not UTF-8 text; save it as that"));
    }
    let text = String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').trim().replace("\r\n", "\n");
    Ok(if is_cut { format!("{text}\n[The rest of {} is left out.]", path.display()) } else { text })
}

fn usable(path: &Path, text: io::Result<String>) -> Option<String> {
    let text = text.inspect_err(|cause| tracing::warn!("{} is left out: {cause}", path.display()));
    text.ok().filter(|text| !text.is_empty())
}
