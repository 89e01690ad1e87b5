//! Writing to the store in short transactions, so that one large folder doesn't hold up the others.

use std::collections::HashSet;
use std::io::Write;

use flate2::Compression;
use flate2::write::DeflateEncoder;
use rusqlite::{Transaction, TransactionBehavior};
use serde::Serialize;

use crate::error::Error;
use crate::hash::Hash;
use crate::name::Name;
use crate::store::{self, Store};

/// How many bytes are gathered in memory before they are committed.
const BATCH_SIZE: u64 = 4_000_000;

/// Roughly what a row takes on disk beyond its data.
const ROW_OVERHEAD: u64 = 100;

/// The free space that is left alone, so that pruning and the daemon's own database still have room.
const RESERVE: u64 = 64_000_000;

/// A folder's metadata as it was scanned, and the tree that it gave.
#[derive(PartialEq)]
pub(crate) struct Listing {
    pub tree: Hash,
    pub items: Vec<u8>,
}

pub(crate) struct Batch<'a> {
    store: &'a Store,
    disk_limit: u64,
    /// The recorded folder, which the listings belong to.
    root: &'a Name,
    encoder: Option<DeflateEncoder<Vec<u8>>>,
    objects: Vec<(Hash, Vec<u8>)>,
    pending: HashSet<Hash>,
    listings: Vec<(Name, Listing)>,
    size: u64,
}

impl<'a> Batch<'a> {
    pub fn new(store: &'a Store, disk_limit: u64, root: &'a Name) -> Self {
        let (objects, pending, listings) = Default::default();
        Self { store, disk_limit, root, encoder: None, objects, pending, listings, size: 0 }
    }

    pub fn put_contents(&mut self, bytes: &[u8]) -> Result<Hash, Error> {
        self.put(Hash::of_contents(bytes), bytes)
    }

    pub fn put_metadata(&mut self, value: &impl Serialize) -> Result<Hash, Error> {
        let bytes = postcard::to_allocvec(value)?;
        self.put(Hash::of_metadata(&bytes), &bytes)
    }

    pub fn put_listing(&mut self, path: Name, listing: Listing) -> Result<(), Error> {
        let size = listing.items.len();
        self.listings.push((path, listing));
        self.grow(size)
    }

    fn put(&mut self, hash: Hash, bytes: &[u8]) -> Result<Hash, Error> {
        if !self.pending.contains(&hash) && !self.store.contains(hash)? {
            let new_encoder = || DeflateEncoder::new(Vec::new(), Compression::fast());
            let encoder = self.encoder.get_or_insert_with(new_encoder);
            let data = encoder.write_all(bytes).and_then(|()| encoder.reset(Vec::new()));
            let data = data.map_err(Error::in_store)?;
            let size = data.len();
            self.pending.insert(hash);
            self.objects.push((hash, data));
            self.grow(size)?;
        }
        Ok(hash)
    }

    fn grow(&mut self, bytes: usize) -> Result<(), Error> {
        self.size += bytes as u64 + ROW_OVERHEAD;
        if self.size >= BATCH_SIZE { self.commit() } else { Ok(()) }
    }

    pub fn commit(&mut self) -> Result<(), Error> {
        let size = std::mem::take(&mut self.size);
        if size == 0 {
            return Ok(());
        }
        let tx = Transaction::new_unchecked(&self.store.db, TransactionBehavior::Immediate)?;
        if let Err(error) = self.check_room(size) {
            // Listings only save time, so a folder that is already stored needs no room.
            self.listings.clear();
            return if self.objects.is_empty() { Ok(()) } else { Err(error) };
        }
        self.pending.clear();
        for (hash, data) in self.objects.drain(..) {
            tx.prepare_cached("INSERT OR IGNORE INTO objects (hash, data) VALUES (?1, ?2)")?
                .execute((hash.0, data))?;
        }
        for (path, Listing { tree, items }) in self.listings.drain(..) {
            tx.prepare_cached("REPLACE INTO listings (root, path, tree, items) VALUES (?1, ?2, ?3, ?4)")?
                .execute((self.root.as_bytes(), path.as_bytes(), tree.0, items))?;
        }
        Ok(tx.commit()?)
    }

    fn check_room(&self, size: u64) -> Result<(), Error> {
        if store::size(&self.store.dir)? + size > self.disk_limit {
            return Err(Error::StoreFull { limit: self.disk_limit });
        }
        match rustix::fs::statvfs(&self.store.dir) {
            // Some file systems report no size at all.
            Ok(disk) if disk.f_blocks > 0 && disk.f_bavail.saturating_mul(disk.f_frsize) < size + RESERVE => {
                Err(Error::DiskFull)
            }
            _ => Ok(()),
        }
    }
}
