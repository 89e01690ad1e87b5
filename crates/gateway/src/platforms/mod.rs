//! The platforms and the local chats that this gateway serves, and the terms of each chat.

mod health;
mod platform;

use std::collections::HashMap;
use std::sync::Arc;

use jiff::Timestamp;
use parking_lot::Mutex;
use tenax_adapter::Adapter;
use tenax_core::file::LARGEST_FILE;
use tenax_core::ids::ChatKey;
use tenax_core::terms::{Outlet, Terms};
use tokio::sync::watch;

pub use health::{Connection, Health};
pub(crate) use platform::Platform;

/// A function that gives the terms of each local chat, and `None` for any other. A local chat is
/// served through the [`Gateway`](crate::Gateway) handle, as the terminal's is.
pub type LocalChats = Box<dyn Fn(&ChatKey) -> Option<Terms> + Send + Sync>;

pub(crate) struct Platforms {
    by_name: HashMap<&'static str, Arc<Platform>>,
    /// The platforms that have no adapter, since their settings can't work.
    unusable: Mutex<Vec<Health>>,
    local_chats: LocalChats,
    signal_sources: Vec<String>,
    health_changes: watch::Sender<()>,
}

impl Platforms {
    pub fn new(adapters: Vec<Arc<dyn Adapter>>, local_chats: LocalChats) -> Self {
        let health_changes = watch::Sender::default();
        let signal_sources = adapters.iter().flat_map(|adapter| adapter.signal_sources()).collect();
        let named = |adapter: Arc<dyn Adapter>| {
            (adapter.platform(), Arc::new(Platform::new(adapter, health_changes.clone())))
        };
        let by_name = adapters.into_iter().map(named).collect();
        Self { by_name, unusable: Mutex::default(), local_chats, signal_sources, health_changes }
    }

    pub fn all(&self) -> impl Iterator<Item = &Arc<Platform>> {
        self.by_name.values()
    }

    pub fn named(&self, name: &str) -> Option<&Arc<Platform>> {
        self.by_name.get(name)
    }

    /// Returns the chat's platform. A local chat has none.
    pub fn of(&self, chat: &ChatKey) -> Option<&Arc<Platform>> {
        self.named(chat.platform())
    }

    pub fn serves(&self, chat: &ChatKey) -> bool {
        self.of(chat).is_some() || (self.local_chats)(chat).is_some()
    }

    /// Returns whether it is certain that the config admits nobody.
    pub fn list_nobody(&self) -> bool {
        self.unusable.lock().is_empty()
            && self.all().all(|it| it.adapter().allowed_users().ids().next().is_none())
    }

    pub fn terms(&self, chat: &ChatKey) -> Terms {
        match self.of(chat) {
            Some(platform) => platform.adapter().terms(chat.address()),
            None => (self.local_chats)(chat).unwrap_or_default(),
        }
    }

    /// Returns the size in bytes of the largest file that the chat can be sent, if it can be sent any.
    pub fn largest_file(&self, chat: &ChatKey, terms: &Terms) -> Option<usize> {
        let chat = match &terms.outlet {
            Outlet::Here => chat,
            Outlet::Relay(to) => to,
            Outlet::Nowhere => return None,
        };
        let Some(platform) = self.of(chat) else { return Some(LARGEST_FILE) };
        Some(platform.adapter().files()?.largest_sent()?.min(LARGEST_FILE))
    }

    /// Returns the webhook routes that a goal can wait for.
    pub fn signal_sources(&self) -> &[String] {
        &self.signal_sources
    }

    /// Returns the health of every platform, sorted by name.
    pub fn health(&self) -> Vec<Health> {
        let mut health: Vec<_> = self.all().map(|platform| platform.health()).collect();
        health.extend(self.unusable.lock().iter().cloned());
        health.sort_by_key(|health| health.platform);
        health
    }

    pub fn health_changes(&self) -> watch::Receiver<()> {
        self.health_changes.subscribe()
    }

    pub fn note_unusable(&self, platform: &'static str, cause: String, now: Timestamp) {
        let (last_error, connection) = (Some((now, cause.clone())), Connection::Failed(cause));
        self.unusable.lock().push(Health { platform, connection, last_heard: None, last_error });
    }
}
