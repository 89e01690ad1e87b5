//! The second half of a record: reading the files that changed, and storing a tree for each folder.
//!
//! Each folder's scanned metadata is kept as a listing. A folder whose listing is as it was gets the
//! same tree without a read, and in any other only the files whose metadata differs are read.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;
use std::time::SystemTime;

use crate::batch::{Batch, Listing};
use crate::checkpoints::Scope;
use crate::dir::Dir;
use crate::entry::Contents;
use crate::error::Error;
use crate::hash::{Hash, SnapshotId};
use crate::item::{FileItem, Found, Item, Treatment};
use crate::limits::Limits;
use crate::name::Name;
use crate::rules::RuleSource;
use crate::scan::{Scanner, Wanted};
use crate::snapshot::{Node, Snapshot, Tree};
use crate::store::Store;

/// Records `folder`, and returns the snapshot's id. `now` must be no later than the start of this call.
pub(crate) fn record(
    store: &Store,
    folder: &Path,
    scope: &Scope,
    limits: Limits,
    now: SystemTime,
) -> Result<SnapshotId, Error> {
    let (root, dir) = crate::dir::open_root(folder)?;
    let mut source = match scope.rules_from {
        Some(start) => RuleSource::from_snapshot(store, start)?,
        None => RuleSource::default(),
    };
    let items = Scanner::new(&root, &mut source, limits, Wanted::Everything).scan(&dir, &scope.protected)?;

    let root = Name::new(root);
    let (batch, listings) = (Batch::new(store, limits.disk, &root), load_listings(store, &root)?);
    let mut recorder = Recorder { store, dir, batch, listings, now };
    let tree = recorder.folder(Path::new(""), items)?;
    let mut batch = recorder.batch;
    for (hash, tracked) in &source.tracked {
        if !store.contains(*hash)? {
            batch.put_metadata(tracked.as_ref())?;
        }
    }
    let rules = batch.put_metadata(&source.rules)?;
    let id = batch.put_metadata(&Snapshot { root: tree, rules, heads: source.heads })?;
    batch.commit()?;
    Ok(SnapshotId(id))
}

fn load_listings(store: &Store, root: &Name) -> Result<BTreeMap<Name, Listing>, Error> {
    let sql = "SELECT path, tree, items FROM listings JOIN objects ON hash = tree WHERE root = ?1";
    let mut query = store.db.prepare(sql)?;
    let rows = query.query_map([root.as_bytes()], |row| {
        let listing = Listing { tree: Hash(row.get(1)?), items: row.get(2)? };
        Ok((Name::from_bytes(row.get::<_, Vec<u8>>(0)?), listing))
    })?;
    Ok(rows.collect::<Result<_, _>>()?)
}

struct Recorder<'a> {
    store: &'a Store,
    dir: Dir,
    batch: Batch<'a>,
    listings: BTreeMap<Name, Listing>,
    now: SystemTime,
}

impl Recorder<'_> {
    fn folder(&mut self, path: &Path, mut items: Vec<Item>) -> Result<Hash, Error> {
        for Item { name, found } in &mut items {
            if let Found::Folder { mode, items } = found {
                let tree = Some(self.folder(&path.join(&**name), std::mem::take(items))?);
                *found = Found::Node(Node::Folder { mode: *mode, tree });
            }
        }
        let old = self.listings.remove(path.as_os_str());
        match &old {
            Some(old) if old.items == postcard::to_allocvec(&items)? => return Ok(old.tree),
            _ => {}
        }
        let known = old.as_ref().and_then(|old| self.known_files(old)).unwrap_or_default();
        let tree = self.build_tree(path, &mut items, &known)?;
        let listing =
            Listing { tree: self.batch.put_metadata(&tree)?, items: postcard::to_allocvec(&items)? };
        let hash = listing.tree;
        if old.as_ref() != Some(&listing) {
            self.batch.put_listing(Name::new(path), listing)?;
        }
        Ok(hash)
    }

    /// Pairs each file in a listing with the node that it gave.
    fn known_files(&self, listing: &Listing) -> Option<BTreeMap<Name, (FileItem, Node)>> {
        let items: Vec<Item> = postcard::from_bytes(&listing.items).ok()?;
        let mut tree: Tree = self.store.load(listing.tree).ok()?;
        let files = items.into_iter().filter_map(|Item { name, found }| match found {
            Found::File(file) => tree.remove(&name).map(|node| (name, (file, node))),
            _ => None,
        });
        Some(files.collect())
    }

    /// Builds a folder's tree, and reads the files that differ from `known`. An item that could not be read,
    /// or that changed too recently for its metadata to be trusted, is marked as stale so that it is read
    /// again next time.
    fn build_tree(
        &mut self,
        path: &Path,
        items: &mut [Item],
        known: &BTreeMap<Name, (FileItem, Node)>,
    ) -> Result<Tree, Error> {
        let (mut tree, mut dir) = (Tree::new(), None);
        for Item { name, found } in items {
            let node = match (&*found, known.get(name)) {
                (Found::Node(node), _) => Some(node.clone()),
                (Found::File(file), Some((old, node))) if file == old => Some(node.clone()),
                (&Found::File(file), _) => {
                    let read = self.read(&mut dir, path, name, &file)?;
                    if read.is_err() || !file.stamp.is_settled(self.now) {
                        *found = Found::Stale;
                    }
                    let contents =
                        read.map(Some).or_else(|error| file.after_failure(&path.join(&**name), error))?;
                    contents.map(|contents| Node::Leaf(file.entry(contents)))
                }
                (Found::Stale | Found::Folder { .. }, _) => None,
            };
            tree.extend(node.map(|node| (name.clone(), node)));
        }
        Ok(tree)
    }

    /// The outer error is the store's, and the inner one the file's. `dir` is opened on first use.
    fn read(
        &mut self,
        dir: &mut Option<Dir>,
        path: &Path,
        name: &Path,
        file: &FileItem,
    ) -> Result<io::Result<Contents>, Error> {
        let dir = match dir.take().map_or_else(|| self.dir.descend(path), Ok) {
            Ok(opened) => dir.insert(opened),
            Err(error) => return Ok(Err(error)),
        };
        Ok(match file.treatment {
            Treatment::Skip => Ok(Contents::TooLarge(file.stamp)),
            Treatment::Hash => file.hash(dir, name),
            Treatment::Store => match file.read(dir, name) {
                Ok(bytes) => {
                    Ok(Contents::Stored { size: bytes.len() as u64, hash: self.batch.put_contents(&bytes)? })
                }
                Err(error) => Err(error),
            },
        })
    }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::time::Duration;

    use super::*;

    /// With the clock set ahead every file is settled, so each record relies on the listings.
    #[test]
    fn listings_give_the_same_snapshot_as_reading_everything() {
        let temp = tempfile::tempdir().unwrap();
        let folder = temp.path().canonicalize().unwrap().join("folder");
        fs::create_dir_all(folder.join("a/b")).unwrap();
        let later = SystemTime::now() + Duration::from_secs(3600);
        let record_in = |store: &str| {
            let store = Store::create(&temp.path().join(store)).unwrap();
            (record(&store, &folder, &Scope::default(), Limits::default(), later).unwrap(), store)
        };
        let edits = [("a/b/x", "1"), ("a/b/y", "2"), ("a/b/x", "33"), (".gitignore", "y"), ("a/z", "")];
        for (step, (path, text)) in edits.into_iter().enumerate() {
            fs::write(folder.join(path), text).unwrap();
            let (fresh, _) = record_in(&format!("fresh-{step}"));
            assert_eq!(record_in("reused").0, fresh);
            let (again, store) = record_in("reused");
            assert_eq!((again, store.db.total_changes()), (fresh, 0));
        }
    }
}
