//! The first half of a record: walking the folder's metadata, and deciding what to do with each name.
//! No contents are read, so a folder past the caps is refused quickly.

use std::io;
use std::path::{Path, PathBuf};

use rustix::fs::FileType;

use crate::dir::{self, Dir};
use crate::entry::{Entry, State};
use crate::error::Error;
use crate::git::{GitDirs, Tracked};
use crate::hash::Hash;
use crate::ignores::{self, Base, Ignores};
use crate::item::{FileItem, Found, Item, Treatment};
use crate::limits::{Limits, MAX_DEPTH, MAX_HASHED};
use crate::name::Name;
use crate::protected::{Glob, Protected};
use crate::rules::RuleSource;
use crate::snapshot::{Node, Omission};
use crate::stat::Stat;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Wanted {
    Everything,
    OnlyProtected,
}

/// What a folder hands down to the things in it.
#[derive(Clone, Default)]
struct Context<'a> {
    depth: usize,
    /// Whether ignore files are read from the disk here, and not from frozen rules.
    reads_rules: bool,
    /// The nearest repository's path, and the hash of its tracked paths.
    repository: Option<(PathBuf, Hash)>,
    /// The globs that can match here.
    globs: Vec<&'a Glob>,
    /// In a cache or an ignored folder, the marker for a file that is neither tracked nor protected.
    omission: Option<Omission>,
}

pub(crate) struct Scanner<'a, 's> {
    /// The canonical path of the recorded folder.
    root: &'a Path,
    source: &'a mut RuleSource<'s>,
    limits: Limits,
    wanted: Wanted,
    ignores: Ignores,
    count: usize,
    stored_bytes: u64,
    hashed_bytes: u64,
}

impl<'a, 's> Scanner<'a, 's> {
    pub fn new(root: &'a Path, source: &'a mut RuleSource<'s>, limits: Limits, wanted: Wanted) -> Self {
        let ignores = Ignores::default();
        Self { root, source, limits, wanted, ignores, count: 0, stored_bytes: 0, hashed_bytes: 0 }
    }

    pub fn scan(mut self, dir: &Dir, protected: &Protected) -> Result<Vec<Item>, Error> {
        if GitDirs::open(dir, self.root).is_none() {
            self.source.add_enclosing(self.root)?;
        }
        let (reads_rules, globs) = (!self.source.is_frozen(), protected.globs.iter().collect());
        let names = self.list(dir).map_err(|cause| Error::unreadable(self.root, cause))?;
        self.items(dir, Path::new(""), names, Context { reads_rules, globs, ..Context::default() })
    }

    /// Lists enough names to go past the cap, and no more.
    fn list(&self, dir: &Dir) -> io::Result<Vec<Name>> {
        dir.names((self.limits.files - self.count).saturating_add(2))
    }

    fn items(
        &mut self,
        dir: &Dir,
        path: &Path,
        names: Vec<Name>,
        mut cx: Context,
    ) -> Result<Vec<Item>, Error> {
        let has_git = names.iter().any(Name::is_git);
        self.count += names.len() - usize::from(has_git);
        if self.count > self.limits.files {
            return Err(Error::TooManyFiles { limit: self.limits.files });
        }
        if let Some(git) = has_git.then(|| GitDirs::open(dir, &self.root.join(path))).flatten() {
            cx.reads_rules |= self.source.add_repository(path, &git)?;
        }
        let outer_ignores = self.source.repository(path).map(|(tracked, ignores)| {
            cx.repository = Some((path.into(), tracked));
            std::mem::replace(&mut self.ignores, ignores)
        });
        if cx.reads_rules && names.iter().any(|name| name.as_bytes() == b".gitignore") {
            self.source.add_gitignore(path, dir);
        }
        let pushed =
            self.source.gitignore(path).map(|text| self.ignores.push(text, Base::Inside(path.into())));

        let mut items = Vec::with_capacity(names.len());
        for name in names {
            if let Some(found) = self.examine(dir, &name, &path.join(&*name), &cx)? {
                items.push(Item { name, found });
            }
        }
        match outer_ignores {
            Some(ignores) => self.ignores = ignores,
            None if pushed.is_some() => self.ignores.pop(),
            None => {}
        }
        Ok(items)
    }

    /// Gives `None` for something that has vanished or is not wanted.
    fn examine(&mut self, dir: &Dir, name: &Name, path: &Path, cx: &Context) -> Result<Option<Found>, Error> {
        let stat = match dir.stat(name) {
            Ok(stat) => stat,
            Err(error) => return self.failed(path, error, Node::Omitted(Omission::Unread)),
        };
        match stat.kind {
            _ if name.is_git() => Ok(Some(Found::omitted(Omission::Special))),
            FileType::Directory => self.folder(dir, name, path, stat.mode, cx),
            FileType::RegularFile | FileType::Symlink => self.leaf(dir, name, path, &stat, cx),
            _ => Ok(Some(Found::omitted(Omission::Special))),
        }
    }

    fn folder(
        &mut self,
        parent: &Dir,
        name: &Name,
        path: &Path,
        mode: u32,
        cx: &Context,
    ) -> Result<Option<Found>, Error> {
        let mut inner = Context { depth: cx.depth + 1, ..cx.clone() };
        inner.globs.retain(|glob| glob.leads_into(path));
        if self.wanted == Wanted::OnlyProtected && inner.globs.is_empty() {
            return Ok(None);
        }
        let dir = parent.child(name);
        let is_cache = self.source.is_cache(path, parent, dir.as_ref().ok())?;
        if self.is_tracked(path, cx, Tracked::contains) {
            // It is a submodule.
            inner.omission = None;
        } else if is_cache || (cx.omission.is_none() && self.ignores.matches(path, true)) {
            inner.globs.retain(|glob| glob.names(path));
            inner.omission = Some(if is_cache { Omission::CacheFile } else { Omission::Unread });
        }
        if inner.omission.is_some()
            && inner.globs.is_empty()
            && !self.is_tracked(path, cx, Tracked::has_any_in)
        {
            let in_cache = inner.omission == Some(Omission::CacheFile);
            return Ok(Some(Found::omitted(if in_cache {
                Omission::CacheFolder
            } else {
                Omission::IgnoredFolder
            })));
        }
        let unlisted = Node::Folder { mode, tree: None };
        if inner.depth > MAX_DEPTH {
            return Ok(Some(Found::Node(unlisted)));
        }
        match dir.and_then(|dir| Ok((self.list(&dir)?, dir))) {
            Ok((names, dir)) => {
                Ok(Some(Found::Folder { mode, items: self.items(&dir, path, names, inner)? }))
            }
            Err(error) => self.failed(path, error, unlisted),
        }
    }

    fn leaf(
        &mut self,
        dir: &Dir,
        name: &Name,
        path: &Path,
        stat: &Stat,
        cx: &Context,
    ) -> Result<Option<Found>, Error> {
        let is_protected = || cx.globs.iter().any(|glob| glob.matches(path));
        let is_tracked = || self.is_tracked(path, cx, Tracked::contains);
        if self.wanted == Wanted::OnlyProtected && !is_protected() {
            return Ok(None);
        }
        let ignored = cx.omission.is_some()
            || ignores::is_env_file(name.as_bytes())
            || self.ignores.matches(path, false);
        let ignored = ignored && !is_tracked();
        if let Some(omission) = cx.omission.filter(|_| ignored && !is_protected()) {
            return Ok(Some(Found::omitted(omission)));
        }
        if stat.kind == FileType::Symlink {
            return match dir.read_link(name) {
                Ok(target) => {
                    Ok(Some(Found::Node(Node::Leaf(Entry { state: State::Link { target }, ignored }))))
                }
                Err(error) => self.failed(path, error, Node::Omitted(Omission::Unread)),
            };
        }
        let treatment = if stat.stamp.size <= self.limits.file_size {
            self.stored_bytes = add_within(self.stored_bytes, stat.stamp.size, self.limits.disk)?;
            Treatment::Store
        } else if is_tracked() || is_protected() {
            self.hashed_bytes = add_within(self.hashed_bytes, stat.stamp.size, MAX_HASHED)?;
            Treatment::Hash
        } else {
            Treatment::Skip
        };
        Ok(Some(Found::File(FileItem { mode: stat.mode, stamp: stat.stamp, ignored, treatment })))
    }

    fn is_tracked(&self, path: &Path, cx: &Context, test: fn(&Tracked, &Path) -> bool) -> bool {
        cx.repository.as_ref().is_some_and(|(root, hash)| {
            self.source
                .tracked
                .get(hash)
                .zip(path.strip_prefix(root).ok())
                .is_some_and(|(it, path)| test(it, path))
        })
    }

    fn failed(&self, path: &Path, error: io::Error, marker: Node) -> Result<Option<Found>, Error> {
        if dir::is_exhaustion(&error) {
            return Err(Error::unreadable(&self.root.join(path), error));
        }
        Ok((error.kind() != io::ErrorKind::NotFound).then_some(Found::Node(marker)))
    }
}

fn add_within(total: u64, size: u64, limit: u64) -> Result<u64, Error> {
    total.checked_add(size).filter(|total| *total <= limit).ok_or(Error::TooLarge { limit })
}
