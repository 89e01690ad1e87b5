//! A time limit that does not run out while the daemon is frozen.

use std::time::Duration;

use tokio::time::sleep;

/// The step in which a limit is counted down. A freeze of any length costs one step at most.
const STEP: Duration = Duration::from_secs(1);
/// The wait after the last step. After a freeze the runtime fires its timers before it has looked
/// for I/O, so this lets it see what happened in the meantime.
const LAST_LOOK: Duration = Duration::from_millis(10);

/// Awaits `work`, and returns `None` if the daemon has been running for `limit` without its ending.
pub async fn timeout_while_awake<T>(limit: Duration, work: impl Future<Output = T>) -> Option<T> {
    let count_down = async {
        let mut left = limit;
        while !left.is_zero() {
            sleep(left.min(STEP)).await;
            left = left.saturating_sub(STEP);
        }
        sleep(LAST_LOOK).await;
    };
    tokio::select! {
        biased;
        output = work => Some(output),
        () = count_down => None,
    }
}
