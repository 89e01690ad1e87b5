//! Webhooks into and out of Tenax: an [`Adapter`] whose senders are programs.
//!
//! A delivery to `/webhooks/<route>` is read within limits (`body`), verified as raw bytes
//! (`verify`), parsed (`payload`), filtered (`filter`) and made into one event (`route`). It is
//! answered 202 once the inbox has committed that event (`receive`). Its chat is
//! `webhook:<route>/<delivery id or session key>`, so the route's terms are found again after a
//! restart. Results go to another chat, or to the route's `callback`.
//!
//! Of Tenax it may depend only on `tenax-adapter`, `tenax-core` and `tenax-net`.

mod body;
mod callback;
mod config;
mod faults;
mod filter;
mod payload;
mod prompt;
mod receive;
mod recent;
mod refusal;
mod route;
mod setup;
mod signing;
mod template;
mod tree;
mod verify;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use async_trait::async_trait;
use axum::Router;
use tenax_adapter::{
    Adapter, AllowedUsers, ConnectionError, Delivery, Inbox, LengthUnit, Markup, SendError, Sent, TextFormat,
    Verified,
};
use tenax_core::outbound::Piece;
use tenax_core::terms::{Detail, Outlet, Terms, Workspace};
use tokio_util::sync::CancellationToken;

pub use config::{ConfigError, WebhookConfig};
use faults::Faults;
use recent::Recent;
use route::{Destination, Purpose, Route};
pub use setup::GUIDE;

const PLATFORM: &str = "webhook";
/// The setting that holds the routes, up to a route's name.
const ROUTES_SETTING: &str = "platforms.webhook.routes.";

/// The adapter for all routes. [`Webhook::from_config`] makes it.
pub struct Webhook {
    routes: BTreeMap<String, Arc<Route>>,
    /// An empty list: a route's secret admits a delivery, and no person is behind one.
    allowed_users: AllowedUsers,
    recent: Recent,
    faults: Faults,
}

impl Webhook {
    /// Returns a chat's route, or `None` for a session that has outlived its route.
    fn route_of(&self, chat: &str) -> Option<&Route> {
        self.routes.get(chat.split_once('/')?.0).map(Arc::as_ref)
    }
}

impl fmt::Debug for Webhook {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Webhook").field("routes", &self.routes.keys()).finish_non_exhaustive()
    }
}

#[async_trait]
impl Adapter for Webhook {
    fn platform(&self) -> &'static str {
        PLATFORM
    }

    fn format(&self) -> TextFormat {
        TextFormat { markup: Markup::Verbatim, limit: usize::MAX, unit: LengthUnit::Utf16 }
    }

    fn allowed_users(&self) -> &AllowedUsers {
        &self.allowed_users
    }

    /// Waits to be cancelled. There is no connection to keep: the routes are ready as soon as they are
    /// served.
    async fn run(&self, inbox: Arc<dyn Inbox>, cancel: CancellationToken) -> Result<(), ConnectionError> {
        self.faults.all().iter().for_each(|fault| tracing::error!("a route stays off: {fault}"));
        inbox.heard();
        cancel.cancelled().await;
        Ok(())
    }

    async fn verify(&self) -> Result<Verified, ConnectionError> {
        Ok(setup::list_routes(self))
    }

    async fn send(&self, chat: &str, piece: &Piece) -> Result<Sent, SendError> {
        match self.route_of(chat) {
            Some(Route { name, destination: Some(Destination::Callback(callback)), .. }) => {
                callback.send(name, chat, piece).await
            }
            _ => Err(SendError::Permanent(format!(
                "the route of webhook:{chat} no longer has a callback in platforms.webhook.routes"
            ))),
        }
    }

    fn terms(&self, chat: &str) -> Terms {
        let route = self.route_of(chat);
        Terms {
            unattended: true,
            tools: Some(route.map(|route| route.tools.clone()).unwrap_or_default()),
            workspace: Workspace::Private,
            detail: Detail::Results,
            outlet: match route.and_then(|route| route.destination.as_ref()) {
                Some(Destination::Chat(chat)) => Outlet::Relay(chat.clone()),
                Some(Destination::Callback(_)) => Outlet::Here,
                None => Outlet::Nowhere,
            },
        }
    }

    fn configured_terms(&self) -> Vec<(String, Terms)> {
        let terms = |name| (format!("{ROUTES_SETTING}{name}"), self.terms(&format!("{name}/")));
        self.routes.keys().map(terms).collect()
    }

    fn switch_off(&self, setting: &str, fault: &str) -> bool {
        self.faults.add(setting.strip_prefix(ROUTES_SETTING).unwrap_or(setting), fault.to_owned());
        self.routes.keys().any(|name| !self.faults.has(name))
    }

    fn faults(&self) -> Vec<String> {
        self.faults.all()
    }

    fn signal_sources(&self) -> Vec<String> {
        let waking = self.routes.values().filter(|route| matches!(route.purpose, Purpose::Wake(_)));
        waking.map(|route| route.name.clone()).collect()
    }

    fn callbacks(self: Arc<Self>, inbox: Arc<dyn Inbox>) -> Option<Router> {
        Some(receive::router(self, inbox))
    }

    fn deliveries(&self) -> Vec<Delivery> {
        self.recent.newest_first()
    }
}
