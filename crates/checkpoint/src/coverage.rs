//! Whether a snapshot could undo a delete.

use std::path::Path;

use crate::entry::EntryKind;
use crate::error::Error;
use crate::hash::SnapshotId;
use crate::snapshot::{Finder, Lookup, Node, Omission, Tree};
use crate::store::Store;
use crate::{caches, name};

/// Returns whether deleting `path` would lose only caches and what the snapshot can bring back. That is true
/// of a path that doesn't exist, and false of one that goes through a link or out of the folder.
pub(crate) fn covers(store: &Store, snapshot: SnapshotId, path: &Path) -> Result<bool, Error> {
    let mut finder = Finder::new(store, &store.snapshot(snapshot)?);
    let Some(normal) = name::normalize(path) else { return Ok(false) };
    // With a slash at its end, a link's name stands for the folder that it points to.
    let bytes = path.as_os_str().as_encoded_bytes();
    let goes_through = bytes.ends_with(b"/") || bytes.ends_with(b"/.");
    match finder.find(&normal)? {
        Lookup::Absent => Ok(!may_be_respelled(&mut finder, &normal)?),
        Lookup::Found(Node::Leaf(it)) if goes_through && it.kind() == EntryKind::Link => Ok(false),
        Lookup::Found(node) => covers_node(store, &normal, &node),
        Lookup::Below(Node::Omitted(Omission::CacheFolder)) => Ok(!caches::may_hold_work(&normal)),
        Lookup::Below(Node::Leaf(it)) => Ok(it.kind() == EntryKind::File),
        Lookup::Below(_) => Ok(false),
    }
}

/// Where the file system disregards case, a path that seems absent may be another spelling of one that
/// is there.
fn may_be_respelled(finder: &mut Finder, path: &Path) -> Result<bool, Error> {
    for (parent, name) in path.ancestors().filter_map(|it| it.parent().zip(it.file_name())) {
        if let Lookup::Found(Node::Folder { tree: Some(tree), .. }) = finder.find(parent)? {
            return Ok(finder.tree(tree)?.keys().any(|it| it.as_os_str().eq_ignore_ascii_case(name)));
        }
    }
    Ok(false)
}

fn covers_node(store: &Store, path: &Path, node: &Node) -> Result<bool, Error> {
    Ok(match node {
        Node::Leaf(entry) => entry.can_be_restored(),
        Node::Omitted(Omission::CacheFolder | Omission::CacheFile) => !caches::may_hold_work(path),
        Node::Folder { tree: Some(tree), .. } => {
            for (name, child) in store.load::<Tree>(*tree)? {
                if !covers_node(store, &path.join(&*name), &child)? {
                    return Ok(false);
                }
            }
            true
        }
        _ => false,
    })
}
