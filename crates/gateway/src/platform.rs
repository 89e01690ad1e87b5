//! One adapter under supervision: its connection, its health and its inbox.

use std::collections::HashMap;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use futures::FutureExt;
use jiff::Timestamp;
use parking_lot::Mutex;
use tenax_adapter::{Adapter, ConnectionError, Cursor, Delivery, Inbox, InboxError, Offered};
use tenax_core::ids::ChatKey;
use tenax_core::inbound::Inbound;
use tokio::sync::watch;

use crate::Gateway;
use crate::clock::{Uptime, back_off};
use crate::hub::Hub;

const LONGEST_BACK_OFF: Duration = Duration::from_secs(60);
/// A connection that fails sooner than this has not mended, whatever it heard meanwhile.
const STEADY_AFTER: Duration = Duration::from_secs(30);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Health {
    pub platform: &'static str,
    pub connection: Connection,
    /// When the service last showed that it is there.
    pub last_heard: Option<Timestamp>,
    /// When the connection last failed, and why. It stays when the connection is back.
    pub last_error: Option<(Timestamp, String)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Connection {
    Connecting,
    Connected,
    Retrying(String),
    /// Down until a person mends the cause and restarts.
    Failed(String),
}

impl Connection {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Connecting => "connecting",
            Self::Connected => "connected",
            Self::Retrying(_) => "retrying",
            Self::Failed(_) => "failed",
        }
    }
}

pub(crate) struct Platform {
    pub adapter: Arc<dyn Adapter>,
    health: Mutex<Health>,
    /// A rate limit on all of its chats.
    pub held_until: Mutex<Uptime>,
}

impl Platform {
    pub fn new(adapter: Arc<dyn Adapter>) -> Self {
        let health = Health {
            platform: adapter.platform(),
            connection: Connection::Connecting,
            last_heard: None,
            last_error: None,
        };
        Self { adapter, health: Mutex::new(health), held_until: Mutex::default() }
    }

    pub fn health(&self) -> Health {
        self.health.lock().clone()
    }

    /// Whether that is a change, and so worth a line in the log.
    fn set_connection(&self, hub: &Hub, connection: Connection) -> bool {
        let mut health = self.health.lock();
        if let Connection::Retrying(cause) | Connection::Failed(cause) = &connection {
            health.last_error = Some((hub.clock.now(), cause.clone()));
        }
        let before = std::mem::replace(&mut health.connection, connection.clone());
        drop(health);
        hub.health_changes.send_if_modified(|()| before != connection)
    }
}

impl Gateway {
    /// Each platform's connection, by name.
    pub fn health(&self) -> Vec<Health> {
        let mut health: Vec<_> = self.hub.platforms.values().map(|platform| platform.health()).collect();
        health.extend(self.hub.unusable_platforms.lock().iter().cloned());
        health.sort_by_key(|health| health.platform);
        health
    }

    /// Wakes whenever a platform's connection changes.
    pub fn health_changes(&self) -> watch::Receiver<()> {
        self.hub.health_changes.subscribe()
    }

    /// Has a platform that could not be given an adapter show as failed, so that it is missed.
    pub fn note_unusable(&self, platform: &'static str, cause: String) {
        let (last_error, connection) = (Some((self.now(), cause.clone())), Connection::Failed(cause));
        self.hub.unusable_platforms.lock().push(Health {
            platform,
            connection,
            last_heard: None,
            last_error,
        });
    }

    /// The last few requests to a platform's callbacks, newest first.
    pub fn deliveries(&self, platform: &str) -> Vec<Delivery> {
        self.hub.platforms.get(platform).map(|platform| platform.adapter.deliveries()).unwrap_or_default()
    }
}

/// Runs the adapter until the gateway stops, again and again if it fails.
pub(crate) async fn supervise(hub: Arc<Hub>, platform: Arc<Platform>) {
    let name = platform.adapter.platform();
    let inbox = inbox(&hub, &platform);
    let mut failures = 0;
    while !hub.stopping.is_cancelled() {
        let (began, heard_before) = (hub.clock.uptime(), platform.health().last_heard);
        let run = AssertUnwindSafe(platform.adapter.run(inbox.clone(), hub.stopping.clone())).catch_unwind();
        let cause = match run.await {
            Ok(Ok(())) => return,
            Ok(Err(ConnectionError::Fatal(cause))) => {
                tracing::error!(platform = name, "{cause}");
                platform.set_connection(&hub, Connection::Failed(cause));
                return;
            }
            Ok(Err(ConnectionError::Transient(cause))) => cause,
            Err(_) => "the adapter hit a bug; please report it with the log".to_owned(),
        };
        let was_steady =
            platform.health().last_heard != heard_before && hub.clock.uptime() >= began + STEADY_AFTER;
        failures = if was_steady { 1 } else { failures + 1 };
        if platform.set_connection(&hub, Connection::Retrying(cause.clone())) {
            tracing::warn!(platform = name, "{cause} (Tenax keeps trying)");
        }
        hub.stopping.run_until_cancelled(hub.sleep_or_find_room(back_off(failures, LONGEST_BACK_OFF))).await;
    }
}

pub(crate) fn inbox(hub: &Arc<Hub>, platform: &Arc<Platform>) -> Arc<dyn Inbox> {
    Arc::new(PlatformInbox { hub: hub.clone(), platform: platform.clone() })
}

struct PlatformInbox {
    hub: Arc<Hub>,
    platform: Arc<Platform>,
}

#[async_trait]
impl Inbox for PlatformInbox {
    async fn accept(&self, events: Vec<Inbound>, cursor: Option<Cursor>) -> Result<(), InboxError> {
        self.hub.accept(&self.platform, events, cursor).await.map_err(|error| InboxError(error.to_string()))
    }

    async fn offer(&self, event: Inbound, group: ChatKey, limit: u32) -> Result<Offered, InboxError> {
        self.hub
            .offer(&self.platform, event, group, limit)
            .await
            .map_err(|error| InboxError(error.to_string()))
    }

    async fn admits(&self, user_id: &str) -> Result<bool, InboxError> {
        let (platform, user_id) = (self.platform.clone(), user_id.to_owned());
        let admitted = self.hub.store.write(|tx| async move { platform.admits(tx, &user_id).await }.boxed());
        admitted.await.map_err(|error| InboxError(error.to_string()))
    }

    async fn cursors(&self) -> Result<HashMap<String, String>, InboxError> {
        let platform = self.platform.adapter.platform();
        self.hub.store.cursors(platform).await.map_err(|error| InboxError(error.to_string()))
    }

    fn heard(&self) {
        self.platform.health.lock().last_heard = Some(self.hub.clock.now());
        if self.platform.set_connection(&self.hub, Connection::Connected) {
            tracing::info!(platform = self.platform.adapter.platform(), "connected");
        }
    }
}
