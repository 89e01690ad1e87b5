//! The record of which sessions have work, and for whom.
//!
//! A session has a task only while it has work. The task takes a permit for each piece of work and
//! then goes to the back of the permits' queue, so that a long goal starves nobody.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use parking_lot::Mutex;
use tenax_core::ids::SessionId;
use tenax_core::session::Session;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::handoff::Handoff;
use super::permits::{Permit, Permits};

pub(crate) struct Scheduler {
    permits: Permits,
    slots: Mutex<HashMap<SessionId, Slot>>,
    /// The sessions that have a slot and need a task for it.
    new_slots: Handoff<SessionId>,
}

/// A session's need for a worker.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Demand {
    pub priority: Priority,
    /// The work begins with a model call that has failed before.
    pub is_retry: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Priority {
    /// The work of a webhook or a job.
    Background,
    /// A person's work that goes on by itself, as a goal does.
    Ordinary,
    /// A person has asked for something, and no worker has taken it up yet.
    Awaited,
}

struct Slot {
    /// What the newest commit left to do. Hooks run before results are released, so a worker
    /// that has finished a step always finds what that step left.
    has_work: bool,
    is_retry: bool,
    priority: watch::Sender<Priority>,
    interrupt: CancellationToken,
    claimed: Option<Box<Claimed>>,
}

/// Work that was claimed in the commit which brought it, with the permit for it.
pub(crate) struct Claimed {
    /// The session as that commit left it.
    pub session: Session,
    pub _permit: Permit,
}

/// A session's next piece of work.
pub(crate) struct Ticket {
    /// This token fires when the worker must drop the work and look at the rows again.
    pub interrupt: CancellationToken,
    pub claimed: Option<Box<Claimed>>,
    is_retry: bool,
    priority: watch::Sender<Priority>,
}

impl Scheduler {
    pub fn new(workers: u32) -> Self {
        Self { permits: Permits::new(workers), slots: Mutex::default(), new_slots: Handoff::default() }
    }

    /// Records whether the session needs a worker. Its priority only rises until it has nothing left to do.
    pub fn set_demand(&self, session: SessionId, demand: Option<Demand>) {
        match (self.slots.lock().entry(session), demand) {
            (Entry::Occupied(mut slot), None) => slot.get_mut().has_work = false,
            (Entry::Occupied(slot), Some(Demand { priority, is_retry })) => {
                let slot = slot.into_mut();
                (slot.has_work, slot.is_retry) = (true, is_retry);
                slot.priority.send_modify(|so_far| *so_far = priority.max(*so_far));
            }
            (Entry::Vacant(vacant), Some(Demand { priority, is_retry })) => {
                vacant.insert(Slot { is_retry, ..Slot::new(priority) });
                self.new_slots.push(session);
            }
            (Entry::Vacant(_), None) => {}
        }
    }

    /// Returns a permit for a person's work in `session`, if that has no task and a worker is free.
    pub fn permit_at_once(&self, session: SessionId) -> Option<Permit> {
        if self.slots.lock().contains_key(&session) { None } else { self.permits.for_person_at_once() }
    }

    /// Starts a task for work that is already claimed. If the session has a task by now, `claimed` is dropped, and that
    /// task claims the work in the usual way.
    pub fn hand_over(&self, claimed: Claimed) {
        let session = claimed.session.id;
        if let Entry::Vacant(vacant) = self.slots.lock().entry(session) {
            vacant.insert(Slot { claimed: Some(Box::new(claimed)), ..Slot::new(Priority::Ordinary) });
            self.new_slots.push(session);
        }
    }

    /// Makes the session's worker drop what it is doing and look at the rows again.
    pub fn interrupt(&self, session: SessionId) {
        if let Some(slot) = self.slots.lock().get_mut(&session) {
            slot.claimed = None;
            slot.interrupt.cancel();
        }
    }

    /// Waits for a session that has work and no task.
    pub async fn next_without_task(&self) -> Option<SessionId> {
        self.new_slots.pop().await
    }

    /// Returns the session's next piece of work. If there is none, the session's slot is given up and
    /// its task must end.
    pub fn next_work(&self, session: SessionId) -> Option<Ticket> {
        let mut slots = self.slots.lock();
        let Entry::Occupied(slot) = slots.entry(session) else { return None };
        if !slot.get().has_work {
            slot.remove();
            return None;
        }
        let slot = slot.into_mut();
        slot.interrupt = CancellationToken::new();
        let (is_retry, claimed) = (std::mem::take(&mut slot.is_retry), slot.claimed.take());
        if claimed.is_some() {
            // The work has its worker, so nobody is waiting for one.
            slot.priority.send_replace(Priority::Ordinary);
        }
        Some(Ticket { interrupt: slot.interrupt.clone(), claimed, is_retry, priority: slot.priority.clone() })
    }

    /// Waits for a free worker. Background work moves to the people's queue as soon as a person joins in.
    pub async fn permit(&self, ticket: &Ticket) -> Permit {
        if ticket.is_retry {
            self.permits.space_retry().await;
        }
        let permit = tokio::select! {
            biased;
            () = ticket.reaches(Priority::Ordinary) => self.permits.for_person().await,
            permit = self.permits.for_background() => permit,
        };
        ticket.priority.send_modify(|priority| *priority = Priority::Ordinary.min(*priority));
        permit
    }
}

impl Slot {
    fn new(priority: Priority) -> Self {
        let (priority, interrupt) = (watch::Sender::new(priority), CancellationToken::new());
        Self { has_work: true, is_retry: false, priority, interrupt, claimed: None }
    }
}

impl Ticket {
    /// Waits until the work has at least this priority.
    pub async fn reaches(&self, priority: Priority) {
        self.priority.subscribe().wait_for(|present| *present >= priority).await.ok();
    }
}
