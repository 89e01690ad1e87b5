//! Anyone can begin an upload to an open route, and it takes memory until it ends.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::middleware::{Next, from_fn_with_state};
use axum::response::Response;
use tokio::sync::Semaphore;

const AT_ONCE: usize = 256;
const DEADLINE: Duration = Duration::from_secs(60);

/// Bounds the requests to routes that anyone may call. Each use has its own limit, so a flood of sign-ins keeps no
/// callback out.
pub(crate) fn for_strangers(routes: Router) -> Router {
    routes.layer(from_fn_with_state(Arc::new(Semaphore::new(AT_ONCE)), within_bounds))
}

async fn within_bounds(
    State(places): State<Arc<Semaphore>>,
    request: Request,
    next: Next,
) -> Result<Response, StatusCode> {
    let _place = places.try_acquire().or(Err(StatusCode::SERVICE_UNAVAILABLE))?;
    tokio::time::timeout(DEADLINE, next.run(request)).await.or(Err(StatusCode::REQUEST_TIMEOUT))
}
