//! The task that each session has while it has work.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use tenax_core::ids::SessionId;
use tenax_core::outbound::NoticeKind;
use tenax_store::Result;

use crate::outbox::Outgoing;
use crate::runtime::{Claimed, Permit, Priority, Ticket, back_off};
use crate::services::Services;
use crate::session::effects::bill_failed_call;
use crate::session::{SessionTx, at_session};
use crate::turn::Runner;

const LONGEST_BACK_OFF: Duration = Duration::from_secs(300);
/// The wait for a worker after which a person is told of it.
const TELL_AFTER: Duration = Duration::from_secs(10);

/// Starts a task for each session that needs one.
pub(super) async fn dispatch(services: Arc<Services>) {
    let runner = Arc::new(Runner::new(services.clone()));
    while let Some(session) = services.scheduler.next_without_task().await {
        services.tasks.spawn(serve(services.clone(), runner.clone(), session));
    }
}

async fn serve(services: Arc<Services>, runner: Arc<Runner>, session: SessionId) {
    let mut failures = 0;
    while let Some(mut ticket) = services.scheduler.next_work(session) {
        let claimed = ticket.claimed.take();
        let mut work = pin!(async {
            let earlier_failures = std::mem::take(&mut failures);
            // The work is boxed, so that a session that waits for a permit stays small.
            let worked = match claimed.as_deref() {
                Some(Claimed { session, .. }) => Box::pin(runner.run(session)).await,
                None => {
                    let _permit = wait_for_worker(&services, session, &ticket).await;
                    Box::pin(runner.claim_and_run(session, earlier_failures > 0)).await
                }
            };
            drop(claimed);
            let Err(error) = worked else { return };
            failures = earlier_failures + 1;
            if services.store.fault().is_some() {
                return services.store.writable().await;
            }
            tracing::error!(%session, "a turn could not be recorded and will be tried again: {error}");
            services.clock.sleep(back_off(failures, LONGEST_BACK_OFF)).await;
        });
        // The choice is biased, so that work that was interrupted takes not one more step.
        tokio::select! {
            biased;
            () = services.tasks.stopping().cancelled() => return bill_cancelled_call(&services, session),
            () = ticket.interrupt.cancelled() => {}
            () = &mut work => {}
        }
    }
}

/// Waits for a permit, and tells a person who is kept waiting.
async fn wait_for_worker(services: &Arc<Services>, session: SessionId, ticket: &Ticket) -> Permit {
    let mut permit = pin!(services.scheduler.permit(ticket));
    let has_waited_long = async {
        ticket.reaches(Priority::Awaited).await;
        services.clock.sleep(TELL_AFTER).await;
    };
    tokio::select! {
        biased;
        permit = &mut permit => return permit,
        () = has_waited_long => {}
    }
    // The notice is only a courtesy, so the work goes on without it.
    at_session(services, session, |tx| announce_wait(tx).boxed()).await.ok();
    permit.await
}

async fn announce_wait(tx: &mut SessionTx<'_>) -> Result<()> {
    if !tx.session().needs_worker() {
        return Ok(());
    }
    let news = "⏳ Every worker is busy, so this waits for the next free one.";
    tx.say(Outgoing::notice(NoticeKind::Delay, news).silent(true)).await
}

/// Bills the model call that a shutdown is about to cancel, if there is one.
fn bill_cancelled_call(services: &Arc<Services>, session: SessionId) {
    if let Some((purpose, usage)) = services.open_calls.take(session) {
        // One poll queues the write, which the store finishes before it closes.
        at_session(services, session, move |tx| bill_failed_call(tx, purpose, Some(usage)).boxed())
            .now_or_never();
    }
}
