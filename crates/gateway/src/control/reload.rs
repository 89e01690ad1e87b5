//! `/reload`. Reading files is no work for a transaction, so the outcome follows in a message of its own.

use crate::outbox::Outgoing;
use crate::session::{SessionTx, follow_up};

pub(super) fn begin(tx: &mut SessionTx<'_>) -> Outgoing {
    follow_up(tx, |services| async move {
        Some(services.reloads.request().await.map_or_else(Outgoing::warning, Outgoing::info))
    });
    Outgoing::info("Reading the settings again…").silent(true)
}
