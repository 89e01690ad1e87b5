//! Answering a command whose work is too slow for the transaction that accepts it.

use std::sync::Arc;

use futures::FutureExt;

use super::{SessionTx, at_chat};
use crate::outbox::Outgoing;
use crate::services::Services;

/// Runs `work` once the operation has committed, and sends the chat whatever it returns.
pub(crate) fn follow_up<F>(tx: &mut SessionTx<'_>, work: impl FnOnce(Arc<Services>) -> F + Send + 'static)
where
    F: Future<Output = Option<Outgoing>> + Send + 'static,
{
    let chat = tx.session().chat.clone();
    tx.after_commit(move |services| {
        let (work, shared) = (work(services.clone()), services.clone());
        services.tasks.spawn_until_stop(async move {
            if let Some(answer) = work.await
                && let Err(error) = at_chat(&shared, &chat, |tx| tx.say(answer).boxed()).await
            {
                tracing::warn!(%chat, "the answer to a command was lost: {error}");
            }
        })
    });
}
