//! Rebuilding, at start, what the last run held in memory.

use std::sync::Arc;

use futures::FutureExt;
use futures::future::join_all;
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
    let (store, platforms) = (&services.store, &services.platforms);
    for (chat, piece) in outbox::pending(store).await? {
        services.outbox.show(&chat, Update::Piece(piece));
    }
    for (session, chat, deadline) in sessions::deadlines(store).await? {
        if platforms.serves(&chat) {
            services.alarms.reset(Alarm::Session(session), None, Some(deadline));
        }
    }
    for job in jobs::all(store).await?.into_iter().filter(|job| platforms.serves(&job.chat)) {
        services.alarms.reset(Alarm::Job(job.id), None, job.due_at);
        if job.due_at.is_none() {
            services.stopped_schedules.add(&job.chat);
        }
    }
    if let Err(error) = lost_processes::report(services).await {
        tracing::error!("the processes that the restart ended could not be reported: {error}");
    }
    journal::recover(services).await?;
    let unfinished =
        sessions::unfinished(store).await?.into_iter().filter(|(_, chat)| platforms.serves(chat));
    join_all(unfinished.map(async |(session, chat)| {
        // One session that can't be read must not keep the others from going on.
        if let Err(error) = at_session(services, session, |tx| take_up(tx).boxed()).await {
            tracing::error!(%chat, "a session could not be taken up again: {error}");
        }
    }))
    .await;
    Ok(())
}

async fn take_up(tx: &mut SessionTx<'_>) -> Result<()> {
    goal::wait::watch_process(tx);
    paste::extend_after_restart(tx);
    repository::wake_if_free(tx).await?;
    daily_limit::release_if_raised(tx).await?;
    if tx.session().needs_worker() {
        tx.show(Progress::Queued);
        tell_turn(tx, Event::Restarted("Tenax was restarted")).await?;
        tx.update_scheduler();
    }
    tell_turn(tx, Event::TimePassed(tx.now())).await
}
