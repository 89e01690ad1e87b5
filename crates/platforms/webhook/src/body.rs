//! Reading a body from a sender who is not yet verified, within limits of size, time and memory.

use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, BodyDataStream, HttpBody};
use futures::stream::{Fuse, StreamExt};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

use crate::refusal::Refusal;

/// The size of the largest body, which is GitHub's own limit.
const MAX_BYTES: usize = 25 << 20;
const TOO_LARGE: Refusal = Refusal::TooLarge("the body is over 25 MB; send less");
/// The size above which a body needs one of a few permits, so that a flood of large ones neither fills the
/// memory nor holds up the usual small ones.
const LARGE_BYTES: usize = 1 << 20;
const MAX_LARGE_BODIES: usize = 2;
const TIMEOUT: Duration = Duration::from_secs(30);
const LINGER: Duration = Duration::from_secs(5);

pub(crate) struct LargeBodyPermits(Arc<Semaphore>);

impl Default for LargeBodyPermits {
    fn default() -> Self {
        Self(Arc::new(Semaphore::new(MAX_LARGE_BODIES)))
    }
}

pub(crate) struct Upload {
    announced_bytes: u64,
    chunks: Fuse<BodyDataStream>,
}

#[derive(Default)]
pub(crate) struct Received {
    bytes: Vec<u8>,
    /// A large body's permit, which is held for as long as the bytes are.
    permit: Option<OwnedSemaphorePermit>,
}

impl Received {
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }
}

impl Upload {
    pub fn new(body: Body) -> Self {
        Self { announced_bytes: body.size_hint().lower(), chunks: body.into_data_stream().fuse() }
    }

    pub async fn read(&mut self, large_bodies: &LargeBodyPermits) -> Result<Received, Refusal> {
        if self.announced_bytes > MAX_BYTES as u64 {
            return Err(TOO_LARGE);
        }
        timeout(TIMEOUT, self.collect(large_bodies)).await.map_err(|_| Refusal::TooSlow)?
    }

    async fn collect(&mut self, large_bodies: &LargeBodyPermits) -> Result<Received, Refusal> {
        let mut received = Received::default();
        while let Some(chunk) = self.chunks.next().await {
            let chunk = chunk.map_err(|_| Refusal::BadBody("the body broke off; send it again".into()))?;
            let length = received.bytes.len() + chunk.len();
            if length > MAX_BYTES {
                return Err(TOO_LARGE);
            }
            if length > LARGE_BYTES && received.permit.is_none() {
                received.permit = large_bodies.0.clone().acquire_owned().await.ok();
            }
            received.bytes.extend_from_slice(&chunk);
        }
        Ok(received)
    }

    /// Reads and drops the rest of the body, for a short while. Closing on a sender who is still writing
    /// would show it a reset in place of the refusal.
    pub fn discard(mut self) {
        if !self.chunks.is_done() {
            tokio::spawn(timeout(LINGER, async move { while let Some(Ok(_)) = self.chunks.next().await {} }));
        }
    }
}
