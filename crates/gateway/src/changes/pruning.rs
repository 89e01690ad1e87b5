//! Deleting checkpoints: those that are old, those of deleted sessions, and the oldest when room is short.

use futures::FutureExt;
use jiff::Timestamp;
use tenax_checkpoint::{Checkpoints, SnapshotId};
use tenax_core::ids::SessionId;
use tenax_store::{Result, checkpoints};

use super::baseline::{self, Baseline};
use super::journal::Row;
use crate::services::Services;

const ROWS_AT_ONCE: u64 = 1000;

/// Deletes the checkpoints from `before` that no unfinished work needs, and then makes room.
pub async fn prune(services: &Services, before: Timestamp) -> Result<()> {
    services.store.write(move |db| checkpoints::prune(db, before).boxed()).await?;
    make_room(services).await
}

/// Deletes the snapshots that no row names, and then the oldest rows until a quarter of the allowed disk is free.
///
/// When the store is full, many chats call this at once. A lock makes them take turns, since each would otherwise delete
/// more rows to free the same space.
pub async fn make_room(services: &Services) -> Result<()> {
    let (recorder, most_used) = (&services.recorder, services.recorder.disk_limit / 4 * 3);
    let must_wait = recorder.making_room.try_lock().is_err();
    let _lock = recorder.making_room.lock().await;
    if must_wait && recorder.run(Checkpoints::used).await.is_ok_and(|used| used <= most_used) {
        return Ok(());
    }
    while collect(services).await? > most_used
        && let Some(before) = checkpoints::oldest_quarter(&services.store).await?
    {
        // A snapshot that a row names needs no grace, and with one it would outlast its row.
        recorder.release(&live_snapshots(services).await?);
        services.store.write(move |db| checkpoints::prune(db, before).boxed()).await?;
    }
    Ok(())
}

/// Lists the snapshots that a session's rows name. Give them to [`forget`] once the session is deleted.
pub async fn snapshots_of(services: &Services, session: SessionId) -> Result<Vec<SnapshotId>> {
    let rows: Vec<Row> = checkpoints::of_session(&services.store, session).await?;
    let goal = services.store.records().session(session).await?.and_then(|listed| listed.session.goal);
    let baseline = baseline::load(services, goal.map(|goal| goal.id())).await?;
    Ok(rows.iter().flat_map(|row| row.body.snapshots()).chain(baseline.snapshot).collect())
}

/// Deletes a deleted session's snapshots at once, apart from what other sessions' rows name too.
pub async fn forget(services: &Services, snapshots: Vec<SnapshotId>) -> Result<()> {
    services.recorder.release(&snapshots);
    collect(services).await.map(drop)
}

/// Deletes the snapshots that no row names, and returns the bytes that are still used.
async fn collect(services: &Services) -> Result<u64> {
    let live = live_snapshots(services).await?;
    let retained = services.recorder.run(move |checkpoints| checkpoints.retain(&live)).await;
    Ok(retained
        .inspect_err(|cause| tracing::warn!("old checkpoints could not be deleted: {cause}"))
        .unwrap_or(0))
}

async fn live_snapshots(services: &Services) -> Result<Vec<SnapshotId>> {
    let baselines: Vec<Baseline> = checkpoints::baselines(&services.store).await?;
    let (mut live, mut after): (Vec<_>, _) =
        (baselines.iter().filter_map(|it| it.snapshot).collect(), i64::MIN);
    loop {
        let rows: Vec<Row> = checkpoints::page(&services.store, after, ROWS_AT_ONCE).await?;
        let Some(last) = rows.last() else { return Ok(live) };
        after = last.id;
        live.extend(rows.iter().flat_map(|row| row.body.snapshots()));
    }
}
