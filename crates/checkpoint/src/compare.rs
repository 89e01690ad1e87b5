//! What differs between snapshots. Equal trees have equal hashes, and are not opened.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::entry::{self, Entry};
use crate::error::Error;
use crate::hash::{Hash, SnapshotId};
use crate::snapshot::{Node, Omission, Tree};
use crate::store::Store;

/// The snapshots from before and after one call. Both were recorded under the same scope.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub before: SnapshotId,
    pub after: SnapshotId,
    /// Whether another session's command ran in the folder meanwhile.
    pub shared: bool,
}

/// A file, link or folder that was added, changed or removed. A new or removed folder is one change,
/// and each thing in it is another.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    /// The path from the recorded folder.
    pub path: PathBuf,
    pub before: Option<Entry>,
    pub after: Option<Entry>,
}

impl Change {
    /// Whether it was ignored before or after, and so is to be shown by name only.
    pub fn is_ignored(&self) -> bool {
        self.before.iter().chain(&self.after).any(Entry::is_ignored)
    }

    /// Whether it involves no file or link.
    pub fn is_folder(&self) -> bool {
        self.before.iter().chain(&self.after).all(Entry::is_folder)
    }
}

/// What a series of spans did to one path.
pub(crate) struct History {
    pub first: Option<Entry>,
    pub last: Option<Entry>,
    /// Whether something else changed the path between two of the spans.
    pub broken: bool,
    pub shared: bool,
}

pub(crate) fn compare(store: &Store, from: SnapshotId, to: SnapshotId) -> Result<Vec<Change>, Error> {
    let (from, to) = (store.snapshot(from)?.root, store.snapshot(to)?.root);
    let mut changes = Vec::new();
    compare_trees(store, Path::new(""), [Some(from), Some(to)], &mut changes)?;
    Ok(changes)
}

pub(crate) fn histories(store: &Store, spans: &[Span]) -> Result<BTreeMap<PathBuf, History>, Error> {
    let mut histories = BTreeMap::new();
    for span in spans.iter().filter(|span| span.before != span.after) {
        for Change { path, before, after } in compare(store, span.before, span.after)? {
            let start =
                || History { first: before.clone(), last: before.clone(), broken: false, shared: false };
            let history = histories.entry(path).or_insert_with(start);
            history.broken |= !entry::same(history.last.as_ref(), before.as_ref());
            history.shared |= span.shared;
            history.last = after;
        }
    }
    Ok(histories)
}

pub(crate) fn net_changes(store: &Store, spans: &[Span]) -> Result<Vec<Change>, Error> {
    let changed = histories(store, spans)?
        .into_iter()
        .filter(|(_, it)| !entry::same(it.first.as_ref(), it.last.as_ref()));
    Ok(changed.map(|(path, it)| Change { path, before: it.first, after: it.last }).collect())
}

/// A side that is `None` is empty.
fn compare_trees(
    store: &Store,
    folder: &Path,
    sides: [Option<Hash>; 2],
    changes: &mut Vec<Change>,
) -> Result<(), Error> {
    if sides[0] == sides[1] {
        return Ok(());
    }
    let [from, to] = sides.map(|side| side.map_or_else(|| Ok(Tree::new()), |hash| store.load(hash)));
    let (from, to) = (from?, to?);
    for name in from.keys().chain(to.keys()).collect::<BTreeSet<_>>() {
        let (old, new) = (from.get(name), to.get(name));
        if old == new || may_hide(old, new) || may_hide(new, old) {
            continue;
        }
        let path = folder.join(&**name);
        let (before, after) = (old.and_then(Node::entry), new.and_then(Node::entry));
        if !entry::same(before.as_ref(), after.as_ref()) {
            changes.push(Change { path: path.clone(), before, after });
        }
        if let (Some(old), Some(new)) = (subtree(old), subtree(new)) {
            compare_trees(store, &path, [old, new], changes)?;
        }
    }
    Ok(())
}

/// Whether `marker` could stand for the very thing that `other` records. That thing was then neither
/// added nor removed.
fn may_hide(marker: Option<&Node>, other: Option<&Node>) -> bool {
    matches!(
        (marker, other),
        (Some(Node::Omitted(Omission::Unread)), _)
            | (Some(Node::Omitted(Omission::CacheFile)), Some(Node::Leaf(_)))
            | (
                Some(Node::Omitted(Omission::CacheFolder | Omission::IgnoredFolder)),
                Some(Node::Folder { .. })
            )
    )
}

/// Gives `None` if what is below the node is unknown, and `Some(None)` if nothing is.
fn subtree(node: Option<&Node>) -> Option<Option<Hash>> {
    match node {
        Some(Node::Folder { tree, .. }) => tree.map(Some),
        _ => Some(None),
    }
}
