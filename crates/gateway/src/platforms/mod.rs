//! The platforms and the local chats that this gateway serves, and the terms of each chat.

mod callbacks;
mod health;
mod platform;

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;
use parking_lot::{Mutex, RwLock};
use tenax_adapter::Adapter;
use tenax_core::file::LARGEST_FILE;
use tenax_core::ids::ChatKey;
use tenax_core::terms::{Outlet, Terms};
use tokio::sync::watch;

pub(crate) use callbacks::Callbacks;
pub use health::{Connection, Health};
pub(crate) use platform::Platform;

/// A function that gives the terms of each local chat, and `None` for any other. A local chat is
/// served through the [`Gateway`](crate::Gateway) handle, as the terminal's is.
pub type LocalChats = Box<dyn Fn(&ChatKey) -> Option<Terms> + Send + Sync>;

pub(crate) struct Platforms {
    /// Every platform that has been on since the start.
    by_name: RwLock<BTreeMap<&'static str, Arc<Platform>>>,
    /// The platforms that have no adapter, since their settings can't work.
    unusable: Mutex<Vec<Health>>,
    local_chats: LocalChats,
    health_changes: watch::Sender<()>,
}

impl Platforms {
    pub fn new(adapters: Vec<Arc<dyn Adapter>>, local_chats: LocalChats) -> Self {
        let (by_name, unusable, health_changes) = Default::default();
        let platforms = Self { by_name, unusable, local_chats, health_changes };
        for adapter in adapters {
            platforms.add(adapter);
        }
        platforms
    }

    /// Adds a platform that has not been on since the start.
    pub fn add(&self, adapter: Arc<dyn Adapter>) -> Arc<Platform> {
        let platform = Arc::new(Platform::new(adapter, self.health_changes.clone()));
        self.by_name.write().insert(platform.name(), platform.clone());
        platform
    }

    /// Lists the platforms that are on.
    pub fn all(&self) -> Vec<Arc<Platform>> {
        self.by_name.read().values().filter(|platform| platform.is_on()).cloned().collect()
    }

    /// Finds a platform that is on.
    pub fn named(&self, name: &str) -> Option<Arc<Platform>> {
        self.on_or_off(name).filter(|platform| platform.is_on())
    }

    /// Finds a platform, even if a reload has turned it off.
    pub fn on_or_off(&self, name: &str) -> Option<Arc<Platform>> {
        self.by_name.read().get(name).cloned()
    }

    /// Returns the chat's platform. A local chat has none. One that a reload has turned off still counts, so that
    /// its chats keep their terms, and what is said in them waits for its return.
    pub fn of(&self, chat: &ChatKey) -> Option<Arc<Platform>> {
        self.on_or_off(chat.platform())
    }

    pub fn serves(&self, chat: &ChatKey) -> bool {
        self.named(chat.platform()).is_some() || (self.local_chats)(chat).is_some()
    }

    /// Returns whether it is certain that the config admits nobody.
    pub fn list_nobody(&self) -> bool {
        self.unusable.lock().is_empty()
            && self.all().iter().all(|it| it.adapter().allowed_users().ids().next().is_none())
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
    pub fn signal_sources(&self) -> Vec<String> {
        self.all().iter().flat_map(|platform| platform.adapter().signal_sources()).collect()
    }

    /// Returns the health of every platform, sorted by name.
    pub fn health(&self) -> Vec<Health> {
        let mut health: Vec<_> = self.all().iter().map(|platform| platform.health()).collect();
        health.extend(self.unusable.lock().iter().cloned());
        health.sort_by_key(|health| health.platform);
        health
    }

    pub fn health_changes(&self) -> watch::Receiver<()> {
        self.health_changes.subscribe()
    }

    /// Replaces the list of the platforms that have no adapter.
    pub fn set_unusable(&self, unusable: Vec<(&'static str, String)>, now: Timestamp) {
        let failed = |(platform, cause): (_, String)| {
            let (last_error, connection) = (Some((now, cause.clone())), Connection::Failed(cause));
            Health { platform, connection, last_heard: None, last_error }
        };
        *self.unusable.lock() = unusable.into_iter().map(failed).collect();
        self.health_changes.send_replace(());
    }
}
