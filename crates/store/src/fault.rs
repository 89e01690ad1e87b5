//! Why the store takes no writes, if it doesn't.
//!
//! A [full](StoreError::Full) disk is waited out. A database that is [lost](StoreError::Lost) or
//! [damaged](StoreError::Damaged) stays so until it is opened again.

use std::time::Instant;

use futures::FutureExt;
use tokio::sync::watch;

use crate::database::{Readers, SILENCE};
use crate::{Result, Store, StoreError};

#[derive(Clone, Default)]
pub(crate) struct Fault(watch::Sender<Option<StoreError>>);

impl Fault {
    pub fn get(&self) -> Option<StoreError> {
        self.0.borrow().clone()
    }

    pub fn is_lasting(&self) -> bool {
        is_lasting(&self.0.borrow())
    }

    pub fn set(&self, error: StoreError) {
        self.0.send_modify(|fault| match (&*fault, &error) {
            (None, StoreError::Full(_)) => {
                tracing::error!("nothing is acknowledged or sent, because {error}");
                *fault = Some(error);
            }
            (None | Some(StoreError::Full(_)), _) => *fault = Some(error),
            (Some(_), _) => {}
        });
    }

    pub fn note_room(&self) {
        if self.0.send_if_modified(|fault| fault.take_if(|it| matches!(it, StoreError::Full(_))).is_some()) {
            tracing::info!("the database has room again");
        }
    }

    async fn wait_for(&self, wanted: impl FnMut(&Option<StoreError>) -> bool) -> Option<StoreError> {
        self.0.subscribe().wait_for(wanted).await.ok()?.clone()
    }
}

fn is_lasting(fault: &Option<StoreError>) -> bool {
    !matches!(fault, None | Some(StoreError::Full(_)))
}

impl Store {
    /// Returns the error that every write fails with for now.
    pub fn fault(&self) -> Option<StoreError> {
        self.fault.get()
    }

    /// Waits until there is no [fault](Self::fault).
    pub async fn writable(&self) {
        self.fault.wait_for(Option::is_none).await;
    }

    /// Repeats `write` until the disk has room for it. It is for something that has happened, and that
    /// nothing else would try again.
    pub async fn once_there_is_room<F: Future<Output = Result<()>>>(
        &self,
        write: impl Fn() -> F,
    ) -> Result<()> {
        loop {
            match write().await {
                Err(error) if error.concerns_all() => self.writable().await,
                written => return written,
            }
        }
    }

    /// Waits until the disk is full.
    pub async fn full(&self) {
        self.fault.wait_for(|fault| matches!(fault, Some(StoreError::Full(_)))).await;
    }

    /// Waits until the database is lost or damaged, and says which.
    pub async fn failed(&self) -> StoreError {
        self.fault.wait_for(is_lasting).await.unwrap_or(StoreError::Closed)
    }

    /// Fails if nothing can be recorded, or if a standby has taken over while this process was frozen.
    /// Call it just before an act that can't be taken back.
    pub async fn confirm(&self) -> Result<()> {
        if let Readers::Sqlite(_) = self.readers {
            return self.fault().map_or(Ok(()), Err);
        }
        loop {
            let asked_at = Instant::now();
            self.write(|tx| tx.script("DELETE FROM ballast WHERE FALSE").boxed()).await?;
            // Otherwise the answer may be from before a freeze.
            if asked_at.elapsed() < SILENCE / 2 {
                return Ok(());
            }
        }
    }
}
