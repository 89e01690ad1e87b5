//! The SQLite file that holds every snapshot, as compressed objects named by their hashes.
//!
//! An object is written after all that it refers to, and deleted before them, so an object that is
//! present is complete. Pruning locks the store exclusively and everything else shares the lock, so in
//! no thread or process can an object vanish between being found and being referred to.
//!
//! Each operation opens the store afresh, so nothing stays in memory between them.

use std::fs::{DirBuilder, File};
use std::io::{self, Read};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use flate2::bufread::DeflateDecoder;
use rusqlite::{Connection, OptionalExtension};
use serde::de::DeserializeOwned;

use crate::error::Error;
use crate::hash::{Hash, SnapshotId};
use crate::snapshot::Snapshot;

const DATABASE: &str = "objects.db";

/// How long a statement waits for another connection's transaction.
const BUSY_TIMEOUT: Duration = Duration::from_secs(60);

/// `listings` remembers each folder's metadata as it was last scanned, and the tree that it gave.
const SCHEMA: &str = "
    PRAGMA auto_vacuum = FULL;
    BEGIN IMMEDIATE;
    CREATE TABLE IF NOT EXISTS objects (
        id INTEGER PRIMARY KEY, hash BLOB NOT NULL UNIQUE, data BLOB NOT NULL
    );
    CREATE TABLE IF NOT EXISTS listings (
        root BLOB NOT NULL, path BLOB NOT NULL, tree BLOB NOT NULL, items BLOB NOT NULL, UNIQUE (root, path)
    );
    PRAGMA user_version = 1;
    COMMIT;";

pub(crate) struct Store {
    pub db: Connection,
    pub dir: PathBuf,
    _lock: File,
}

impl Store {
    /// Opens the store, creating it if need be.
    pub fn create(dir: &Path) -> Result<Self, Error> {
        DirBuilder::new().recursive(true).mode(0o700).create(dir).map_err(Error::in_store)?;
        Self::connect(dir, File::lock_shared)
    }

    pub fn open(dir: &Path) -> Result<Self, Error> {
        Self::existing(dir, File::lock_shared)
    }

    /// Waits until nobody else is using the store, and keeps them out.
    pub fn open_exclusive(dir: &Path) -> Result<Self, Error> {
        Self::existing(dir, File::lock)
    }

    fn existing(dir: &Path, lock: fn(&File) -> io::Result<()>) -> Result<Self, Error> {
        if size(dir)? == 0 { Err(Error::Missing) } else { Self::connect(dir, lock) }
    }

    fn connect(dir: &Path, lock: fn(&File) -> io::Result<()>) -> Result<Self, Error> {
        let mut options = File::options();
        let file = options.create(true).read(true).append(true).open(dir.join("lock"));
        let file = file.and_then(|file| lock(&file).map(|()| file)).map_err(Error::in_store)?;
        let db = Connection::open(dir.join(DATABASE))?;
        db.busy_timeout(BUSY_TIMEOUT)?;
        if db.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0))? == 0 {
            db.execute_batch(SCHEMA)?;
        }
        Ok(Self { db, dir: dir.into(), _lock: file })
    }

    pub fn contains(&self, hash: Hash) -> Result<bool, Error> {
        Ok(self.db.prepare_cached("SELECT 1 FROM objects WHERE hash = ?1")?.exists([hash.0])?)
    }

    pub fn snapshot(&self, id: SnapshotId) -> Result<Snapshot, Error> {
        self.load(id.0)
    }

    /// Loads a snapshot, a tree or other metadata.
    pub fn load<T: DeserializeOwned>(&self, hash: Hash) -> Result<T, Error> {
        Ok(postcard::from_bytes(&self.verified(hash, Hash::of_metadata)?)?)
    }

    /// Loads a file's contents.
    pub fn contents(&self, hash: Hash) -> Result<Vec<u8>, Error> {
        self.verified(hash, Hash::of_contents)
    }

    fn verified(&self, hash: Hash, hash_of: fn(&[u8]) -> Hash) -> Result<Vec<u8>, Error> {
        let mut query = self.db.prepare_cached("SELECT data FROM objects WHERE hash = ?1")?;
        let data: Vec<u8> = query.query_row([hash.0], |row| row.get(0)).optional()?.ok_or(Error::Missing)?;
        let mut bytes = Vec::new();
        match DeflateDecoder::new(data.as_slice()).read_to_end(&mut bytes) {
            Ok(_) if hash_of(&bytes) == hash => Ok(bytes),
            _ => Err(Error::Damaged),
        }
    }
}

/// The bytes that the store in `dir` takes, or 0 if there is none.
pub(crate) fn size(dir: &Path) -> Result<u64, Error> {
    match dir.join(DATABASE).metadata() {
        Ok(metadata) => Ok(metadata.len()),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(0),
        Err(error) => Err(Error::in_store(error)),
    }
}
