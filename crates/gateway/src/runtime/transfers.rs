//! The permits that bound how many files are in memory at once.

use tokio::sync::{Semaphore, SemaphorePermit};

const FILES_AT_ONCE: usize = 4;

pub(crate) struct Transfers {
    files: Semaphore,
    /// Recordings have permits of their own, so that a slow transcription holds up no other file.
    recordings: Semaphore,
}

impl Default for Transfers {
    fn default() -> Self {
        Self { files: Semaphore::new(FILES_AT_ONCE), recordings: Semaphore::new(FILES_AT_ONCE) }
    }
}

impl Transfers {
    pub async fn file_permit(&self) -> Option<SemaphorePermit<'_>> {
        self.files.acquire().await.ok()
    }

    pub async fn recording_permit(&self) -> Option<SemaphorePermit<'_>> {
        self.recordings.acquire().await.ok()
    }
}
