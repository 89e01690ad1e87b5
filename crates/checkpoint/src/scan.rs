//! The first half of a record: walking the folder's metadata, and deciding what to do with each name.
//! No contents are read, so a folder past the caps is refused quickly.

use std::io;
use std::path::Path;

use rustix::fs::FileType;

use crate::context::{Context, LeftOut};
use crate::dir::{self, Dir};
use crate::entry::{Entry, State};
use crate::error::Error;
use crate::git::GitDirs;
use crate::ignores::{self, Base, Ignores};
use crate::item::{FileItem, Found, Item, Treatment};
use crate::limits::{Limits, MAX_DEPTH, MAX_HASHED};
use crate::name::Name;
use crate::protected::Protected;
use crate::rules::RuleSource;
use crate::snapshot::{Node, Omission};
use crate::stat::Stat;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Wanted {
    Everything,
    OnlyProtected,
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
        let names = self.list(dir).map_err(|cause| Error::unreadable(self.root, cause))?;
        self.items(dir, Path::new(""), names, Context::new(protected, !self.source.is_frozen()))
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
        let dir = parent.child(name);
        let is_cache = self.source.is_cache(path, parent, dir.as_ref().ok())?;
        let is_ignored = || cx.left_out.is_none() && self.ignores.matches(path, true);
        let inner = cx.enter(
            path,
            if is_cache { Some(LeftOut::Cache) } else { is_ignored().then_some(LeftOut::Ignored) },
        );
        if self.wanted == Wanted::OnlyProtected && !inner.may_hold_protected() {
            return Ok(None);
        } else if let Some(left_out) = inner.left_out.filter(|_| !inner.may_hold_exceptions(path)) {
            return Ok(Some(Found::omitted(left_out.folder_marker())));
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
        if self.wanted == Wanted::OnlyProtected && !cx.is_protected(path) {
            return Ok(None);
        }
        let ignored = cx.left_out.is_some()
            || ignores::is_env_file(name.as_bytes())
            || self.ignores.matches(path, false);
        let ignored = ignored && !cx.is_tracked(path);
        if let Some(left_out) = cx.left_out.filter(|_| ignored && !cx.is_protected(path)) {
            return Ok(Some(Found::omitted(left_out.file_marker())));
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
        } else if cx.is_tracked(path) || cx.is_protected(path) {
            self.hashed_bytes = add_within(self.hashed_bytes, stat.stamp.size, MAX_HASHED)?;
            Treatment::Hash
        } else {
            Treatment::Skip
        };
        Ok(Some(Found::File(FileItem { mode: stat.mode, stamp: stat.stamp, ignored, treatment })))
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
