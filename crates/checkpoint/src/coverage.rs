//! Whether a snapshot could undo a delete.

use std::path::Path;

use crate::entry::EntryKind;
use crate::error::Error;
use crate::hash::SnapshotId;
use crate::name;
use crate::snapshot::{Finder, Lookup, Node, Omission, Tree};
use crate::store::Store;

/// What would be lost if a path were deleted with all that is in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coverage {
    /// Nothing but caches, because the snapshot holds the rest. A path that doesn't exist is covered.
    Recorded,
    /// The path is a known cache, or is in one.
    Cache,
    /// Something that the snapshot can't bring back, or the path goes through a link or out of the folder.
    NotRecorded,
}

pub(crate) fn coverage(store: &Store, snapshot: SnapshotId, path: &Path) -> Result<Coverage, Error> {
    let mut finder = Finder::new(store, &store.snapshot(snapshot)?);
    let Some(normal) = name::normalize(path) else { return Ok(Coverage::NotRecorded) };
    // With a slash at its end, a link's name stands for the folder that it points to.
    let bytes = path.as_os_str().as_encoded_bytes();
    let goes_through = bytes.ends_with(b"/") || bytes.ends_with(b"/.");
    match finder.find(&normal)? {
        Lookup::Absent => Ok(absent(&mut finder, &normal)?),
        Lookup::Found(Node::Leaf(it)) if goes_through && it.kind() == EntryKind::Link => {
            Ok(Coverage::NotRecorded)
        }
        Lookup::Found(node) => of_node(store, &node),
        Lookup::Below(Node::Omitted(Omission::CacheFolder)) => Ok(Coverage::Cache),
        Lookup::Below(Node::Leaf(it)) if it.kind() == EntryKind::File => Ok(Coverage::Recorded),
        Lookup::Below(_) => Ok(Coverage::NotRecorded),
    }
}

/// Where the file system disregards case, a path that seems absent may be another spelling of one that
/// is there.
fn absent(finder: &mut Finder, path: &Path) -> Result<Coverage, Error> {
    for (parent, name) in path.ancestors().filter_map(|it| it.parent().zip(it.file_name())) {
        if let Lookup::Found(Node::Folder { tree: Some(tree), .. }) = finder.find(parent)? {
            let is_respelled = finder.tree(tree)?.keys().any(|it| it.as_os_str().eq_ignore_ascii_case(name));
            return Ok(if is_respelled { Coverage::NotRecorded } else { Coverage::Recorded });
        }
    }
    Ok(Coverage::Recorded)
}

fn of_node(store: &Store, node: &Node) -> Result<Coverage, Error> {
    Ok(match node {
        Node::Leaf(entry) if entry.can_be_restored() => Coverage::Recorded,
        Node::Omitted(Omission::CacheFolder | Omission::CacheFile) => Coverage::Cache,
        Node::Folder { tree: Some(tree), .. } => {
            for child in store.load::<Tree>(*tree)?.values() {
                if of_node(store, child)? == Coverage::NotRecorded {
                    return Ok(Coverage::NotRecorded);
                }
            }
            Coverage::Recorded
        }
        _ => Coverage::NotRecorded,
    })
}
