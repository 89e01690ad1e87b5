//! Deleting the objects that no live snapshot needs.

use std::collections::HashSet;

use serde::de::DeserializeOwned;

use crate::error::Error;
use crate::hash::{Hash, SnapshotId};
use crate::rules::Rules;
use crate::snapshot::{Node, Snapshot, Tree};
use crate::store::Store;

/// The most rows deleted in one transaction. It keeps the journal small enough for a nearly full disk.
const CHUNK: usize = 2000;

/// `store` must be open exclusively. SQLite shrinks the file at each commit.
pub(crate) fn prune(store: &Store, live: &[SnapshotId]) -> Result<(), Error> {
    let mut marker = Marker { store, needed: HashSet::new() };
    let reading = store.db.unchecked_transaction()?;
    for id in live {
        marker.mark_snapshot(*id)?;
    }
    reading.commit()?;
    store.db.pragma_update(None, "secure_delete", "FAST")?;
    sweep(store, "listings", "tree", &marker.needed)?;
    sweep(store, "objects", "hash", &marker.needed)
}

struct Marker<'a> {
    store: &'a Store,
    needed: HashSet<Hash>,
}

impl Marker<'_> {
    fn mark_snapshot(&mut self, id: SnapshotId) -> Result<(), Error> {
        let Some(snapshot) = self.visit::<Snapshot>(id.0)? else { return Ok(()) };
        if let Some(rules) = self.visit::<Rules>(snapshot.rules)? {
            self.needed.extend(rules.repositories.values().map(|repository| repository.tracked));
        }
        let mut trees = vec![snapshot.root];
        while let Some(hash) = trees.pop() {
            for node in self.visit::<Tree>(hash)?.unwrap_or_default().values() {
                match node {
                    Node::Leaf(entry) => self.needed.extend(entry.stored()),
                    Node::Folder { tree, .. } => trees.extend(tree),
                    Node::Omitted(_) => {}
                }
            }
        }
        Ok(())
    }

    /// Marks an object, and loads it the first time. A damaged one stays unmarked, so that it is
    /// deleted and the next record can write it again.
    fn visit<T: DeserializeOwned>(&mut self, hash: Hash) -> Result<Option<T>, Error> {
        if self.needed.contains(&hash) {
            return Ok(None);
        }
        match self.store.load(hash) {
            Ok(value) => {
                self.needed.insert(hash);
                Ok(Some(value))
            }
            Err(Error::Missing | Error::Damaged) => Ok(None),
            Err(error) => Err(error),
        }
    }
}

/// Deletes the newest rows first, so that a crash leaves no tree without what it refers to.
fn sweep(store: &Store, table: &str, column: &str, needed: &HashSet<Hash>) -> Result<(), Error> {
    let mut query = store.db.prepare(&format!("SELECT rowid, {column} FROM {table}"))?;
    let mut dead = Vec::new();
    for row in query.query_map([], |row| Ok((row.get::<_, i64>(0)?, Hash(row.get(1)?))))? {
        let (id, hash) = row?;
        if !needed.contains(&hash) {
            dead.push(id);
        }
    }
    dead.sort_unstable_by(|a, b| b.cmp(a));
    let mut delete = store.db.prepare(&format!("DELETE FROM {table} WHERE rowid = ?1"))?;
    for chunk in dead.chunks(CHUNK) {
        let tx = store.db.unchecked_transaction()?;
        for id in chunk {
            delete.execute([id])?;
        }
        tx.commit()?;
    }
    Ok(())
}
