//! The daemon's entry point: a gateway served on its listeners, from its start to its stop.
//!
//! `tenax serve` and the tests' stage both run a gateway through [`serve`].

use std::time::Duration;

use axum::Router;
use secrecy::SecretString;
use tenax_gateway::{Gateway, StoreError};
use tokio_util::sync::{CancellationToken, DropGuard};
use tokio_util::task::TaskTracker;

use crate::auth::delete_outdated_sign_ins;
use crate::health::standby_routes;
use crate::{Listener, Routes};

/// The ports of a daemon.
pub struct Listeners {
    pub main: Listener,
    /// A port that serves only the routes which are safe to face the internet.
    pub public: Option<Listener>,
}

/// The tasks that serve the listeners. Dropping this value stops them.
struct Servers {
    tasks: TaskTracker,
    _stop: DropGuard,
}

/// Starts the gateway, serves it until `shutdown` ends or its store fails, and then stops it.
///
/// `on_ready` is called once the gateway has started, and its result is kept until the gateway has stopped.
/// `shutdown` gives the time that open requests and unsent replies get to finish. The error is the
/// reason why the gateway could not start or go on.
pub async fn serve<Guard>(
    gateway: &Gateway,
    token: SecretString,
    listeners: &Listeners,
    on_ready: impl FnOnce() -> Guard,
    shutdown: impl Future<Output = Duration>,
) -> Result<(), StoreError> {
    let Routes { open, all } = Routes::new(gateway, token.clone());
    let (mut _guard, mut servers) = (None, None);
    let work = async {
        if let Err(failure) = gateway.start().await {
            return gateway.fault().unwrap_or(failure);
        }
        if let Err(error) = delete_outdated_sign_ins(gateway, &token).await {
            tracing::warn!("any sign-ins of an earlier http.token are refused, but not yet deleted: {error}");
        }
        _guard = Some(on_ready());
        servers = Some(listeners.spawn(all, open));
        gateway.failed().await
    };
    let (outcome, grace) = tokio::select! {
        // Another daemon may be active by now, so nothing more goes out.
        failure = work => (Err(failure), Duration::ZERO),
        grace = shutdown => (Ok(()), grace),
    };
    let tasks = servers.map(|servers| servers.tasks);
    let requests_answered = async {
        if let Some(tasks) = tasks {
            tokio::time::timeout(grace, tasks.wait()).await.ok();
        }
    };
    tokio::join!(gateway.stop(grace), requests_answered);
    outcome
}

impl Listeners {
    /// Serves only a standby's health routes, for as long as `takeover` takes.
    pub async fn stand_by<T>(&self, takeover: impl Future<Output = T>) -> T {
        let _servers = self.spawn(standby_routes(), standby_routes());
        takeover.await
    }

    fn spawn(&self, all: Router, open: Router) -> Servers {
        let (tasks, stop) = (TaskTracker::new(), CancellationToken::new());
        tasks.spawn(self.main.clone().serve(all, stop.clone()));
        if let Some(public) = self.public.clone() {
            tasks.spawn(public.serve(open, stop.clone()));
        }
        tasks.close();
        Servers { tasks, _stop: stop.drop_guard() }
    }
}
