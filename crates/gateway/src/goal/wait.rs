//! Putting a goal to sleep, and waking it for a signal or for the end of a process.
//!
//! A sleeping goal is only a row and an alarm, which sees to timers and time-outs.

use std::sync::Arc;

use futures::FutureExt;
use tenax_core::goal::{self, Event, Notice};
use tenax_core::ids::SessionId;
use tenax_core::inbound::Signal;
use tenax_core::text::headline;
use tenax_core::wait::{Awaited, WaitRequest};
use tenax_store::{Result, Tx, goals, sessions, signals};

use crate::outbox::Outgoing;
use crate::refusal::{Outcome, Refusal};
use crate::services::Services;
use crate::session::effects::{command_goal, tell_goal};
use crate::session::{SessionTx, at_session};
use crate::{folder, rights};

/// What became of a goal that was asked to wait. The chat has been told either way.
pub enum Sleep {
    Begun,
    /// The goal had no turn left to wake for.
    Paused,
}

pub async fn begin(tx: &mut SessionTx<'_>, request: WaitRequest, silent: bool) -> Outcome<Sleep> {
    rights::ensure_may_steer(tx)?;
    ensure_it_can_come(tx, &request.awaited)?;
    command_goal(tx, Event::Wait(request.beginning(tx.now()))).await?;
    let Some(wait) = tx.session().wait().cloned() else { return Ok(Sleep::Paused) };
    tx.say(Outgoing::about_goal(&Notice::Waiting(wait.clone())).silent(silent)).await?;
    watch_process(tx);
    // What is awaited may have come while the turn was still on its way to asking for it.
    let (db, session) = tx.db();
    if let (Awaited::Webhook { route, .. }, Some(turn)) = (&wait.awaited, &session.turn) {
        let signals = signals::since(db, route, turn.id()).await?;
        if let Some(signal) = signals.iter().find(|signal| wait.awaited.is_met_by(signal)) {
            tell_goal(tx, Event::Woken(signal.into())).await?;
        }
    }
    Ok(Sleep::Begun)
}

fn ensure_it_can_come(tx: &SessionTx<'_>, awaited: &Awaited) -> Result<(), Refusal> {
    let (services, session) = (tx.services(), tx.session());
    let routes = services.platforms.signal_sources();
    match awaited {
        _ if session.goal.is_none() => Err(goal::Refusal::NoGoal.into()),
        Awaited::Webhook { route, .. } if !routes.contains(route) => {
            Err(Refusal::NoSuchRoute { route: headline(route, 60), known: routes })
        }
        Awaited::Process { id }
            if !folder::in_workspace(services, session, &tx.author()).is_ok_and(|it| it.has_process(id)) =>
        {
            Err(Refusal::NoSuchProcess(headline(id, 60)))
        }
        _ => Ok(()),
    }
}

/// Wakes the goal if its wait has run out.
pub async fn wake_if_due(tx: &mut SessionTx<'_>) -> Result<()> {
    match tx.session().wait().filter(|wait| wait.until <= tx.now()) {
        Some(wait) => tell_goal(tx, Event::Woken(wait.lapse())).await,
        None => Ok(()),
    }
}

/// Wakes every goal that waits for `signal`.
pub async fn wake_for(services: &Arc<Services>, db: &mut Tx, signal: &Signal) -> Result<()> {
    signals::keep(db, signal).await?;
    for id in goals::waiting_for(db, signal).await? {
        let Some(session) = sessions::get(db, id).await? else { continue };
        let woken = Event::Woken(signal.into());
        SessionTx::new(services, db, session).run(|tx| tell_goal(tx, woken).boxed()).await?;
    }
    Ok(())
}

/// Arranges for a goal that waits for a process to wake when that process ends.
pub fn watch_process(tx: &mut SessionTx<'_>) {
    if let Some(Awaited::Process { id }) = tx.session().wait().map(|wait| wait.awaited.clone()) {
        let session = tx.session().id;
        tx.after_commit(move |services| services.tasks.spawn(wake_at_its_end(services.clone(), session, id)));
    }
}

async fn wake_at_its_end(services: Arc<Services>, session: SessionId, id: String) {
    let ended = services.tools().wait_for_process(session, &id);
    let Some(wake) = services.tasks.stopping().run_until_cancelled(ended).await else { return };
    let record = || {
        let (id, wake) = (id.clone(), wake.clone());
        at_session(&services, session, |tx| {
            async move {
                let still_waits =
                    tx.session().wait().is_some_and(|wait| wait.awaited == Awaited::Process { id });
                if still_waits { tell_goal(tx, Event::Woken(wake)).await } else { Ok(()) }
            }
            .boxed()
        })
    };
    if let Err(error) = services.store.once_there_is_room(record).await {
        tracing::error!(%session, "the end of a process could not be recorded, so its goal sleeps on: {error}");
    }
}
