//! Working out which paths a rollback may put back.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};

use crate::compare::{self, Histories, History, Span};
use crate::dir::{self, Dir};
use crate::disk::{self, OWNER_ALL};
use crate::entry::{self, Entry};
use crate::error::Error;
use crate::hash::SnapshotId;
use crate::name::{self, Name};
use crate::plan::{Plan, Reason, Step};
use crate::snapshot::{Finder, Lookup, Node, Omission};
use crate::store::Store;

pub(crate) fn plan(
    store: &Store,
    folder: &Path,
    spans: &[Span],
    now: SnapshotId,
    paths: &[PathBuf],
) -> Result<Plan, Error> {
    let (root, dir) = dir::open_root(folder)?;
    let Histories { paths: histories, vanished } = compare::histories(store, folder, spans)?;
    let now = Finder::new(store, &store.snapshot(now)?);
    let mut planner = Planner { dir, now, vanished: &vanished, plan: Plan::default() };

    let mut named = BTreeSet::new();
    for path in paths {
        let relative = path.strip_prefix(folder).or_else(|_| path.strip_prefix(&root)).unwrap_or(path);
        let matches: Vec<_> =
            name::normalize(relative).iter().flat_map(|it| at_or_below(&histories, it)).collect();
        if matches.is_empty() {
            planner.plan.unmatched.push(Name::new(path));
        }
        named.extend(matches);
    }
    let parents: BTreeSet<_> = named.iter().flat_map(|path| path.ancestors()).collect();

    for (path, history) in &histories {
        if paths.is_empty() || named.contains(path.as_path()) {
            planner.add(path, history, !paths.is_empty())?;
        } else if parents.contains(path.as_path()) {
            planner.add_missing_parent(path, history)?;
        }
    }
    if paths.is_empty() {
        planner.name_the_vanished()?;
    }
    planner.add_read_only_parents();
    Ok(planner.plan)
}

fn at_or_below<'a>(histories: &'a BTreeMap<PathBuf, History>, top: &Path) -> Vec<&'a Path> {
    let paths = histories.range(top.to_owned()..).map(|(path, _)| path.as_path());
    paths.take_while(|path| path.starts_with(top)).collect()
}

struct Planner<'a> {
    dir: Dir,
    now: Finder<'a>,
    vanished: &'a BTreeMap<PathBuf, Omission>,
    plan: Plan,
}

impl Planner<'_> {
    fn add(&mut self, path: &Path, history: &History, is_named: bool) -> Result<(), Error> {
        let now = match self.current(path, history)? {
            Ok(now) => now,
            Err(error) => {
                self.plan.left.push((Name::new(path), Reason::Failed(error.to_string())));
                return Ok(());
            }
        };
        if entry::same(now.as_ref(), history.first.as_ref()) {
            return Ok(());
        }
        match objection(history, now.as_ref()).filter(|reason| !(is_named && reason.yields_to_naming())) {
            Some(reason) => self.leave(path, reason),
            None => {
                let mut step =
                    Step { path: Name::new(path), now, target: history.first.clone(), caches: Vec::new() };
                if step.removes_folder() {
                    step.caches = self.caches_in(path)?;
                }
                self.plan.steps.push(step);
            }
        }
        Ok(())
    }

    /// Notes that `path` is not put back. If a folder above it has since become a cache that the plan would
    /// remove, that folder is kept too.
    fn leave(&mut self, path: &Path, reason: Reason) {
        for (parent, name) in path.ancestors().filter_map(|it| it.parent().zip(it.file_name())) {
            if let Ok(index) = self.plan.steps.binary_search_by(|step| (*step.path).cmp(parent)) {
                self.plan.steps[index].caches.retain(|cache| cache.as_os_str() != name);
            }
        }
        self.plan.left.push((Name::new(path), reason));
    }

    /// Plans to bring back a folder that the spans removed, because a path that was asked for by name lies in
    /// it.
    fn add_missing_parent(&mut self, path: &Path, history: &History) -> Result<(), Error> {
        if history.first.as_ref().is_some_and(Entry::is_folder)
            && matches!(self.current(path, history)?, Ok(None))
        {
            self.add(path, history, true)?;
        }
        Ok(())
    }

    /// The state of a path now. The disk is asked where the snapshot left the path out or didn't read it.
    fn current(&mut self, path: &Path, history: &History) -> Result<io::Result<Option<Entry>>, Error> {
        Ok(match self.now.find(path)? {
            Lookup::Absent | Lookup::Below(Node::Leaf(_)) => Ok(None),
            Lookup::Found(node) if node.entry().is_some_and(|it| it.can_be_restored()) => Ok(node.entry()),
            Lookup::Found(_) | Lookup::Below(_) => {
                disk::current(&self.dir, path, &[history.last.as_ref(), history.first.as_ref()])
            }
        })
    }

    /// Names the ignored folders and the `.git`s that the spans moved or deleted, and that are still gone.
    fn name_the_vanished(&mut self) -> Result<(), Error> {
        for (path, omission) in self.vanished {
            if *omission != Omission::CacheFolder && matches!(self.now.find(path)?, Lookup::Absent) {
                self.plan.left.push((Name::new(path), Reason::NotRecorded));
            }
        }
        self.plan.left.sort_by(|(a, _), (b, _)| Path::cmp(a, b));
        Ok(())
    }

    /// Lists the caches that may go with a new folder. One that vanished elsewhere may only have been moved here.
    fn caches_in(&mut self, path: &Path) -> Result<Vec<Name>, Error> {
        let Lookup::Found(Node::Folder { tree: Some(tree), .. }) = self.now.find(path)? else {
            return Ok(Vec::new());
        };
        let caches =
            self.now.tree(tree)?.iter().filter(|(_, node)| **node == Node::Omitted(Omission::CacheFolder));
        let was_moved = |name: &Name| self.vanished.keys().any(|path| path.ends_with(&**name));
        Ok(caches.map(|(name, _)| name.clone()).filter(|name| !was_moved(name)).collect())
    }

    fn add_read_only_parents(&mut self) {
        let steps: BTreeSet<&Path> = self.plan.restores().collect();
        let parents: BTreeSet<_> = steps.iter().flat_map(|path| path.ancestors().skip(1)).collect();
        let read_only = parents.difference(&steps).filter_map(|path| {
            let mode = self.dir.descend(path).and_then(|dir| dir.mode()).ok()?;
            (mode & OWNER_ALL != OWNER_ALL).then(|| (Name::new(path), mode))
        });
        self.plan.read_only = read_only.collect();
    }
}

fn objection(history: &History, now: Option<&Entry>) -> Option<Reason> {
    let is_unstored = |entry: Option<&Entry>| entry.is_some_and(|it| !it.can_be_restored());
    if is_unstored(history.first.as_ref()) {
        Some(Reason::NotStored)
    } else if history.broken || !entry::same(history.last.as_ref(), now) {
        Some(Reason::ChangedByOthers)
    } else if history.shared {
        Some(Reason::Shared)
    } else if is_unstored(now) && history.first.as_ref().and_then(Entry::stored).is_none() {
        Some(Reason::OnlyCopy)
    } else if history.may_be_moved {
        Some(Reason::MayBeMoved)
    } else {
        None
    }
}
