//! Deciding whether a recursive delete can do without a person's approval.

use std::path::{Path, PathBuf};

use tenax_checkpoint::{Checkpoints, Error, SnapshotId, is_known_cache};

/// The most paths that are looked at. A command that deletes more is put to a person.
const MOST_PATHS: usize = 2000;

/// Returns whether all that the absolute `globs` match is a known cache, or is held by `snapshot` of `folder`.
pub fn can_be_undone(
    checkpoints: &Checkpoints,
    snapshot: SnapshotId,
    folder: &Path,
    globs: &[PathBuf],
) -> Result<bool, Error> {
    let Some(paths) = expand(globs) else { return Ok(false) };
    for path in paths {
        let is_safe = match path.strip_prefix(folder) {
            Ok(inside) if inside.as_os_str().is_empty() => checkpoints.covers(snapshot, Path::new("."))?,
            Ok(inside) => checkpoints.covers(snapshot, inside)?,
            Err(_) => path.is_dir() && is_known_cache(&path),
        };
        if !is_safe {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Returns what the globs match, as a shell would find it, with the links on the way to each followed.
fn expand(globs: &[PathBuf]) -> Option<Vec<PathBuf>> {
    let options = glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
    let mut paths = Vec::new();
    for glob in globs {
        // A shell reads `**` as `*`, and the library would search the whole tree.
        let pattern = glob.to_str().filter(|pattern| !pattern.contains("**"))?;
        let follows_link = pattern.ends_with('/') || pattern.ends_with("/.");
        // The library's rule for a leading dot would skip `.git` even for `.g*`, so such a glob goes without it.
        let options = if has_dotted_wildcard(glob) { glob::MatchOptions::new() } else { options };
        for found in glob::glob_with(pattern, options).ok()? {
            let found = found.ok()?;
            paths.push(match (found.parent(), found.file_name()) {
                (Some(parent), Some(name)) if !follows_link => parent.canonicalize().ok()?.join(name),
                _ => found.canonicalize().ok()?,
            });
            if paths.len() > MOST_PATHS {
                return None;
            }
        }
    }
    Some(paths)
}

fn has_dotted_wildcard(glob: &Path) -> bool {
    glob.iter()
        .filter_map(|part| part.to_str())
        .any(|part| part.starts_with('.') && part.contains(['*', '?']))
}
