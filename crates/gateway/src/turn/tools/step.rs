//! Committing what a tool does to its session.

use futures::FutureExt;
use futures::future::BoxFuture;

use crate::refusal::{Outcome, separate};
use crate::session::SessionTx;
use crate::turn::worker::Worker;

/// Commits `operation` as a step of the turn, and words a refusal or a halt as the tool's failure.
pub(super) async fn commit<T: Send + 'static>(
    worker: &Worker<'_>,
    operation: impl for<'a> FnOnce(&'a mut SessionTx<'_>) -> BoxFuture<'a, Outcome<T>> + Send + 'static,
) -> Result<T, String> {
    let stepped = worker.step(|tx| operation(tx).map(separate).boxed()).await;
    stepped.map_err(|halt| halt.to_string())?.map_err(|refusal| refusal.to_string())
}
