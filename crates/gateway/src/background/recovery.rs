//! Rebuilding, at start, what the last run held in memory. A reload does the same for each platform that it turns on.

use std::sync::Arc;

use futures::FutureExt;
use futures::future::join_all;
use tenax_core::ids::ChatKey;
use tenax_core::outbound::{Progress, Update};
use tenax_core::turn::Event;
use tenax_store::{Result, jobs, outbox, sessions};

use super::lost_processes;
use crate::changes::journal;
use crate::ingress::paste;
use crate::runtime::Alarm;
use crate::services::Services;
use crate::session::effects::tell_turn;
use crate::session::{SessionTx, at_session, repository};
use crate::{daily_limit, goal};

pub(super) async fn recover(services: &Arc<Services>) -> Result<()> {
    for (chat, piece) in outbox::pending(&services.store).await? {
        services.outbox.show(&chat, Update::Piece(piece));
    }
    let is_served = |chat: &ChatKey| services.platforms.serves(chat);
    report_lost_processes(services, is_served).await;
    journal::recover(services).await?;
    take_up_chats(services, is_served, "Tenax was restarted").await
}

pub(super) async fn report_lost_processes(services: &Arc<Services>, is_meant: impl Fn(&ChatKey) -> bool) {
    if let Err(error) = lost_processes::report(services, is_meant).await {
        tracing::error!("the processes that the restart ended could not be reported: {error}");
    }
}

/// Sets the alarms of the chats that `is_meant` picks, and goes on with their work, which `cause` had interrupted.
pub(super) async fn take_up_chats(
    services: &Arc<Services>,
    is_meant: impl Fn(&ChatKey) -> bool,
    cause: &'static str,
) -> Result<()> {
    let store = &services.store;
    for (session, chat, deadline) in sessions::deadlines(store).await? {
        if is_meant(&chat) {
            services.alarms.reset(Alarm::Session(session), None, Some(deadline));
        }
    }
    for job in jobs::all(store).await?.into_iter().filter(|job| is_meant(&job.chat)) {
        services.alarms.reset(Alarm::Job(job.id), None, job.due_at);
        if job.due_at.is_none() {
            services.stopped_schedules.add(&job.chat);
        }
    }
    let unfinished = sessions::unfinished(store).await?.into_iter().filter(|(_, chat)| is_meant(chat));
    join_all(unfinished.map(async |(session, chat)| {
        // One session that can't be read must not keep the others from going on.
        if let Err(error) = at_session(services, session, move |tx| take_up(tx, cause).boxed()).await {
            tracing::error!(%chat, "a session could not be taken up again: {error}");
        }
    }))
    .await;
    Ok(())
}

/// Undoes [`take_up_chats`] for a platform that has been turned off. Its work stays in the rows, as after a stop.
pub(super) async fn put_down_chats(services: &Arc<Services>, platform: &str) -> Result<()> {
    let store = &services.store;
    let unfinished =
        sessions::unfinished(store).await?.into_iter().filter(|(_, chat)| chat.platform() == platform);
    let sessions: Vec<_> = unfinished.map(|(session, _)| session).collect();
    let shared = services.clone();
    let interrupt = move || {
        for session in sessions {
            shared.scheduler.set_demand(session, None);
            shared.scheduler.interrupt(session);
        }
    };
    // As a write it comes after every commit that still asked for a worker.
    let interrupted = store.write(|db| {
        db.after_commit(interrupt);
        async { Ok(()) }.boxed()
    });
    interrupted.await?;
    for (session, chat, deadline) in sessions::deadlines(store).await? {
        if chat.platform() == platform {
            services.alarms.reset(Alarm::Session(session), Some(deadline), None);
        }
    }
    for job in jobs::all(store).await?.into_iter().filter(|job| job.chat.platform() == platform) {
        services.alarms.reset(Alarm::Job(job.id), job.due_at, None);
    }
    Ok(())
}

async fn take_up(tx: &mut SessionTx<'_>, cause: &'static str) -> Result<()> {
    goal::wait::watch_process(tx);
    paste::extend_after_restart(tx);
    repository::wake_if_free(tx).await?;
    daily_limit::release_if_raised(tx).await?;
    if tx.session().needs_worker() {
        tx.show(Progress::Queued);
        tell_turn(tx, Event::Restarted(cause)).await?;
        tx.update_scheduler();
    }
    tell_turn(tx, Event::TimePassed(tx.now())).await
}
