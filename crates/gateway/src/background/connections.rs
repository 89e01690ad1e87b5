//! Keeping each platform connected.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use tenax_adapter::ConnectionError;
use tokio_util::sync::CancellationToken;

use crate::ingress;
use crate::platforms::{Connection, Platform};
use crate::runtime::back_off;
use crate::services::Services;

const LONGEST_BACK_OFF: Duration = Duration::from_secs(60);
/// A connection that fails sooner than this has not mended, whatever it heard meanwhile.
const STEADY_AFTER: Duration = Duration::from_secs(30);
/// The time that an adapter gets to close its connection, after which it is dropped.
const TIME_TO_CLOSE: Duration = Duration::from_secs(3);

/// Serves the routes that the platform's service calls, in place of any earlier ones.
pub fn mount_callbacks(services: &Arc<Services>, platform: &Arc<Platform>) {
    services.callbacks.set(platform.name(), platform.adapter().callbacks(ingress::inbox(services, platform)));
}

/// Keeps the platform connected until it is [disconnected](Platform::disconnect) or the gateway stops.
pub(super) fn connect(services: &Arc<Services>, platform: Arc<Platform>) {
    let (cancel, ended) = (services.tasks.stopping().child_token(), CancellationToken::new());
    platform.set_link(cancel.clone(), ended.clone());
    let (shared, report_end) = (services.clone(), ended.drop_guard());
    services.tasks.spawn(async move {
        let _report_end = report_end;
        tokio::select! {
            () = supervise(&shared, &platform, &cancel) => {}
            () = cancel.cancelled().then(|()| tokio::time::sleep(TIME_TO_CLOSE)) => {}
        }
    });
}

/// Runs the adapter until `stopping` fires, again and again if it fails.
async fn supervise(services: &Arc<Services>, platform: &Arc<Platform>, stopping: &CancellationToken) {
    let (name, clock, inbox) = (platform.name(), &services.clock, ingress::inbox(services, platform));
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
