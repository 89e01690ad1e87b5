//! Storing the images that a model is shown, and reading them back for its requests.

use std::io;

use futures::stream::{self, BoxStream};
use futures::{FutureExt, StreamExt};
use tenax_core::ids::SessionId;
use tenax_core::image::{Image, ImageRef};
use tenax_llm::ImageStore;
use tenax_store::{Store, StoreError, images};
use tokio::task::spawn_blocking;

use super::worker::{Halt, Worker};

/// Stores `image` with the worker's session. Each part has a commit of its own, so other chats go on between them.
pub(super) async fn store(worker: &Worker<'_>, image: Image) -> Result<ImageRef, Halt> {
    // Hashing a photo takes milliseconds, for which the other chats must not wait.
    let hashed = spawn_blocking(|| (image.reference(), image)).await;
    let ((reference, image), session) = (hashed.map_err(StoreError::from)?, worker.session());
    for part in images::split(&image, &reference.key) {
        let stored = worker.step(move |tx| {
            let now = tx.now();
            async move { images::put(tx.db().0, session, &part, now).await }.boxed()
        });
        stored.await?;
    }
    Ok(reference)
}

/// The stored images of one session.
#[derive(Clone)]
pub(super) struct SessionImages {
    store: Store,
    session: SessionId,
}

impl SessionImages {
    pub fn of(worker: &Worker<'_>) -> Self {
        Self { store: worker.services().store.clone(), session: worker.session() }
    }
}

impl ImageStore for SessionImages {
    fn read(&self, image: &ImageRef) -> BoxStream<'static, io::Result<String>> {
        let (source, key) = (self.clone(), image.key.clone());
        let next_part = move |(number, bytes_left): (u64, usize)| {
            let (Self { store, session }, key) = (source.clone(), key.clone());
            async move {
                if bytes_left == 0 {
                    return Ok(None);
                }
                let part = images::get(&store, session, &key, number).await.map_err(io::Error::other)?;
                let part = part.ok_or_else(|| io::Error::other("an image is missing from the database"))?;
                let rest = (number + 1, bytes_left.saturating_sub(part.len()));
                Ok(Some((part, rest)))
            }
        };
        stream::try_unfold((0, image.size), next_part).boxed()
    }
}
