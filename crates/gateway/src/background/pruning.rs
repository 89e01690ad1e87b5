//! Deleting what has grown old, once a day.

use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use jiff::Timestamp;
use tenax_core::ids::SessionId;
use tenax_store::{Result, bookmarks, pruning, sessions};

use crate::changes;
use crate::services::Services;

const DAY: Duration = Duration::from_secs(24 * 3600);
/// How long bookkeeping is kept. It is longer than any platform redelivers an event or hands a message back.
const BOOKKEEPING_KEPT: Duration = DAY.saturating_mul(30);
/// How long a finished turn or goal can be rolled back.
const CHECKPOINTS_KEPT: Duration = DAY.saturating_mul(30);
/// The delay before the first pruning, in which what was left unfinished is taken up.
const FIRST_PRUNING: Duration = Duration::from_secs(60);
/// If the clock jumps forward, the deletion cut-off moves by at most this much extra in a day.
const LONGEST_ABSENCE: Duration = DAY.saturating_mul(7);

/// Prunes once a day until the gateway stops. Without `retention` all history is kept.
pub fn start(services: &Arc<Services>, retention: Option<Duration>) {
    let (shared, mut last) = (services.clone(), services.clock.uptime());
    services.tasks.spawn_until_stop(async move {
        trusted_time(&shared, Duration::ZERO).await.ok();
        let mut wait = FIRST_PRUNING;
        loop {
            shared.clock.sleep_until_uptime(last + std::mem::replace(&mut wait, DAY)).await;
            let passed = shared.clock.uptime() - last;
            last += passed;
            if let Err(error) = prune(&shared, retention, passed).await {
                tracing::warn!("old rows could not be pruned, and wait for tomorrow: {error}");
            }
        }
    });
}

async fn prune(services: &Services, retention: Option<Duration>, passed: Duration) -> Result<()> {
    let (store, now) = (&services.store, trusted_time(services, passed + LONGEST_ABSENCE).await?);
    if services.clock.now() > now + DAY {
        tracing::warn!(
            "the clock has leapt ahead, or Tenax was long stopped; to be safe, it prunes as if it were {now:.0}"
        );
    } else {
        services.tools().prune_session_dirs(BOOKKEEPING_KEPT.min(retention.unwrap_or(Duration::MAX))).await;
    }
    pruning::bookkeeping(store, now - BOOKKEEPING_KEPT, now).await?;
    bookmarks::prune(store).await?;
    if let Some(retention) = retention {
        let things = pruning::history(store, now - retention).await?;
        if things > 0 {
            tracing::info!(things, "history from before {:.0} was deleted (retention)", now - retention);
            services.session_changes.send_replace(());
        }
    }
    // A session that begins meanwhile is missing from the list, and has a higher id than `newest`.
    let (newest, kept) = (SessionId(store.next_id()), sessions::ids(store).await?);
    services
        .tools()
        .sandbox()
        .prune_private_folders(move |session| session < newest && !kept.contains(&session))
        .await;
    changes::pruning::prune(services, now - CHECKPOINTS_KEPT.min(retention.unwrap_or(Duration::MAX))).await
}

/// Returns the clock's time, but at most `advance` past what this returned last. A clock that is a
/// year fast for an hour must not take a year's history with it.
async fn trusted_time(services: &Services, advance: Duration) -> Result<Timestamp> {
    let (now, last) = (services.clock.now(), pruning::trusted_time(&services.store).await?);
    let trusted = last.and_then(|last| last.checked_add(advance).ok()).map_or(now, |latest| latest.min(now));
    if Some(trusted) != last {
        services.store.write(move |db| pruning::set_trusted_time(db, trusted).boxed()).await?;
    }
    Ok(trusted)
}
