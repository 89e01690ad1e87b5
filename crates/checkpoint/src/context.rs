//! What a folder hands down to the things in it during a scan.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use crate::git::Tracked;
use crate::protected::{Glob, Protected};
use crate::snapshot::Omission;

/// Paths are relative to the recorded folder.
#[derive(Clone, Default)]
pub(crate) struct Context<'a> {
    pub depth: usize,
    /// Whether ignore files are read from the disk here, and not from frozen rules.
    pub reads_rules: bool,
    /// The nearest repository's path, and the paths that it tracks.
    pub repository: Option<(PathBuf, Rc<Tracked>)>,
    /// Set in a cache or an ignored folder, where only tracked and protected files are recorded.
    pub left_out: Option<LeftOut>,
    /// The globs that can match here, each with whether it names every left-out folder above.
    globs: Vec<(&'a Glob, bool)>,
}

/// Why a folder is left out.
#[derive(Clone, Copy)]
pub(crate) enum LeftOut {
    Cache,
    Ignored,
}

impl LeftOut {
    pub fn folder_marker(self) -> Omission {
        match self {
            Self::Cache => Omission::CacheFolder,
            Self::Ignored => Omission::IgnoredFolder,
        }
    }

    pub fn file_marker(self) -> Omission {
        match self {
            Self::Cache => Omission::CacheFile,
            Self::Ignored => Omission::Unread,
        }
    }
}

impl<'a> Context<'a> {
    pub fn new(protected: &'a Protected, reads_rules: bool) -> Self {
        let globs = protected.globs.iter().map(|glob| (glob, true)).collect();
        Self { reads_rules, globs, ..Self::default() }
    }

    /// The context in the subfolder at `path`. `left_out` is the rules' verdict on that folder itself.
    pub fn enter(&self, path: &Path, left_out: Option<LeftOut>) -> Self {
        let mut inner = Self { depth: self.depth + 1, ..self.clone() };
        inner.globs.retain(|(glob, _)| glob.leads_into(path));
        if self.is_tracked(path) {
            // A tracked folder is a submodule.
            inner.left_out = None;
        } else if left_out.is_some() {
            inner.left_out = left_out;
            inner.globs.iter_mut().for_each(|(glob, reaches)| *reaches &= glob.names(path));
        }
        inner
    }

    pub fn may_hold_protected(&self) -> bool {
        !self.globs.is_empty()
    }

    /// Whether this folder, at `path`, may hold files that are compared even if it is left out.
    pub fn may_hold_exceptions(&self, path: &Path) -> bool {
        self.globs.iter().any(|(_, reaches)| *reaches) || self.ask_index(path, Tracked::has_any_in)
    }

    pub fn is_tracked(&self, path: &Path) -> bool {
        self.ask_index(path, Tracked::contains)
    }

    pub fn is_protected(&self, path: &Path) -> bool {
        self.globs.iter().any(|(glob, reaches)| glob.matches(path) && (*reaches || self.is_tracked(path)))
    }

    fn ask_index(&self, path: &Path, question: fn(&Tracked, &Path) -> bool) -> bool {
        let Some((root, tracked)) = &self.repository else { return false };
        path.strip_prefix(root).is_ok_and(|path| question(tracked, path))
    }
}
