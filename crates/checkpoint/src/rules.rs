//! What decides which files a snapshot covers. The rules are stored with the snapshot, so that a later
//! one can be made under them.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use crate::caches;
use crate::dir::Dir;
use crate::error::Error;
use crate::git::{GitDirs, Head, Repository, Tracked};
use crate::hash::{Hash, SnapshotId};
use crate::ignores::{self, Base, Ignores};
use crate::name::Name;
use crate::snapshot::{Finder, Lookup, Node, Omission};
use crate::store::Store;

/// The most bytes of `.gitignore` files that one snapshot takes in.
const MAX_IGNORE_BYTES: usize = 16_000_000;

/// Paths are relative to the recorded folder.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Rules {
    /// The enclosing repository's ignore files, each with the recorded folder's path from its own.
    above: Vec<(Name, String)>,
    gitignores: BTreeMap<Name, String>,
    caches: BTreeSet<Name>,
    /// An enclosing repository is listed as the recorded folder's own.
    pub repositories: BTreeMap<Name, RepositoryRules>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct RepositoryRules {
    exclude: String,
    pub tracked: Hash,
}

/// Answers a scan's questions from an earlier snapshot's rules, or else from the disk. What it learns
/// from the disk is added to the rules.
#[derive(Default)]
pub(crate) struct RuleSource<'a> {
    start: Option<Finder<'a>>,
    pub rules: Rules,
    /// The tracked paths that the rules refer to.
    pub tracked: HashMap<Hash, Rc<Tracked>>,
    pub heads: BTreeMap<Name, Head>,
    ignore_bytes: usize,
}

impl<'a> RuleSource<'a> {
    pub fn from_snapshot(store: &'a Store, id: SnapshotId) -> Result<Self, Error> {
        let snapshot = store.snapshot(id)?;
        let rules: Rules = store.load(snapshot.rules)?;
        let tracked =
            rules.repositories.values().map(|it| Ok((it.tracked, Rc::new(store.load(it.tracked)?))));
        let tracked = tracked.collect::<Result<_, Error>>()?;
        Ok(Self { start: Some(Finder::new(store, &snapshot)), rules, tracked, ..Self::default() })
    }

    pub fn is_frozen(&self) -> bool {
        self.start.is_some()
    }

    /// Takes in the repository above `folder`, which is canonical and has none of its own.
    pub fn add_enclosing(&mut self, folder: &Path) -> Result<(), Error> {
        let Some(Repository { root, .. }) = Repository::holding(folder, Path::new("/")) else {
            return Ok(());
        };
        let Some(git) = Dir::open(&root).ok().and_then(|dir| GitDirs::open(&dir, &root)) else {
            return Ok(());
        };
        let prefix = folder.strip_prefix(&root).unwrap_or(folder);
        self.heads.insert(Name::new(prefix.iter().map(|_| "..").collect::<PathBuf>()), Head::read(&git));
        if !self.is_frozen() {
            self.rules.above = ignore_files_above(&git, &root, prefix);
            self.add_rules(Path::new(""), String::new(), Tracked::read(&git, prefix))?;
        }
        Ok(())
    }

    /// Takes in the repository at `path`, and says whether its rules were read from the disk.
    ///
    /// Under frozen rules only a repository in a new or empty folder brings its own. Otherwise
    /// `git init` would be a way to hide changes to the files that are already there.
    pub fn add_repository(&mut self, path: &Path, git: &GitDirs) -> Result<bool, Error> {
        let label = if path.as_os_str().is_empty() { Path::new(".") } else { path };
        self.heads.insert(Name::new(label), Head::read(git));
        if let Some(start) = &mut self.start
            && let Lookup::Found(Node::Folder { tree: Some(tree), .. }) = start.find(path)?
            && !start.tree(tree)?.is_empty()
        {
            return Ok(false);
        }
        let exclude = ignores::read(git.common(), "info/exclude").unwrap_or_default();
        self.add_rules(path, exclude, Tracked::read(git, Path::new("")))?;
        Ok(true)
    }

    fn add_rules(&mut self, path: &Path, exclude: String, tracked: Tracked) -> Result<(), Error> {
        let hash = Hash::of_metadata(&postcard::to_allocvec(&tracked)?);
        self.tracked.insert(hash, Rc::new(tracked));
        self.rules.repositories.insert(Name::new(path), RepositoryRules { exclude, tracked: hash });
        Ok(())
    }

    /// If a repository's rules start at `path`, gives its tracked paths and its first ignore files.
    pub fn repository(&self, path: &Path) -> Option<(Rc<Tracked>, Ignores)> {
        let repository = self.rules.repositories.get(path.as_os_str())?;
        let mut ignores = Ignores::default();
        for (prefix, text) in self.rules.above.iter().filter(|_| path.as_os_str().is_empty()) {
            ignores.push(text, Base::Above(prefix.to_path_buf()));
        }
        ignores.push(&repository.exclude, Base::Inside(path.into()));
        Some((self.tracked.get(&repository.tracked)?.clone(), ignores))
    }

    pub fn add_gitignore(&mut self, path: &Path, dir: &Dir) {
        if let Some(text) = ignores::read(dir, ".gitignore")
            && self.ignore_bytes + text.len() <= MAX_IGNORE_BYTES
        {
            self.ignore_bytes += text.len();
            self.rules.gitignores.insert(Name::new(path), text);
        }
    }

    pub fn gitignore(&self, path: &Path) -> Option<&String> {
        self.rules.gitignores.get(path.as_os_str())
    }

    /// Whether the folder at `path` is a cache. One that the earlier snapshot saw keeps its verdict.
    pub fn is_cache(&mut self, path: &Path, parent: &Dir, dir: Option<&Dir>) -> Result<bool, Error> {
        if self.rules.caches.contains(path.as_os_str()) {
            return Ok(true);
        } else if !caches::is_cache(parent, Path::new(path.file_name().unwrap_or_default()), dir) {
            return Ok(false);
        } else if let Some(start) = &mut self.start
            && let Lookup::Found(Node::Folder { .. } | Node::Omitted(Omission::IgnoredFolder)) =
                start.find(path)?
        {
            return Ok(false);
        }
        self.rules.caches.insert(Name::new(path));
        Ok(true)
    }
}

/// Reads the ignore files from the repository's `root` down to the folder at `prefix`.
///
/// If they ignore the folder itself, none applies. A home folder whose repository ignores `*` would
/// otherwise leave nothing to record in any folder below it.
fn ignore_files_above(git: &GitDirs, root: &Path, prefix: &Path) -> Vec<(Name, String)> {
    let (mut files, mut ignores, mut path) = (Vec::new(), Ignores::default(), PathBuf::new());
    let mut exclude = ignores::read(git.common(), "info/exclude");
    for part in prefix {
        let gitignore = Dir::open(&root.join(&path)).ok().and_then(|dir| ignores::read(&dir, ".gitignore"));
        for text in exclude.take().into_iter().chain(gitignore) {
            ignores.push(&text, Base::Inside(path.clone()));
            files.push((Name::new(prefix.strip_prefix(&path).unwrap_or(prefix)), text));
        }
        path.push(part);
        if ignores.matches(&path, true) {
            return Vec::new();
        }
    }
    files
}
