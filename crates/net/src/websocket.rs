//! Dialling a WebSocket.

use std::io::{self, ErrorKind};
use std::time::Duration;

use tokio::net::TcpStream;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
pub use tokio_tungstenite::tungstenite::{Error, Message};
use tokio_tungstenite::{MaybeTlsStream, WebSocketStream, connect_async_with_config};
use url::Url;

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(15);
/// The size of a socket's read buffer. The default is 128 KiB, which an idle socket would hold for nothing.
const READ_BUFFER_BYTES: usize = 16 << 10;

pub type Socket = WebSocketStream<MaybeTlsStream<TcpStream>>;

/// Opens a WebSocket. A message over 64 MiB ends the connection.
pub async fn connect(url: &Url) -> Result<Socket, Error> {
    crate::choose_cryptography();
    let config = WebSocketConfig::default().read_buffer_size(READ_BUFFER_BYTES);
    let handshake = connect_async_with_config(url.as_str(), Some(config), true);
    let late = |_| io::Error::from(ErrorKind::TimedOut);
    Ok(tokio::time::timeout(HANDSHAKE_TIMEOUT, handshake).await.map_err(late)??.0)
}
