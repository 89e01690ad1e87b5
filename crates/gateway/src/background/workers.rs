//! The task that each session has while it has work.

use std::sync::Arc;
use std::time::Duration;

use tenax_core::ids::SessionId;

use crate::runtime::back_off;
use crate::services::Services;
use crate::turn::Runner;

const LONGEST_BACK_OFF: Duration = Duration::from_secs(300);

/// Starts a task for each session that needs one.
pub(super) async fn dispatch(services: Arc<Services>) {
    let runner = Arc::new(Runner::new(services.clone()));
    while let Some(session) = services.scheduler.next_without_task().await {
        services.tasks.spawn(serve(services.clone(), runner.clone(), session));
    }
}

async fn serve(services: Arc<Services>, runner: Arc<Runner>, session: SessionId) {
    let mut failures = 0;
    while let Some(interrupt) = services.scheduler.next_work(session) {
        let work = async {
            let permit = services.scheduler.permit().await;
            let earlier_failures = std::mem::take(&mut failures);
            // The box is made only now, so that a session that waits for a permit stays small.
            let worked = Box::pin(runner.run(session, earlier_failures > 0)).await;
            drop(permit);
            let Err(error) = worked else { return };
            failures = earlier_failures + 1;
            if services.store.fault().is_some() {
                return services.store.writable().await;
            }
            tracing::error!(%session, "a turn could not be recorded and will be tried again: {error}");
            services.clock.sleep(back_off(failures, LONGEST_BACK_OFF)).await;
        };
        // The choice is biased, so that work that was interrupted takes not one more step.
        tokio::select! {
            biased;
            () = services.tasks.stopping().cancelled() => return,
            () = interrupt.cancelled() => {}
            () = work => {}
        }
    }
}
