//! The record of which sessions have work, and the permits that their workers share.
//!
//! A session has a task only while it has work. The task takes a permit for each piece of work and
//! then goes to the back of the permits' queue, so that a long goal starves nobody.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use parking_lot::Mutex;
use tenax_core::ids::SessionId;
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio_util::sync::CancellationToken;

use super::handoff::Handoff;

pub(crate) struct Scheduler {
    permits: Semaphore,
    slots: Mutex<HashMap<SessionId, Slot>>,
    /// The sessions that have a slot and need a task for it.
    new_slots: Handoff<SessionId>,
}

struct Slot {
    /// Whether the newest commit left work. Hooks run before results are released, so a worker
    /// that has finished a step always finds what that step left.
    has_work: bool,
    interrupt: CancellationToken,
}

impl Scheduler {
    pub fn new(workers: u32) -> Self {
        let permits = Semaphore::new(workers.min(1 << 20) as usize);
        Self { permits, slots: Mutex::default(), new_slots: Handoff::default() }
    }

    pub fn set_work(&self, session: SessionId, has_work: bool) {
        match self.slots.lock().entry(session) {
            Entry::Occupied(mut slot) => slot.get_mut().has_work = has_work,
            Entry::Vacant(vacant) if has_work => {
                vacant.insert(Slot { has_work, interrupt: CancellationToken::new() });
                self.new_slots.push(session);
            }
            Entry::Vacant(_) => {}
        }
    }

    /// Makes the session's worker drop what it is doing and look at the rows again.
    pub fn interrupt(&self, session: SessionId) {
        if let Some(slot) = self.slots.lock().get(&session) {
            slot.interrupt.cancel();
        }
    }

    /// Waits for a session that has work and no task.
    pub async fn next_without_task(&self) -> Option<SessionId> {
        self.new_slots.pop().await
    }

    /// Returns the token that interrupts the session's next piece of work. If there is no more work,
    /// the session's slot is given up and its task must end.
    pub fn next_work(&self, session: SessionId) -> Option<CancellationToken> {
        let mut slots = self.slots.lock();
        let Entry::Occupied(mut slot) = slots.entry(session) else { return None };
        if !slot.get().has_work {
            slot.remove();
            return None;
        }
        slot.get_mut().interrupt = CancellationToken::new();
        Some(slot.get().interrupt.clone())
    }

    pub async fn permit(&self) -> Option<SemaphorePermit<'_>> {
        self.permits.acquire().await.ok()
    }
}
