//! The way out: sending the outbox's pieces to their platforms.
//!
//! Each chat that has something to send gets a `courier`. Before each piece it consults the platform's
//! reply `window` and its `meter`, and between pieces it shows a `preview` of the running turn.

pub mod bounce;
mod courier;
mod failure;
pub mod full_disk;
mod meter;
mod preview;
pub mod window;

use std::sync::Arc;

use tokio::sync::Semaphore;

use crate::services::Services;
use courier::Courier;

/// The most typing signs under way. Otherwise a thousand chats that wait would each open a connection.
const TYPING_SIGNS_AT_ONCE: usize = 8;

/// Starts a courier for each chat that needs one, until the gateway stops.
pub async fn dispatch(services: Arc<Services>) {
    let typing_signs = Arc::new(Semaphore::new(TYPING_SIGNS_AT_ONCE));
    loop {
        // The choice is biased, so that what was committed before a stop still goes out.
        tokio::select! {
            biased;
            Some(line) = services.outbox.lines().next_without_courier() => {
                services.tasks.spawn(Courier::new(services.clone(), line, typing_signs.clone()).run());
            }
            () = services.tasks.stopping().cancelled() => return,
        }
    }
}
