//! The crate's entry point.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use parking_lot::Mutex;

use crate::store::{self, Store};
use crate::{
    Change, Commit, Digests, Entry, Error, FileDiff, Limits, MovedHead, Plan, Protected, Restored,
    SnapshotId, Span, compare, coverage, diff, dir, git, planner, prune, record, restore,
};

/// How long a snapshot is safe from pruning after it was recorded, while the caller notes its id.
const GRACE: Duration = Duration::from_secs(300);

/// What a record covers.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    /// The snapshot whose ignore rules, tracked files and caches apply. `None` reads them from the disk.
    pub rules_from: Option<SnapshotId>,
    /// The files that are compared even if they are too large to store, or in a folder that is left out.
    pub protected: Protected,
}

/// A store of snapshots, for any number of folders. Several threads and processes may use it at once.
#[derive(Debug)]
pub struct Checkpoints {
    dir: PathBuf,
    limits: Limits,
    recent: Mutex<HashMap<SnapshotId, Instant>>,
}

impl Checkpoints {
    /// Touches nothing. The first record creates `dir`, for its owner only. It must not be inside a
    /// folder that is recorded.
    pub fn new(dir: PathBuf, limits: Limits) -> Self {
        Self { dir, limits, recent: Mutex::default() }
    }

    /// Records a folder. The snapshot is durable when this returns.
    pub fn record(&self, folder: &Path, scope: &Scope) -> Result<SnapshotId, Error> {
        let store = Store::create(&self.dir)?;
        let id = record::record(&store, folder, scope, self.limits, SystemTime::now())?;
        // The store is still locked, so no pruning can come between the record and this note of it.
        let mut recent = self.recent.lock();
        recent.retain(|_, recorded| recorded.elapsed() < GRACE);
        recent.insert(id, Instant::now());
        Ok(id)
    }

    /// Hashes the protected files. It uses neither the store nor the [`Limits`], so it works when
    /// [`record`](Self::record) can't. Its caps are 50,000 files and 20 GB, among 2,000,000 names searched.
    pub fn record_protected(&self, folder: &Path, protected: &Protected) -> Result<Digests, Error> {
        Digests::record(folder, protected)
    }

    /// Lists what differs between two snapshots, sorted by path.
    pub fn compare(&self, from: SnapshotId, to: SnapshotId) -> Result<Vec<Change>, Error> {
        compare::compare(&self.open()?, from, to)
    }

    /// Lists the net effect of `spans`, which come oldest first, on what is in `folder`. It is sorted by path.
    pub fn changes(&self, folder: &Path, spans: &[Span]) -> Result<Vec<Change>, Error> {
        if spans.is_empty() { Ok(Vec::new()) } else { compare::net_changes(&self.open()?, folder, spans) }
    }

    /// Describes a change, with a patch that `git apply` accepts if it is one of text.
    pub fn diff(&self, change: &Change) -> Result<FileDiff, Error> {
        diff::diff(&self.open()?, change)
    }

    /// Gives a file's contents if they are stored, are text, and are not ignored.
    pub fn text(&self, entry: &Entry) -> Result<Option<String>, Error> {
        diff::text(&self.open()?, entry)
    }

    /// Plans to put each path that `spans` changed back as it was before the first of them. `now` is a
    /// fresh snapshot of `folder`.
    ///
    /// If `paths` is not empty, only they and what is in them are planned, and they are put back even if
    /// someone else has changed them.
    pub fn plan_rollback(
        &self,
        folder: &Path,
        spans: &[Span],
        now: SnapshotId,
        paths: &[PathBuf],
    ) -> Result<Plan, Error> {
        planner::plan(&self.open()?, folder, spans, now, paths)
    }

    /// Carries out a plan, or finishes one that was interrupted. The result is durable when this returns.
    ///
    /// An error means that nothing was touched. A path that can't be put back is reported in the result,
    /// and doesn't stop the others.
    pub fn restore(&self, folder: &Path, plan: &Plan) -> Result<Restored, Error> {
        restore::restore(&self.open()?, folder, plan)
    }

    /// Says whether deleting a relative path would lose only caches, and what `snapshot` can bring back.
    pub fn covers(&self, snapshot: SnapshotId, path: &Path) -> Result<bool, Error> {
        coverage::covers(&self.open()?, snapshot, path)
    }

    /// Lists the repositories that both snapshots saw, and whose branch or commit differs between them.
    pub fn moved_heads(&self, from: SnapshotId, to: SnapshotId) -> Result<Vec<MovedHead>, Error> {
        let store = self.open()?;
        Ok(git::moved_heads(&store.snapshot(from)?, &store.snapshot(to)?))
    }

    /// Lists up to 100 commits that were made between two snapshots, oldest first in each repository.
    /// They come from the reflog, so a repository that keeps none gives none.
    pub fn commits(&self, folder: &Path, from: SnapshotId, to: SnapshotId) -> Result<Vec<Commit>, Error> {
        let (store, (root, _)) = (self.open()?, dir::open_root(folder)?);
        Ok(git::commits(&root, &store.snapshot(from)?, &store.snapshot(to)?))
    }

    /// Deletes all that no `live` snapshot needs, and gives the bytes still used. Snapshots that this
    /// value recorded in the last five minutes are kept too, unless they were released.
    ///
    /// It waits for the operations under way, and new ones wait for it.
    pub fn retain(&self, live: &[SnapshotId]) -> Result<u64, Error> {
        let store = match Store::open_exclusive(&self.dir) {
            Err(Error::Missing) => return Ok(0),
            opened => opened?,
        };
        let mut kept = live.to_vec();
        kept.extend(self.recent.lock().iter().filter(|(_, at)| at.elapsed() < GRACE).map(|(id, _)| *id));
        prune::prune(&store, &kept)?;
        self.used()
    }

    /// Lets the next [`retain`](Self::retain) delete these snapshots even if they are recent. Call it
    /// before listing the live snapshots, because another session may have been given the same id.
    pub fn release(&self, ids: &[SnapshotId]) {
        let mut recent = self.recent.lock();
        for id in ids {
            recent.remove(id);
        }
    }

    /// The bytes that the store takes on disk.
    pub fn used(&self) -> Result<u64, Error> {
        store::size(&self.dir)
    }

    fn open(&self) -> Result<Store, Error> {
        Store::open(&self.dir)
    }
}
