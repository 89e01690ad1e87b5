//! The permits that workers share, and the order in which they get them.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{Mutex, OwnedSemaphorePermit, Semaphore};

/// The most times in a row that background work lets people go first, so that it is never starved.
const MOST_YIELDS: u32 = 8;
/// The time between two retries of failed model calls. A thousand of them are spread over 20 seconds.
const RETRY_SPACING: Duration = Duration::from_millis(20);

pub(super) struct Permits {
    all: Arc<Semaphore>,
    /// Background work needs one of these too. There are a quarter fewer, which keeps room for people.
    background: Arc<Semaphore>,
    /// Only the holder of this lock queues for `all` on behalf of background work.
    background_turn: Mutex<()>,
    /// Each person in the queue for `all` holds a clone, so its count tells whether there are any.
    people_waiting: Arc<()>,
    retry_turn: Mutex<()>,
}

/// The right to run one piece of work.
pub(crate) struct Permit {
    _worker: Option<OwnedSemaphorePermit>,
    _background: Option<OwnedSemaphorePermit>,
}

impl Permits {
    pub fn new(workers: u32) -> Self {
        let workers = workers.min(1 << 20) as usize;
        Self {
            all: Semaphore::new(workers).into(),
            background: Semaphore::new(workers - workers / 4).into(),
            background_turn: Mutex::default(),
            people_waiting: Arc::default(),
            retry_turn: Mutex::default(),
        }
    }

    /// Returns a permit if one is free, which it never is while somebody waits for one.
    pub fn for_person_at_once(&self) -> Option<Permit> {
        Some(Permit { _worker: Some(self.all.clone().try_acquire_owned().ok()?), _background: None })
    }

    pub async fn for_person(&self) -> Permit {
        let _waiting = self.people_waiting.clone();
        Permit { _worker: self.all.clone().acquire_owned().await.ok(), _background: None }
    }

    pub async fn for_background(&self) -> Permit {
        let background = self.background.clone().acquire_owned().await.ok();
        let _turn = self.background_turn.lock().await;
        let mut worker = self.all.clone().acquire_owned().await.ok();
        for _ in 0..MOST_YIELDS {
            if Arc::strong_count(&self.people_waiting) > 1 {
                drop(worker);
                worker = self.all.clone().acquire_owned().await.ok();
            }
        }
        Permit { _worker: worker, _background: background }
    }

    /// Waits until a retry may begin, so that the turns which waited for a provider don't all call it at once.
    pub async fn space_retry(&self) {
        let _turn = self.retry_turn.lock().await;
        tokio::time::sleep(RETRY_SPACING).await;
    }
}
