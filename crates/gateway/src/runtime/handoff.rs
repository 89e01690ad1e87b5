//! A queue by which a lower layer asks a background task to start something.

use tokio::sync::{Mutex, mpsc};

pub(crate) struct Handoff<T> {
    sender: mpsc::UnboundedSender<T>,
    receiver: Mutex<mpsc::UnboundedReceiver<T>>,
}

impl<T> Default for Handoff<T> {
    fn default() -> Self {
        let (sender, receiver) = mpsc::unbounded_channel();
        Self { sender, receiver: Mutex::new(receiver) }
    }
}

impl<T> Handoff<T> {
    pub fn push(&self, item: T) {
        // The receiver lives as long as the sender does, so this can't fail.
        self.sender.send(item).ok();
    }

    /// Waits for the oldest item. Dropping the future loses nothing.
    pub async fn pop(&self) -> Option<T> {
        self.receiver.lock().await.recv().await
    }
}
