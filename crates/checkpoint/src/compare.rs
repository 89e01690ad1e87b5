//! What differs between snapshots. Equal trees have equal hashes, and are not opened.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use crate::entry::{self, Contents, Entry, State};
use crate::error::Error;
use crate::hash::{Hash, SnapshotId};
use crate::snapshot::{Node, Omission, Tree};
use crate::store::Store;

/// The snapshots from before and after one call. Both were recorded under the same scope.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Span {
    /// The folder that was recorded.
    pub folder: PathBuf,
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
    /// Somebody else may have made some or all of it.
    pub shared: bool,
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
    /// Whether it is in a folder that appeared as an ignored one vanished, and so may be that one's only copy.
    pub may_be_moved: bool,
}

/// What a series of spans did, by the paths from one folder.
#[derive(Default)]
pub(crate) struct Histories {
    pub paths: BTreeMap<PathBuf, History>,
    pub vanished: BTreeMap<PathBuf, Omission>,
}

/// What differs between two snapshots.
#[derive(Default)]
struct Differences {
    changes: Vec<Change>,
    /// The `.git`s and the folders that the first snapshot left out, and that are gone in the second.
    vanished: Vec<(PathBuf, Omission)>,
}

pub(crate) fn compare(store: &Store, from: SnapshotId, to: SnapshotId) -> Result<Vec<Change>, Error> {
    Ok(Differences::between(store, from, to)?.changes)
}

/// Follows each path through the spans. A span may have been recorded in a folder around or within `root`.
pub(crate) fn histories(store: &Store, root: &Path, spans: &[Span]) -> Result<Histories, Error> {
    let mut histories = Histories::default();
    for span in spans.iter().filter(|span| span.before != span.after) {
        let from_root = |path: &Path| {
            let path = span.folder.join(path).strip_prefix(root).ok()?.to_owned();
            (!path.as_os_str().is_empty()).then_some(path)
        };
        let differences = Differences::between(store, span.before, span.after)?;
        let moved = differences.possible_moves();
        for Change { path, before, after, .. } in differences.changes {
            let (may_be_moved, Some(path)) = (moved.contains(&path), from_root(&path)) else { continue };
            let history = histories.paths.entry(path).or_insert_with(|| History {
                first: before.clone(),
                last: before.clone(),
                broken: false,
                shared: false,
                may_be_moved,
            });
            history.broken |= !entry::same(history.last.as_ref(), before.as_ref());
            history.shared |= span.shared;
            history.last = after;
        }
        let vanished = differences.vanished.into_iter();
        histories
            .vanished
            .extend(vanished.filter_map(|(path, omission)| Some((from_root(&path)?, omission))));
    }
    Ok(histories)
}

/// Lists the net changes. A copy of a file that was ignored at the start counts as ignored too.
pub(crate) fn net_changes(store: &Store, root: &Path, spans: &[Span]) -> Result<Vec<Change>, Error> {
    let mut secrets = HashSet::new();
    if let Some(first) = spans.first() {
        collect_ignored(store, store.snapshot(first.before)?.root, &mut secrets)?;
    }
    let hide = |entry: Entry| {
        let is_copy = entry.stored().is_some_and(|hash| secrets.contains(&hash));
        Entry { ignored: entry.ignored || is_copy, ..entry }
    };
    let paths = histories(store, root, spans)?.paths.into_iter();
    let changed = paths.filter(|(_, it)| !entry::same(it.first.as_ref(), it.last.as_ref()));
    let change = |(path, it): (PathBuf, History)| Change {
        path,
        before: it.first,
        after: it.last.map(hide),
        shared: it.shared || it.broken,
    };
    Ok(changed.map(change).collect())
}

/// Adds the hashes of the ignored files in `tree` that are not empty.
fn collect_ignored(store: &Store, tree: Hash, hashes: &mut HashSet<Hash>) -> Result<(), Error> {
    for node in store.load::<Tree>(tree)?.into_values() {
        match node {
            Node::Leaf(Entry {
                state: State::File { contents: Contents::Stored { size: 1.., hash }, .. },
                ignored: true,
            }) => {
                hashes.insert(hash);
            }
            Node::Folder { tree: Some(tree), .. } => collect_ignored(store, tree, hashes)?,
            _ => {}
        }
    }
    Ok(())
}

impl Differences {
    fn between(store: &Store, from: SnapshotId, to: SnapshotId) -> Result<Self, Error> {
        let (from, to) = (store.snapshot(from)?.root, store.snapshot(to)?.root);
        let mut differences = Self::default();
        compare_trees(store, Path::new(""), [Some(from), Some(to)], &mut differences)?;
        Ok(differences)
    }

    /// Returns the new files that may have come from an ignored folder, as after `mv data datasets`. They
    /// are in a new folder, and are no copy of a recorded file that went.
    fn possible_moves(&self) -> HashSet<PathBuf> {
        if !self.vanished.iter().any(|(_, omission)| *omission == Omission::IgnoredFolder) {
            return HashSet::new();
        }
        let (folders, files): (Vec<_>, Vec<_>) =
            self.changes.iter().filter(|it| it.before.is_none()).partition(|it| it.is_folder());
        let folders: HashSet<_> = folders.iter().map(|it| it.path.as_path()).collect();
        let recorded: HashSet<_> =
            self.changes.iter().filter_map(|it| it.before.as_ref()?.stored()).collect();
        let is_unexplained = |file: &&Change| {
            file.path.parent().is_some_and(|parent| folders.contains(parent))
                && file.after.as_ref().and_then(Entry::stored).is_some_and(|hash| !recorded.contains(&hash))
        };
        files.into_iter().filter(is_unexplained).map(|file| file.path.clone()).collect()
    }
}

/// Adds the differences between two trees to `found`. A side that is `None` counts as an empty folder.
fn compare_trees(
    store: &Store,
    folder: &Path,
    sides: [Option<Hash>; 2],
    found: &mut Differences,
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
            found.changes.push(Change { path: path.clone(), before, after, shared: false });
        }
        if let (Some(&Node::Omitted(omission)), None) = (old, new)
            && (name.is_git() || matches!(omission, Omission::CacheFolder | Omission::IgnoredFolder))
        {
            found.vanished.push((path.clone(), omission));
        }
        if let (Some(old), Some(new)) = (subtree(old), subtree(new)) {
            compare_trees(store, &path, [old, new], found)?;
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
