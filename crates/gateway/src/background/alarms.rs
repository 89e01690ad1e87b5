//! The task that meets every session's deadline and every job's time.

use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::join_all;
use tenax_core::turn::Event;
use tenax_store::{Result, StoreError};

use crate::ingress::paste;
use crate::runtime::Alarm;
use crate::services::Services;
use crate::session::effects::tell_turn;
use crate::session::{SessionTx, at_session};
use crate::turn::approval;
use crate::{goal, schedule};

const RETRY_AFTER: Duration = Duration::from_secs(30);

pub(super) async fn watch(services: Arc<Services>) {
    loop {
        let due = services.alarms.next_due(&services.clock).await;
        join_all(due.into_iter().map(|alarm| ring(&services, alarm))).await;
    }
}

async fn ring(services: &Arc<Services>, alarm: Alarm) {
    let rung = match alarm {
        Alarm::Session(session) => at_session(services, session, |tx| meet_deadline(tx).boxed()).await,
        Alarm::Job(job) => schedule::run(services, job).await,
    };
    match rung {
        Ok(()) => {}
        Err(error @ StoreError::Unreadable(_)) => {
            tracing::error!(?alarm, "what is due is skipped, because {error}")
        }
        Err(error) => {
            tracing::error!(?alarm, "what is due could not be recorded and will be tried again: {error}");
            services.alarms.reset(alarm, None, Some(services.clock.now() + RETRY_AFTER));
        }
    }
}

async fn meet_deadline(tx: &mut SessionTx<'_>) -> Result<()> {
    approval::lapse_if_due(tx).await?;
    goal::wait::wake_if_due(tx).await?;
    tell_turn(tx, Event::TimePassed(tx.now())).await?;
    paste::release_if_due(tx).await?;
    // Nothing may have been due after all, as when the clock is set back.
    let (id, deadline) = (tx.session().id, tx.session().deadline());
    tx.after_commit(move |services| services.alarms.reset(Alarm::Session(id), None, deadline));
    Ok(())
}
