//! The store of snapshots, used off the daemon's thread, and the calls that are changing folders right now.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use tenax_checkpoint::{Checkpoints, Error, Limits, SnapshotId};
use tenax_core::ids::SessionId;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

/// The most threads that work on snapshots at once. While the store is pruned every chat's call waits, and a thread
/// for each would take memory that the allocator then keeps.
const THREADS: usize = 8;

type Writers = Mutex<HashMap<i64, Activity>>;

pub(crate) struct Recorder {
    checkpoints: Arc<Checkpoints>,
    threads: Arc<Semaphore>,
    writers: Arc<Writers>,
    /// The most bytes that snapshots may take.
    pub disk_limit: u64,
    /// The lock under which old checkpoints are deleted to make room.
    pub making_room: tokio::sync::Mutex<()>,
}

struct Activity {
    session: SessionId,
    folder: PathBuf,
    is_shared: bool,
    ended: CancellationToken,
}

/// A session's note that it may be changing a folder. It lasts until it is dropped.
pub(crate) struct Writer {
    all: Arc<Writers>,
    id: i64,
}

impl Recorder {
    pub fn new(dir: PathBuf, limits: Limits) -> Self {
        Self {
            checkpoints: Arc::new(Checkpoints::new(dir, limits)),
            threads: Arc::new(Semaphore::new(THREADS)),
            writers: Arc::default(),
            disk_limit: limits.disk,
            making_room: tokio::sync::Mutex::default(),
        }
    }

    /// Runs `work` on another thread, once one is free.
    pub async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Checkpoints) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        let (checkpoints, permit) = (self.checkpoints.clone(), self.threads.clone().acquire_owned().await);
        // The work goes on if its caller is stopped, so the permit goes with it.
        let done = tokio::task::spawn_blocking(move || {
            let _permit = permit;
            work(&checkpoints)
        });
        done.await.unwrap_or_else(|bug| Err(Error::Store { cause: bug.to_string() }))
    }

    /// Lets these snapshots be deleted although they are recent.
    pub fn release(&self, snapshots: &[SnapshotId]) {
        self.checkpoints.release(snapshots);
    }

    /// Notes, under a new `id`, that `session` may be changing `folder`. If another session is changing
    /// a folder around or within it, neither's changes can be told apart.
    pub fn begin_writing(&self, id: i64, session: SessionId, folder: &Path) -> Writer {
        let (mut writers, mut is_shared) = (self.writers.lock(), false);
        for other in writers.values_mut().filter(|it| it.session != session && overlap(&it.folder, folder)) {
            (other.is_shared, is_shared) = (true, true);
        }
        writers.insert(
            id,
            Activity { session, folder: folder.to_owned(), is_shared, ended: CancellationToken::new() },
        );
        Writer { all: self.writers.clone(), id }
    }

    /// Waits until the session's present writers have been dropped.
    pub async fn wait_for_writers(&self, session: SessionId) {
        let of_session = |activity: &Activity| (activity.session == session).then(|| activity.ended.clone());
        let ends: Vec<_> = self.writers.lock().values().filter_map(of_session).collect();
        for ended in ends {
            ended.cancelled().await;
        }
    }
}

impl Writer {
    /// Returns whether another session has been writing there at the same time.
    pub fn is_shared(&self) -> bool {
        self.all.lock().get(&self.id).is_some_and(|activity| activity.is_shared)
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        if let Some(activity) = self.all.lock().remove(&self.id) {
            activity.ended.cancel();
        }
    }
}

/// Returns whether one of the folders is, or is in, the other.
pub fn overlap(a: &Path, b: &Path) -> bool {
    a.starts_with(b) || b.starts_with(a)
}

#[cfg(test)]
mod tests {
    use std::sync::RwLock;

    use futures::FutureExt;

    use super::*;

    #[tokio::test]
    async fn work_waits_for_a_thread_although_the_callers_before_it_were_stopped() {
        let (recorder, gate) = (Recorder::new(PathBuf::new(), Limits::default()), Arc::new(RwLock::new(())));
        let mut next = Box::pin(recorder.run(|_| Ok("done")));
        {
            let _closed = gate.write().unwrap();
            for gate in vec![gate.clone(); THREADS] {
                assert!(recorder.run(move |_| Ok(gate.read().is_ok())).now_or_never().is_none());
            }
            assert!(next.as_mut().now_or_never().is_none());
            assert_eq!(recorder.threads.available_permits(), 0);
        }
        assert_eq!(next.await.unwrap(), "done");
    }
}
