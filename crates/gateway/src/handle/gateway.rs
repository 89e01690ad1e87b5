//! Making, starting and stopping a gateway.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::Request;
use axum::routing::any;
use tenax_store::{Result, StoreError};

use crate::background;
use crate::services::{Parts, Services};

/// A handle on one gateway. Clones share it.
#[derive(Clone)]
pub struct Gateway {
    pub(super) services: Arc<Services>,
}

/// The hold that a router has on the platforms' routes. They outlast a stop, so that a late sender is told to try again.
struct ServedCallbacks(Arc<Services>);

impl Drop for ServedCallbacks {
    fn drop(&mut self) {
        self.0.callbacks.clear();
    }
}

impl Gateway {
    /// Makes a gateway. Nothing runs before [`start`](Self::start).
    pub fn new(parts: Parts) -> Self {
        Self { services: Arc::new(parts.into()) }
    }

    /// Returns the routes that platforms call, each of which verifies its own sender. They follow every reload.
    /// Call it once, before `start`.
    pub fn callbacks(&self) -> Router {
        for platform in self.services.platforms.all() {
            background::connections::mount_callbacks(&self.services, &platform);
        }
        let served = Arc::new(ServedCallbacks(self.services.clone()));
        let answer = move |request: Request| async move { served.0.callbacks.answer(request).await };
        Router::new().route("/webhooks/{*rest}", any(answer))
    }

    /// Returns whether [`callbacks`](Self::callbacks) has anything to serve at present.
    pub fn has_callbacks(&self) -> bool {
        !self.services.callbacks.is_empty()
    }

    /// Takes up whatever was unfinished in the store, and then connects the platforms.
    pub async fn start(&self) -> Result<()> {
        background::start(&self.services).await
    }

    /// Indexes new messages, and prunes once a day, until the gateway stops. Without `retention` all history is kept.
    pub fn keep_tidy(&self, retention: Option<Duration>) {
        self.services.tasks.spawn_until_stop(crate::recall::keep_index(self.services.clone()));
        background::pruning::start(&self.services, retention);
    }

    /// Ends running model calls and commands at once, gives replies `grace` to go out, and closes
    /// the store. The next start goes on from there.
    pub async fn stop(&self, grace: Duration) {
        self.services.tasks.stop(grace).await;
        self.services.tools().shut_down().await;
        self.services.store.close().await;
    }

    /// Waits until the gateway begins to stop.
    pub async fn stopping(&self) {
        self.services.tasks.stopping().cancelled().await;
    }

    /// Returns why nothing can be stored for now, if that is so.
    pub fn fault(&self) -> Option<StoreError> {
        self.services.store.fault()
    }

    /// Waits until the database is lost or damaged. The gateway can then only be stopped.
    pub async fn failed(&self) -> StoreError {
        self.services.store.failed().await
    }
}
