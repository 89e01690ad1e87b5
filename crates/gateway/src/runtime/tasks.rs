//! The gateway's tasks, and their shutdown.

use std::time::Duration;

use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

#[derive(Default)]
pub(crate) struct Tasks {
    tracker: TaskTracker,
    /// This token asks every task to finish.
    stopping: CancellationToken,
    /// This token drops the tasks that have not finished.
    halted: CancellationToken,
}

impl Tasks {
    /// Spawns a task that may finish what it is doing when the gateway stops.
    pub fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        // Without the box, each layer around the task would keep room for a copy of it.
        self.tracker.spawn(self.halted.clone().run_until_cancelled_owned(Box::pin(task)));
    }

    /// Spawns a task that is dropped as soon as the gateway begins to stop.
    pub fn spawn_until_stop(&self, task: impl Future<Output = ()> + Send + 'static) {
        self.tracker.spawn(self.stopping.clone().run_until_cancelled_owned(Box::pin(task)));
    }

    /// Returns the token that fires when the gateway begins to stop.
    pub fn stopping(&self) -> &CancellationToken {
        &self.stopping
    }

    /// Asks every task to finish, and drops those that have not done so after `grace`.
    pub async fn stop(&self, grace: Duration) {
        self.stopping.cancel();
        self.tracker.close();
        tokio::time::timeout(grace, self.tracker.wait()).await.ok();
        self.halted.cancel();
        self.tracker.wait().await;
    }
}
