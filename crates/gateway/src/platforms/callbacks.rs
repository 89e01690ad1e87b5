//! The routes that the platforms' services call. They change with the platforms, while the listeners stay.

use std::collections::BTreeMap;

use axum::Router;
use axum::extract::Request;
use axum::response::Response;
use parking_lot::Mutex;
use tower::ServiceExt;

#[derive(Default)]
pub(crate) struct Callbacks(Mutex<Mounted>);

#[derive(Default)]
struct Mounted {
    by_platform: BTreeMap<&'static str, Router>,
    merged: Router,
}

impl Callbacks {
    /// Replaces the platform's routes. A request that is under way is answered by the old ones.
    pub fn set(&self, platform: &'static str, routes: Option<Router>) {
        let mut mounted = self.0.lock();
        mounted.by_platform.insert(platform, routes.unwrap_or_default());
        mounted.merged = mounted.by_platform.values().cloned().fold(Router::new(), Router::merge);
    }

    /// Drops all routes. They hold the gateway, which could otherwise never be dropped.
    pub fn clear(&self) {
        *self.0.lock() = Mounted::default();
    }

    pub fn is_empty(&self) -> bool {
        !self.0.lock().merged.has_routes()
    }

    pub async fn answer(&self, mut request: Request) -> Response {
        // They hold the outer route's path parameters, to which the inner route's would be added.
        request.extensions_mut().clear();
        let routes = self.0.lock().merged.clone();
        let Ok(response) = routes.oneshot(request).await;
        response
    }
}
