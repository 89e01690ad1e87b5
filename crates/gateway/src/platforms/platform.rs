//! One adapter, with what the gateway knows about its service.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use jiff::Timestamp;
use parking_lot::{Mutex, RwLock};
use tenax_adapter::Adapter;
use tokio::sync::{RwLockReadGuard, RwLockWriteGuard, watch};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::health::{Connection, Health};
use crate::runtime::Uptime;

/// The longest that a reload waits for the sends that are under way.
const LONGEST_WAIT_FOR_SENDS: Duration = Duration::from_secs(2);

pub(crate) struct Platform {
    name: &'static str,
    adapter: RwLock<Arc<dyn Adapter>>,
    is_on: AtomicBool,
    /// Couriers hold this lock for reading while they send, and a reload for writing while it changes the adapter.
    sending: tokio::sync::RwLock<()>,
    link: Mutex<Option<Link>>,
    health: Mutex<Health>,
    health_changes: watch::Sender<()>,
    /// The end of a rate limit on all of its chats.
    held_until: Mutex<Uptime>,
    /// The time until which the rest of a split message may come.
    paste_until: Mutex<Uptime>,
}

/// The two tokens of the task that keeps a platform connected.
struct Link {
    cancel: CancellationToken,
    ended: CancellationToken,
}

impl Platform {
    pub(super) fn new(adapter: Arc<dyn Adapter>, health_changes: watch::Sender<()>) -> Self {
        let name = adapter.platform();
        let health =
            Health { platform: name, connection: Connection::Connecting, last_heard: None, last_error: None };
        Self {
            name,
            adapter: RwLock::new(adapter),
            is_on: AtomicBool::new(true),
            sending: tokio::sync::RwLock::default(),
            link: Mutex::default(),
            health: Mutex::new(health),
            health_changes,
            held_until: Mutex::default(),
            paste_until: Mutex::default(),
        }
    }

    pub fn adapter(&self) -> Arc<dyn Adapter> {
        self.adapter.read().clone()
    }

    pub fn name(&self) -> &'static str {
        self.name
    }

    pub fn is_on(&self) -> bool {
        self.is_on.load(Ordering::SeqCst)
    }

    pub fn turn_off(&self) {
        self.is_on.store(false, Ordering::SeqCst);
    }

    /// Turns the platform on with another adapter, which has yet to connect.
    pub fn turn_on(&self, adapter: Arc<dyn Adapter>, now: Timestamp) {
        *self.adapter.write() = adapter;
        self.is_on.store(true, Ordering::SeqCst);
        self.set_connection(Connection::Connecting, now);
    }

    /// Waits until the adapter is not being changed, and keeps it so for a send.
    pub async fn begin_sending(&self) -> RwLockReadGuard<'_, ()> {
        self.sending.read().await
    }

    /// Lets the sends that are under way finish, and holds back others. It gives up if one of them hangs.
    pub async fn pause_sending(&self) -> Option<RwLockWriteGuard<'_, ()>> {
        timeout(LONGEST_WAIT_FOR_SENDS, self.sending.write()).await.ok()
    }

    /// Notes the task that keeps it connected, which `cancel` asks to end and which then fires `ended`.
    pub fn set_link(&self, cancel: CancellationToken, ended: CancellationToken) {
        *self.link.lock() = Some(Link { cancel, ended });
    }

    /// Ends the task that keeps it connected, and waits until that is gone.
    pub async fn disconnect(&self) {
        let Some(Link { cancel, ended }) = self.link.lock().take() else { return };
        cancel.cancel();
        ended.cancelled().await;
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
