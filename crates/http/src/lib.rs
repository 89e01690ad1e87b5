//! Tenax's HTTP surfaces: the session `api`, the `openai` endpoint, the `dashboard`, health and
//! metrics. They sit on the [`Gateway`] handle and hold no goal logic of their own. Of Tenax's crates
//! it depends only on `tenax-gateway` and `tenax-core`.
//!
//! Only the health routes, signing in, the dashboard's empty shell and assets, and the platforms'
//! callbacks, which verify their own senders, are open. Everything else wants the token, or a browser's
//! sign-in that the token made: being local grants nothing.

pub mod api;
mod auth;
mod bounds;
mod dashboard;
mod error;
mod extract;
mod health;
mod listener;
mod lost;
mod metrics;
mod openai;
mod server;

use axum::extract::DefaultBodyLimit;
use axum::routing::get;
use axum::{Extension, Json, Router, middleware};
use secrecy::SecretString;
use tenax_core::ids::ChatKey;
use tenax_core::terms::Terms;
use tenax_gateway::Gateway;

pub use listener::{ListenError, Listener};
pub use server::{Listeners, serve};

/// The size of the largest request body. It has room for the longest conversation that a model can read.
const MAX_BODY_BYTES: usize = 16 << 20;

pub struct Routes {
    /// Safe to face the internet.
    pub open: Router,
    pub all: Router,
}

impl Routes {
    /// Builds the routes. Call it once, before the gateway starts.
    pub fn new(gateway: &Gateway, token: SecretString) -> Self {
        let access = auth::Access::new(gateway, token);
        let open = Router::new()
            .route("/healthz", get(health::alive))
            .route("/readyz", get(health::ready))
            .route("/readyz/active", get(health::active))
            .with_state(gateway.clone())
            .merge(callbacks(gateway));
        let guarded = Router::from(api::routes())
            .route("/api/openapi.json", get(async || Json(api::routes().into_openapi())))
            .route("/metrics", get(metrics::show))
            .merge(openai::routes())
            .fallback(error::no_such_route)
            .method_not_allowed_fallback(error::no_such_method)
            .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
            .layer(Extension(access.clone()))
            .layer(middleware::from_fn_with_state(access.clone(), auth::require_owner))
            .layer(middleware::from_fn_with_state(access.clone(), lost::answer))
            .with_state(gateway.clone());
        Self { all: open.clone().merge(dashboard::routes(gateway, access)).merge(guarded), open }
    }
}

/// Returns the platforms' callbacks, within the bounds that a public port needs.
pub fn callbacks(gateway: &Gateway) -> Router {
    bounds::for_strangers(gateway.callbacks())
}

/// Returns the terms of the chats that exist only here, and `None` for any other.
pub fn terms(chat: &ChatKey) -> Option<Terms> {
    [api::PLATFORM, openai::PLATFORM].contains(&chat.platform()).then(Terms::default)
}

fn new_chat(platform: &str) -> ChatKey {
    ChatKey::new(platform, format!("{:016x}", rand::random::<u64>()))
}
