//! The cap on a listener's connections, under which idle ones give way to new ones.
//!
//! A connection is idle whenever we are waiting for its client: before a request, between two
//! requests, and when a request's body is slow to come.

use std::collections::BTreeMap;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::task::{Context, Poll};
use std::time::Duration;

use hyper::body::{Body, Frame, SizeHint};
use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, timeout_at};
use tokio_util::sync::CancellationToken;

/// The time for which a connection must have been idle before it is closed to make room. It lets a
/// client that has just connected send its request.
const SHORTEST_IDLE: Duration = Duration::from_millis(50);

/// A connection's place among the idle ones: the time since when it has been idle, and its id.
type IdleKey = (Instant, u64);

/// The slots of one listener, of which each open connection holds one.
pub struct Slots {
    free: Arc<Semaphore>,
    /// The idle connections, the longest idle first, each with the token that closes it.
    idle: Mutex<BTreeMap<IdleKey, CancellationToken>>,
    next_id: AtomicU64,
}

impl Slots {
    pub fn new(count: usize) -> Arc<Self> {
        Arc::new(Self { free: Arc::new(Semaphore::new(count)), idle: Mutex::default(), next_id: 0.into() })
    }

    /// Returns a slot for a new connection, and closes the longest idle one if there is no other
    /// room. It returns `None` if every connection is busy with a request.
    pub async fn take(self: &Arc<Self>) -> Option<Arc<Slot>> {
        let permit = loop {
            if let Ok(permit) = self.free.clone().try_acquire_owned() {
                break permit;
            }
            let longest_idle = *self.idle.lock().keys().next()?;
            let freed = self.free.clone().acquire_owned();
            if let Ok(permit) = timeout_at(longest_idle.0 + SHORTEST_IDLE, freed).await {
                break permit.ok()?;
            }
            // It is no longer listed if its client has sent something in the meantime.
            let evicted = self.idle.lock().remove(&longest_idle);
            if let Some(evicted) = evicted {
                evicted.cancel();
                break self.free.clone().acquire_owned().await.ok()?;
            }
        };
        let slot = Slot {
            slots: self.clone(),
            id: self.next_id.fetch_add(1, Ordering::Relaxed),
            idle_since: Mutex::default(),
            evicted: CancellationToken::new(),
            _permit: permit,
        };
        slot.set_idle(true);
        Some(Arc::new(slot))
    }
}

/// One connection's slot. Dropping it makes room for another.
pub struct Slot {
    slots: Arc<Slots>,
    id: u64,
    idle_since: Mutex<Option<Instant>>,
    evicted: CancellationToken,
    _permit: OwnedSemaphorePermit,
}

impl Slot {
    /// Records whether we are waiting for the client.
    pub fn set_idle(&self, is_idle: bool) {
        let (mut since, mut idle) = (self.idle_since.lock(), self.slots.idle.lock());
        match (*since, is_idle) {
            (None, true) if !self.evicted.is_cancelled() => {
                idle.insert((*since.insert(Instant::now()), self.id), self.evicted.clone());
            }
            (Some(began), false) => {
                idle.remove(&(began, self.id));
                *since = None;
            }
            _ => {}
        }
    }

    /// Waits until the connection has to be closed, because its slot has gone to a new one.
    pub async fn evicted(&self) {
        self.evicted.cancelled().await;
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        self.set_idle(false);
    }
}

/// A request's body, whose connection counts as idle while the next part is awaited.
pub struct RequestBody<B> {
    pub body: B,
    pub slot: Arc<Slot>,
}

impl<B: Body + Unpin> Body for RequestBody<B> {
    type Data = B::Data;
    type Error = B::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<B::Data>, B::Error>>> {
        let frame = Pin::new(&mut self.body).poll_frame(context);
        self.slot.set_idle(frame.is_pending());
        frame
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}

/// A response's body, whose connection is busy until all of it has been taken.
pub struct ResponseBody<B> {
    pub body: B,
    pub slot: Arc<Slot>,
}

impl<B: Body + Unpin> Body for ResponseBody<B> {
    type Data = B::Data;
    type Error = B::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<B::Data>, B::Error>>> {
        Pin::new(&mut self.body).poll_frame(context)
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}

impl<B> Drop for ResponseBody<B> {
    fn drop(&mut self) {
        self.slot.set_idle(true);
    }
}
