//! A port, taken before anything else starts, so that a clash is the only thing to report.

mod slots;

use std::future::ready;
use std::io::{self, ErrorKind};
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::http::header::RETRY_AFTER;
use axum::http::{Request, StatusCode};
use futures::TryFutureExt;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Mutex, OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use self::slots::{RequestBody, ResponseBody, Slot, Slots};
use crate::error::ApiError;

/// The cap on a listener's connections, unless it is given another.
const MOST_CONNECTIONS: usize = 512;
/// The most connections beyond the cap that are being told so at once.
const REFUSALS_AT_ONCE: usize = 8;
/// The time that a connection beyond the cap gets to send its request and read the refusal.
const REFUSAL_WITHIN: Duration = Duration::from_millis(250);
/// The time that a client gets for a request's headers. It ends idle connections too, so it is longer
/// than proxies keep theirs.
const HEADERS_WITHIN: Duration = Duration::from_secs(130);

#[derive(Debug, thiserror::Error)]
#[error("can't listen on {address}: {cause}. {} {setting}", cure(cause))]
pub struct ListenError {
    address: SocketAddr,
    setting: &'static str,
    cause: io::Error,
}

fn cure(cause: &io::Error) -> &'static str {
    match cause.kind() {
        ErrorKind::AddrInUse => "Stop the program that has that port, or give another as",
        ErrorKind::PermissionDenied => "Give a port above 1023 as",
        _ => "Give an address of this machine as",
    }
}

/// A bound port. Clones take turns to [`serve`](Self::serve), and the port stays taken in between.
#[derive(Clone)]
pub struct Listener {
    socket: Arc<Mutex<TcpListener>>,
    address: SocketAddr,
    most_connections: usize,
}

impl Listener {
    /// Binds `address`. `setting` is the config key or the flag that gave it.
    pub async fn bind(address: SocketAddr, setting: &'static str) -> Result<Self, ListenError> {
        let refused = |cause| ListenError { address, setting, cause };
        let socket = TcpListener::bind(address).await.map_err(refused)?;
        Ok(Self {
            address: socket.local_addr().map_err(refused)?,
            socket: Arc::new(socket.into()),
            most_connections: MOST_CONNECTIONS,
        })
    }

    /// Sets the cap on open connections. At the cap the longest idle one is closed for a new one, and
    /// if none is idle the new one is answered with a 503.
    pub fn with_most_connections(self, most_connections: usize) -> Self {
        Self { most_connections, ..self }
    }

    /// Returns the address, with the port that the system chose if 0 was asked for.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Serves until `stop` fires and the open requests are answered.
    pub async fn serve(self, routes: Router, stop: CancellationToken) {
        let mut socket = self.socket.lock_owned().await;
        let (connections, slots) = (TaskTracker::new(), Slots::new(self.most_connections));
        let (refusals, refusal) =
            (Arc::new(Semaphore::new(REFUSALS_AT_ONCE)), refusal(self.most_connections));
        let accept = async {
            loop {
                let (stream, _) = axum::serve::Listener::accept(&mut *socket).await;
                if let Some(slot) = slots.take().await {
                    connections.spawn(answer(stream, routes.clone(), slot, HEADERS_WITHIN, stop.clone()));
                } else if let Ok(permit) = refusals.clone().acquire_owned().await {
                    connections.spawn(refuse(stream, refusal.clone(), permit));
                }
            }
        };
        stop.run_until_cancelled(accept).await;
        drop(socket);
        connections.close();
        connections.wait().await;
    }
}

/// Serves one connection. It does not use `axum::serve`, which lets a client take for ever over its headers.
async fn answer(
    stream: TcpStream,
    routes: Router,
    slot: Arc<Slot>,
    headers_within: Duration,
    stop: CancellationToken,
) {
    // Streamed answers come in small writes, which must not wait for each other.
    stream.set_nodelay(true).ok();
    let routes = TowerToHyperService::new(routes);
    let service = service_fn(|request: Request<Incoming>| {
        let slot = slot.clone();
        slot.set_idle(false);
        let response = routes.call(request.map(|body| RequestBody { body, slot: slot.clone() }));
        response.map_ok(|response| {
            // The handler may have given up on a slow body.
            slot.set_idle(false);
            response.map(|body| ResponseBody { body, slot })
        })
    });
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(headers_within);
    let mut connection = pin!(http.serve_connection(TokioIo::new(stream), service));
    tokio::select! {
        _ = connection.as_mut() => {}
        () = slot.evicted() => {}
        () = stop.cancelled() => {
            connection.as_mut().graceful_shutdown();
            connection.await.ok();
        }
    }
}

/// Returns the routes that answer every request with a 503 that says why.
fn refusal(most_connections: usize) -> Router {
    let message = format!(
        "All {most_connections} connections that Tenax takes on this port are busy. Try again shortly. If it \
         happens often, raise the hard limit on open files (`ulimit -Hn`, or LimitNOFILE under systemd)."
    );
    let refused = move || {
        ready(([(RETRY_AFTER, "1")], ApiError::new(StatusCode::SERVICE_UNAVAILABLE, message.clone())))
    };
    Router::new().fallback(refused)
}

/// Answers the first request of a connection for which there is no room, and closes it.
async fn refuse(stream: TcpStream, refusal: Router, _permit: OwnedSemaphorePermit) {
    let service = TowerToHyperService::new(refusal);
    let connection = http1::Builder::new().keep_alive(false).serve_connection(TokioIo::new(stream), service);
    timeout(REFUSAL_WITHIN, connection).await.ok();
}

#[cfg(test)]
mod tests {
    use tokio::io::{AsyncReadExt, AsyncWriteExt};

    use super::*;

    #[tokio::test]
    async fn a_client_that_never_finishes_its_headers_is_cut_off() {
        let listener = Listener::bind(([127, 0, 0, 1], 0).into(), "").await.unwrap();
        let mut client = TcpStream::connect(listener.address()).await.unwrap();
        client.write_all(b"GET / HTTP/1.1\r\n").await.unwrap();
        let (stream, _) = listener.socket.lock().await.accept().await.unwrap();
        let slot = Slots::new(1).take().await.unwrap();
        answer(stream, Router::new(), slot, Duration::from_millis(1), CancellationToken::new()).await;
        assert_eq!(client.read(&mut [0]).await.unwrap_or(0), 0);
    }
}
