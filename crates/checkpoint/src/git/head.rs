//! Where a repository's HEAD points.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::GitDirs;
use crate::snapshot::Snapshot;

const MAX_REF_SIZE: u64 = 1024;
const MAX_PACKED_REFS_SIZE: u64 = 64_000_000;

/// A repository's current branch and commit. Both are `None` if the refs are kept in a reftable.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Head {
    /// The branch's short name, or `None` if HEAD is detached.
    pub branch: Option<String>,
    /// The commit's full id, or `None` before the first commit.
    pub commit: Option<String>,
}

/// A repository whose HEAD differs between two snapshots.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MovedHead {
    /// Its path from the folder: `.` for the folder itself, and `..` or higher for one that encloses it.
    pub repository: PathBuf,
    pub old: Head,
    pub new: Head,
}

impl Head {
    pub(crate) fn read(git: &GitDirs) -> Self {
        let head = git.own.read("HEAD", MAX_REF_SIZE).unwrap_or_default();
        let head = String::from_utf8_lossy(&head);
        match head.trim().strip_prefix("ref: ") {
            None => Self { branch: None, commit: commit_id(head.as_bytes()) },
            Some("refs/heads/.invalid") => Self::default(),
            Some(name) => Self {
                branch: Some(name.strip_prefix("refs/heads/").unwrap_or(name).into()),
                commit: resolve(git, name),
            },
        }
    }
}

fn resolve(git: &GitDirs, name: &str) -> Option<String> {
    if let Some(loose) = git.common().read(name, MAX_REF_SIZE) {
        return commit_id(&loose);
    }
    let packed = git.common().read("packed-refs", MAX_PACKED_REFS_SIZE)?;
    let mut lines = packed.split(|byte| *byte == b'\n');
    lines.find_map(|line| commit_id(line.strip_suffix(name.as_bytes())?.strip_suffix(b" ")?))
}

fn commit_id(bytes: &[u8]) -> Option<String> {
    let id = bytes.trim_ascii();
    let is_id = matches!(id.len(), 40 | 64) && id.iter().all(u8::is_ascii_hexdigit);
    is_id.then(|| String::from_utf8_lossy(id).into())
}

pub(crate) fn moved_heads(from: &Snapshot, to: &Snapshot) -> Vec<MovedHead> {
    let moved = from.heads.iter().filter_map(|(path, old)| {
        let new = to.heads.get(path).filter(|new| *new != old)?;
        Some(MovedHead { repository: path.to_path_buf(), old: old.clone(), new: new.clone() })
    });
    moved.collect()
}
