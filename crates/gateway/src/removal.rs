//! What is deleted: by age, or at the owner's word.

use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use tenax_core::ids::SessionId;
use tenax_store::Result;

use crate::hub::Hub;
use crate::{ActError, Gateway};

const DAY: Duration = Duration::from_secs(24 * 3600);
/// Longer than any platform goes on redelivering an event, or may hand a message back.
const BOOKKEEPING_KEPT: Duration = DAY.saturating_mul(30);
/// After what was left unfinished has been taken up.
const FIRST_PRUNING: Duration = Duration::from_secs(60);

impl Gateway {
    /// Prunes once a day until the gateway stops. Without `retention` all history is kept.
    pub fn keep_tidy(&self, retention: Option<Duration>) {
        let (hub, mut due) = (self.hub.clone(), self.hub.clock.uptime() + FIRST_PRUNING);
        self.hub.spawn_until_stop(async move {
            loop {
                hub.clock.sleep_until_uptime(due).await;
                due = hub.clock.uptime() + DAY;
                if let Err(error) = prune(&hub, retention).await {
                    tracing::warn!("old rows could not be pruned, and wait for tomorrow: {error}");
                }
            }
        });
    }

    /// With its history, its goal and its usage. One that has work to do is refused.
    pub async fn delete_session(&self, id: SessionId) -> Result<(), ActError> {
        let deleted = self.hub.store.write(move |tx| {
            async move {
                let Some(session) = tx.session(id).await? else {
                    return Ok(Err(ActError::NoSuchSession(id)));
                };
                if session.is_busy() || session.queued > 0 || session.wait().is_some() {
                    let refusal = "It is at work, or its goal is waiting. Send /stop in its chat first.";
                    return Ok(Err(ActError::Refused(refusal.into())));
                }
                tx.delete_session(&session).await.map(Ok)
            }
            .boxed()
        });
        deleted.await??;
        self.hub.tools.forget_session(id).await;
        self.hub.session_changes.send_replace(());
        Ok(())
    }
}

async fn prune(hub: &Arc<Hub>, retention: Option<Duration>) -> Result<()> {
    hub.tools.clear_drawers(BOOKKEEPING_KEPT.min(retention.unwrap_or(Duration::MAX))).await;
    let now = hub.clock.now();
    let mut rows = hub.store.prune_bookkeeping(now - BOOKKEEPING_KEPT, now).await?;
    if let Some(retention) = retention {
        rows += hub.store.prune_history(now - retention).await?;
        hub.session_changes.send_replace(());
    }
    tracing::debug!(rows, "pruned");
    Ok(())
}
