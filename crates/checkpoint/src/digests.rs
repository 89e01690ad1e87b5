//! Hashes of the protected files, which need no store.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::dir::{self, Dir};
use crate::entry::State;
use crate::error::Error;
use crate::hash::Hash;
use crate::item::{Found, Item};
use crate::limits::{Limits, MAX_HASHED};
use crate::name::Name;
use crate::protected::Protected;
use crate::rules::RuleSource;
use crate::scan::{Scanner, Wanted};
use crate::snapshot::Node;

const MAX_PROTECTED: usize = 50_000;

/// The search for protected files looks at ten times as many names as a snapshot holds by default.
const SEARCH_LIMITS: Limits = Limits { file_size: u64::MAX, files: 2_000_000, disk: MAX_HASHED };

/// The state of every protected file and link at one moment.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Digests {
    /// Each path, with a hash of its mode and contents, or of its target.
    files: Vec<(Name, Hash)>,
    unmatched: Vec<String>,
}

/// How the protected files differ between two moments. Each list is sorted.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ProtectedChanges {
    pub changed: Vec<PathBuf>,
    pub added: Vec<PathBuf>,
    pub removed: Vec<PathBuf>,
}

impl ProtectedChanges {
    /// Whether every protected file is as it was.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

impl Digests {
    pub(crate) fn record(folder: &Path, protected: &Protected) -> Result<Self, Error> {
        let mut digests = Self::default();
        if !protected.globs.is_empty() {
            let (root, dir) = dir::open_root(folder)?;
            let mut source = RuleSource::default();
            let items = Scanner::new(&root, &mut source, SEARCH_LIMITS, Wanted::OnlyProtected)
                .scan(&dir, protected)?;
            digests.add(&dir, Path::new(""), items)?;
        }
        let unmatched =
            protected.globs.iter().filter(|glob| !digests.files.iter().any(|(path, _)| glob.matches(path)));
        digests.unmatched = unmatched.map(|glob| glob.text.clone()).collect();
        Ok(digests)
    }

    fn add(&mut self, root: &Dir, folder: &Path, items: Vec<Item>) -> Result<(), Error> {
        for Item { name, found } in items {
            let path = folder.join(&*name);
            let state = match found {
                Found::Folder { items, .. } => {
                    self.add(root, &path, items)?;
                    None
                }
                Found::File(file) => {
                    let hashed = root.descend(folder).and_then(|dir| file.hash(&dir, &name));
                    let contents = hashed.map(Some).or_else(|error| file.after_failure(&path, error))?;
                    contents.map(|contents| State::File { mode: file.mode, contents })
                }
                Found::Node(Node::Leaf(link)) => Some(link.state),
                Found::Node(_) | Found::Stale => None,
            };
            if let Some(state) = state {
                if self.files.len() == MAX_PROTECTED {
                    return Err(Error::TooManyProtected { limit: MAX_PROTECTED });
                }
                self.files.push((Name::new(path), Hash::of_metadata(&postcard::to_allocvec(&state)?)));
            }
        }
        Ok(())
    }

    /// Lists what was changed, added or removed between this moment and a `later` one.
    pub fn changes(&self, later: &Self) -> ProtectedChanges {
        let mut earlier: BTreeMap<&Path, _> = self.files.iter().map(|(path, hash)| (&**path, hash)).collect();
        let mut changes = ProtectedChanges::default();
        for (path, hash) in &later.files {
            match earlier.remove(&**path) {
                None => changes.added.push(path.to_path_buf()),
                Some(old) if old != hash => changes.changed.push(path.to_path_buf()),
                Some(_) => {}
            }
        }
        changes.removed = earlier.into_keys().map(Path::to_path_buf).collect();
        changes
    }

    /// The globs that matched no file, as they were typed.
    pub fn unmatched(&self) -> &[String] {
        &self.unmatched
    }
}
