//! The bound on how many files are in memory at once.

use std::pin::pin;
use std::time::Duration;

use tokio::sync::{Mutex, MutexGuard, Semaphore};

use super::clock::Clock;

const QUICK_AT_ONCE: usize = 4;
const SLOW_AT_ONCE: usize = 28;
/// The time after which a transfer counts as slow, and makes way for the next.
const SLOW_AFTER: Duration = Duration::from_secs(2);

pub(crate) struct Transfers {
    clock: Clock,
    quick: Semaphore,
    slow: Semaphore,
    image: Mutex<()>,
}

impl Transfers {
    pub fn new(clock: Clock) -> Self {
        Self {
            clock,
            quick: Semaphore::new(QUICK_AT_ONCE),
            slow: Semaphore::new(SLOW_AT_ONCE),
            image: Mutex::default(),
        }
    }

    /// Takes the lock under which a received image is encoded and stored. With one image at a time, commits stay small.
    pub async fn lock_images(&self) -> MutexGuard<'_, ()> {
        self.image.lock().await
    }

    /// Runs `transfer` once there is room. One that stalls holds up the others for only a moment.
    pub async fn run<T>(&self, transfer: impl Future<Output = T>) -> T {
        let (quick, mut transfer) = (self.quick.acquire().await, pin!(transfer));
        let made_way = async {
            self.clock.sleep(SLOW_AFTER).await;
            self.slow.acquire().await
        };
        let _slow = tokio::select! {
            biased;
            done = &mut transfer => return done,
            slow = made_way => slow,
        };
        drop(quick);
        transfer.await
    }
}
