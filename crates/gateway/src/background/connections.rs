//! Keeping each platform connected.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use tenax_adapter::ConnectionError;

use crate::ingress;
use crate::platforms::{Connection, Platform};
use crate::runtime::back_off;
use crate::services::Services;

const LONGEST_BACK_OFF: Duration = Duration::from_secs(60);
/// A connection that fails sooner than this has not mended, whatever it heard meanwhile.
const STEADY_AFTER: Duration = Duration::from_secs(30);

/// Runs the adapter until the gateway stops, again and again if it fails.
pub(super) async fn supervise(services: Arc<Services>, platform: Arc<Platform>) {
    let (name, clock, stopping) = (platform.name(), &services.clock, services.tasks.stopping());
    let inbox = ingress::inbox(&services, &platform);
    let mut failures = 0;
    while !stopping.is_cancelled() {
        let (began, heard_before) = (clock.uptime(), platform.health().last_heard);
        let cause = match AssertUnwindSafe(platform.adapter().run(inbox.clone(), stopping.clone()))
            .catch_unwind()
            .await
        {
            Ok(Ok(())) => return,
            Ok(Err(ConnectionError::Fatal(cause))) => {
                tracing::error!(platform = name, "{cause}");
                platform.set_connection(Connection::Failed(cause), clock.now());
                return;
            }
            Ok(Err(ConnectionError::Transient(cause))) => cause,
            Err(_) => "the adapter hit a bug; please report it with the log".to_owned(),
        };
        let was_steady =
            platform.health().last_heard != heard_before && clock.uptime() >= began + STEADY_AFTER;
        failures = if was_steady { 1 } else { failures + 1 };
        if platform.set_connection(Connection::Retrying(cause.clone()), clock.now()) {
            tracing::warn!(platform = name, "{cause} (Tenax keeps trying)");
        }
        tokio::select! {
            () = stopping.cancelled() => {}
            () = clock.sleep(back_off(failures, LONGEST_BACK_OFF)) => {}
            // A back-off that began on a full disk ends as soon as there is room.
            () = services.store.writable(), if services.store.fault().is_some() => {}
        }
    }
}
