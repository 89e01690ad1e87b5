//! Deleting what has grown old, once a day.

use std::time::Duration;

use futures::FutureExt;
use jiff::Timestamp;
use tenax_store::Result;

use crate::Gateway;
use crate::hub::Hub;

const DAY: Duration = Duration::from_secs(24 * 3600);
/// Longer than any platform goes on redelivering an event, or may hand a message back.
const BOOKKEEPING_KEPT: Duration = DAY.saturating_mul(30);
/// After what was left unfinished has been taken up.
const FIRST_PRUNING: Duration = Duration::from_secs(60);
/// How far pruning believes the clock beyond the time that it has seen pass.
const LONGEST_ABSENCE: Duration = DAY.saturating_mul(7);
/// A cursor, kept beside those of the platforms.
const PRUNING: &str = "pruning";
const TRUSTED_TIME: &str = "trusted time";

impl Gateway {
    /// Prunes once a day until the gateway stops. Without `retention` all history is kept.
    pub fn keep_tidy(&self, retention: Option<Duration>) {
        let (hub, mut last) = (self.hub.clone(), self.hub.clock.uptime());
        self.hub.spawn_until_stop(async move {
            trusted_time(&hub, Duration::ZERO).await.ok();
            let mut wait = FIRST_PRUNING;
            loop {
                hub.clock.sleep_until_uptime(last + std::mem::replace(&mut wait, DAY)).await;
                let passed = hub.clock.uptime() - last;
                last += passed;
                if let Err(error) = prune(&hub, retention, passed).await {
                    tracing::warn!("old rows could not be pruned, and wait for tomorrow: {error}");
                }
            }
        });
    }
}

async fn prune(hub: &Hub, retention: Option<Duration>, passed: Duration) -> Result<()> {
    let now = trusted_time(hub, passed + LONGEST_ABSENCE).await?;
    if hub.clock.now() > now + DAY {
        tracing::warn!(
            "the clock has leapt ahead, or Tenax was long stopped; to be safe, it prunes as if it were {now:.0}"
        );
    } else {
        hub.tools.prune_session_dirs(BOOKKEEPING_KEPT.min(retention.unwrap_or(Duration::MAX))).await;
    }
    hub.store.prune_bookkeeping(now - BOOKKEEPING_KEPT, now).await?;
    hub.store.prune_bookmarks(crate::bookmarks::NAMESPACE).await?;
    if let Some(retention) = retention {
        let things = hub.store.prune_history(now - retention, now).await?;
        if things > 0 {
            tracing::info!(things, "history from before {:.0} was deleted (retention)", now - retention);
            hub.session_changes.send_replace(());
        }
    }
    Ok(())
}

/// The clock's time, but at most `advance` past what this gave last. A clock that is a year fast for
/// an hour must not take a year's history with it.
async fn trusted_time(hub: &Hub, advance: Duration) -> Result<Timestamp> {
    let (now, last) = (hub.clock.now(), hub.store.cursors(PRUNING).await?.remove(TRUSTED_TIME));
    let last = last.and_then(|last| last.parse::<Timestamp>().ok());
    let trusted = last.and_then(|last| last.checked_add(advance).ok()).map_or(now, |latest| latest.min(now));
    if Some(trusted) != last {
        let note = trusted.to_string();
        hub.store
            .write(|tx| async move { tx.set_cursor(PRUNING, TRUSTED_TIME, &note).await }.boxed())
            .await?;
    }
    Ok(trusted)
}
