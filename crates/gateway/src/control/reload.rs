//! `/reload`. Reading files is no work for a transaction, so the outcome follows in a message of its own.

use std::sync::Arc;

use futures::FutureExt;
use tenax_core::ids::ChatKey;

use crate::outbox::Outgoing;
use crate::services::Services;
use crate::session::{SessionTx, at_chat};

pub(super) fn begin(tx: &mut SessionTx<'_>) -> Outgoing {
    let chat = tx.session().chat.clone();
    tx.after_commit(|services| services.tasks.spawn_until_stop(reload(services.clone(), chat)));
    Outgoing::info("Reading the settings again…").silent(true)
}

async fn reload(services: Arc<Services>, chat: ChatKey) {
    let answer = match services.reloads.request().await {
        Ok(reloaded) => Outgoing::info(reloaded),
        Err(refusal) => Outgoing::warning(refusal),
    };
    if let Err(error) = at_chat(&services, &chat, |tx| tx.say(answer).boxed()).await {
        tracing::warn!(%chat, "the answer to /reload was lost: {error}");
    }
}
