//! A port, taken before anything else starts, so that a clash is the only thing to report.

use std::io::{self, ErrorKind};
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Mutex;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

/// It ends idle connections too, so it is longer than proxies keep theirs.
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

/// Clones take turns to [`serve`](Self::serve), and the port stays taken in between.
#[derive(Clone)]
pub struct Listener {
    socket: Arc<Mutex<TcpListener>>,
    address: SocketAddr,
}

impl Listener {
    /// `setting` is the config key or the flag that gave the address.
    pub async fn bind(address: SocketAddr, setting: &'static str) -> Result<Self, ListenError> {
        let refused = |cause| ListenError { address, setting, cause };
        let socket = TcpListener::bind(address).await.map_err(refused)?;
        Ok(Self { address: socket.local_addr().map_err(refused)?, socket: Arc::new(socket.into()) })
    }

    /// With the port that the system chose, if 0 was asked for.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Serves until `stop` fires and the open requests are answered.
    pub async fn serve(self, routes: Router, stop: CancellationToken) {
        let mut socket = self.socket.lock_owned().await;
        let connections = TaskTracker::new();
        while let Some((stream, _)) =
            stop.run_until_cancelled(axum::serve::Listener::accept(&mut *socket)).await
        {
            connections.spawn(answer(stream, routes.clone(), HEADERS_WITHIN, stop.clone()));
        }
        drop(socket);
        connections.close();
        connections.wait().await;
    }
}

/// Not through `axum::serve`, which lets a client take for ever over its headers.
async fn answer(stream: TcpStream, routes: Router, headers_within: Duration, stop: CancellationToken) {
    // Streamed answers come in small writes, which must not wait for each other.
    stream.set_nodelay(true).ok();
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(headers_within);
    let mut connection = pin!(http.serve_connection(TokioIo::new(stream), TowerToHyperService::new(routes)));
    if stop.run_until_cancelled(connection.as_mut()).await.is_none() {
        connection.as_mut().graceful_shutdown();
        connection.await.ok();
    }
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
        answer(stream, Router::new(), Duration::from_millis(1), CancellationToken::new()).await;
        assert_eq!(client.read(&mut [0]).await.unwrap_or(0), 0);
    }
}
