//! One adapter, with what the gateway knows about its service.

use std::sync::Arc;

use jiff::Timestamp;
use parking_lot::Mutex;
use tenax_adapter::Adapter;
use tokio::sync::watch;

use super::health::{Connection, Health};
use crate::runtime::Uptime;

pub(crate) struct Platform {
    adapter: Arc<dyn Adapter>,
    health: Mutex<Health>,
    health_changes: watch::Sender<()>,
    /// The end of a rate limit on all of its chats.
    held_until: Mutex<Uptime>,
    /// The time until which the rest of a split message may come.
    paste_until: Mutex<Uptime>,
}

impl Platform {
    pub(super) fn new(adapter: Arc<dyn Adapter>, health_changes: watch::Sender<()>) -> Self {
        let platform = adapter.platform();
        let health =
            Health { platform, connection: Connection::Connecting, last_heard: None, last_error: None };
        let (held_until, paste_until) = Default::default();
        Self { adapter, health: Mutex::new(health), health_changes, held_until, paste_until }
    }

    pub fn adapter(&self) -> &Arc<dyn Adapter> {
        &self.adapter
    }

    pub fn name(&self) -> &'static str {
        self.adapter.platform()
    }

    pub fn health(&self) -> Health {
        self.health.lock().clone()
    }

    /// Records the connection's state, and returns whether that is a change.
    pub fn set_connection(&self, connection: Connection, now: Timestamp) -> bool {
        let mut health = self.health.lock();
        match &connection {
            Connection::Connected => health.last_heard = Some(now),
            Connection::Retrying(cause) | Connection::Failed(cause) => {
                health.last_error = Some((now, cause.clone()))
            }
            Connection::Connecting => {}
        }
        let before = std::mem::replace(&mut health.connection, connection.clone());
        drop(health);
        self.health_changes.send_if_modified(|()| before != connection)
    }

    pub fn held_until(&self) -> Uptime {
        *self.held_until.lock()
    }

    /// Holds all sends until `until`, or for longer if they are held for longer already.
    pub fn hold(&self, until: Uptime) {
        let mut held_until = self.held_until.lock();
        *held_until = until.max(*held_until);
    }

    pub fn expect_rest_of_paste(&self, until: Uptime) {
        *self.paste_until.lock() = until;
    }

    /// Returns whether a message that does not name the bot may be the rest of one that did.
    pub fn expects_rest_of_paste(&self, now: Uptime) -> bool {
        now < *self.paste_until.lock()
    }
}
