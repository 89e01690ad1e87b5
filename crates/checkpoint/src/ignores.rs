//! Matching paths against ignore files.

use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::dir::Dir;

/// A larger ignore file counts as empty.
const MAX_FILE_SIZE: u64 = 256_000;

/// A longer line is skipped. It bounds how deeply a pattern can nest.
const MAX_LINE_LENGTH: usize = 512;

/// The ignore files that apply in one folder, from the weakest to the strongest.
#[derive(Default)]
pub(crate) struct Ignores(Vec<Layer>);

struct Layer {
    patterns: Gitignore,
    base: Base,
}

/// Where an ignore file's patterns start from.
pub(crate) enum Base {
    /// At this path from the recorded folder.
    Inside(PathBuf),
    /// Above the recorded folder, which is at this path from there.
    Above(PathBuf),
}

impl Ignores {
    pub fn push(&mut self, text: &str, base: Base) {
        let mut builder = GitignoreBuilder::new(".");
        for line in text.trim_start_matches('\u{feff}').lines().filter(|it| it.len() <= MAX_LINE_LENGTH) {
            // Git also passes over a malformed pattern.
            builder.add_line(None, line).ok();
        }
        self.0.push(Layer { patterns: builder.build().unwrap_or_else(|_| Gitignore::empty()), base });
    }

    pub fn pop(&mut self) {
        self.0.pop();
    }

    /// `path` is relative to the recorded folder.
    pub fn matches(&self, path: &Path, is_folder: bool) -> bool {
        let verdicts = self.0.iter().rev().map(|Layer { patterns, base }| match base {
            Base::Inside(base) => patterns.matched(path.strip_prefix(base).unwrap_or(path), is_folder),
            Base::Above(prefix) => patterns.matched(prefix.join(path), is_folder),
        });
        verdicts.into_iter().find(|it| !it.is_none()).is_some_and(|it| it.is_ignore())
    }
}

pub(crate) fn read(dir: &Dir, path: &str) -> Option<String> {
    Some(String::from_utf8_lossy(&dir.read(path, MAX_FILE_SIZE)?).into())
}

/// Whether a file's name says that it holds secrets, so that it counts as ignored without any rule.
pub(crate) fn is_env_file(name: &[u8]) -> bool {
    let is_template = || [".example", ".sample", ".template"].iter().any(|it| name.ends_with(it.as_bytes()));
    name == b".env" || (name.starts_with(b".env.") && !is_template())
}
