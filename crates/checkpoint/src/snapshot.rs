//! A snapshot as it is stored: a tree for each folder, named by its hash.

use std::collections::BTreeMap;
use std::collections::hash_map::{self, HashMap};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::entry::Entry;
use crate::error::Error;
use crate::git::Head;
use crate::hash::Hash;
use crate::name::Name;
use crate::store::Store;

#[derive(Serialize, Deserialize)]
pub(crate) struct Snapshot {
    pub root: Hash,
    /// The hash of the [`Rules`](crate::rules::Rules) that it was made under.
    pub rules: Hash,
    /// Each repository's HEAD, by the repository's path from the folder.
    pub heads: BTreeMap<Name, Head>,
}

pub(crate) type Tree = BTreeMap<Name, Node>;

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Node {
    /// A file or a link.
    Leaf(Entry),
    /// A folder has no tree if it is unreadable or nested too deep.
    Folder {
        mode: u32,
        tree: Option<Hash>,
    },
    Omitted(Omission),
}

/// Marks something that was there but was left out.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Omission {
    CacheFolder,
    IgnoredFolder,
    /// A file in a cache that was entered for the sake of a tracked or protected file.
    CacheFile,
    /// Such a file in an ignored folder, or anything whose metadata could not be read.
    Unread,
    /// A `.git`, a socket, a FIFO or a device.
    Special,
}

impl Node {
    pub fn entry(&self) -> Option<Entry> {
        match self {
            Self::Leaf(entry) => Some(entry.clone()),
            Self::Folder { mode, .. } => Some(Entry::folder(*mode)),
            Self::Omitted(_) => None,
        }
    }
}

/// Where the search for a path in a snapshot ended.
pub(crate) enum Lookup {
    Found(Node),
    Absent,
    /// A parent of the path is this node, which has no tree.
    Below(Node),
}

/// Finds paths in one snapshot, and loads each tree at most once.
pub(crate) struct Finder<'a> {
    store: &'a Store,
    root: Hash,
    trees: HashMap<Hash, Tree>,
}

impl<'a> Finder<'a> {
    pub fn new(store: &'a Store, snapshot: &Snapshot) -> Self {
        Self { store, root: snapshot.root, trees: HashMap::new() }
    }

    pub fn tree(&mut self, hash: Hash) -> Result<&Tree, Error> {
        Ok(match self.trees.entry(hash) {
            hash_map::Entry::Occupied(tree) => tree.into_mut(),
            hash_map::Entry::Vacant(slot) => slot.insert(self.store.load(hash)?),
        })
    }

    /// `path` must be normalised. The empty path finds the folder itself, whose mode is not recorded.
    pub fn find(&mut self, path: &Path) -> Result<Lookup, Error> {
        let mut node = Node::Folder { mode: 0, tree: Some(self.root) };
        for name in path {
            let Node::Folder { tree: Some(tree), .. } = node else { return Ok(Lookup::Below(node)) };
            let Some(child) = self.tree(tree)?.get(name) else { return Ok(Lookup::Absent) };
            node = child.clone();
        }
        Ok(Lookup::Found(node))
    }
}
