//! The signals that ask Tenax to stop.

use std::io;
use std::time::Duration;

use futures::future::select_all;
use tokio::signal::unix::{SignalKind, signal};

/// The time that replies get to go out at shutdown. Docker kills after ten seconds.
pub const GRACE: Duration = Duration::from_secs(3);

/// Starts listening for signals, and returns a future that ends at the first of `kinds` to come.
pub fn any_of<const N: usize>(kinds: [SignalKind; N]) -> io::Result<impl Future<Output = ()>> {
    let mut signals = kinds.into_iter().map(signal).collect::<io::Result<Vec<_>>>()?;
    Ok(async move {
        select_all(signals.iter_mut().map(|signal| Box::pin(signal.recv()))).await;
    })
}
