//! Which sessions have a worker.
//!
//! A session has a task only while it has work. The task takes one of the shared permits for each
//! piece of work and then goes to the back of their queue, so that a long goal starves nobody.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tenax_core::ids::SessionId;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use crate::clock::back_off;
use crate::hub::Hub;
use crate::turn;

const LONGEST_BACK_OFF: Duration = Duration::from_secs(300);

pub(crate) struct Scheduler {
    permits: Semaphore,
    slots: Mutex<HashMap<SessionId, Slot>>,
}

struct Slot {
    /// As of the newest commit. Hooks run before results are released, so a worker that has
    /// finished a step always finds what that step left.
    has_work: bool,
    interrupt: CancellationToken,
}

impl Scheduler {
    pub fn new(workers: u32) -> Self {
        Self { permits: Semaphore::new(workers.min(1 << 20) as usize), slots: Mutex::default() }
    }

    pub fn interrupt(&self, session: SessionId) {
        if let Some(slot) = self.slots.lock().get(&session) {
            slot.interrupt.cancel();
        }
    }

    /// The token for the session's next piece of work. If there is none its slot is given up.
    fn next(&self, session: SessionId) -> Option<CancellationToken> {
        let mut slots = self.slots.lock();
        let Entry::Occupied(mut slot) = slots.entry(session) else { return None };
        if !slot.get().has_work {
            slot.remove();
            return None;
        }
        slot.get_mut().interrupt = CancellationToken::new();
        Some(slot.get().interrupt.clone())
    }
}

impl Hub {
    pub fn set_work(self: &Arc<Self>, session: SessionId, has_work: bool) {
        match self.scheduler.slots.lock().entry(session) {
            Entry::Occupied(mut slot) => slot.get_mut().has_work = has_work,
            Entry::Vacant(vacant) if has_work => {
                vacant.insert(Slot { has_work, interrupt: CancellationToken::new() });
                self.spawn(serve(self.clone(), session));
            }
            Entry::Vacant(_) => {}
        }
    }
}

async fn serve(hub: Arc<Hub>, session: SessionId) {
    let mut failures = 0;
    while let Some(interrupt) = hub.scheduler.next(session) {
        let work = async {
            let permit = hub.scheduler.permits.acquire().await;
            // Boxed only now, so that a session that waits for a permit stays small.
            let worked = Box::pin(turn::work(&hub, session, failures > 0)).await;
            drop(permit);
            match worked {
                Ok(()) => failures = 0,
                Err(_) if hub.store.fault().is_some() => {
                    failures += 1;
                    hub.store.writable().await;
                }
                Err(error) => {
                    tracing::error!(%session, "a turn could not be recorded and will be tried again: {error}");
                    failures += 1;
                    hub.clock.sleep(back_off(failures, LONGEST_BACK_OFF)).await;
                }
            }
        };
        // Biased, so that work that was interrupted takes not one more step.
        tokio::select! {
            biased;
            () = hub.stopping.cancelled() => return,
            () = interrupt.cancelled() => {}
            () = work => {}
        }
    }
}
