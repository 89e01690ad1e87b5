//! Socket Mode: deliveries come over a WebSocket that Tenax opens.

use std::convert::Infallible;
use std::fmt::Display;
use std::time::Duration;

use futures::{SinkExt, StreamExt};
use secrecy::SecretString;
use serde::Deserialize;
use serde_json::json;
use serde_json::value::RawValue;
use tenax_adapter::{ConnectionError, json};
use tenax_net::websocket::{self, Message, Socket};
use tokio::time::{MissedTickBehavior, interval, sleep, timeout};
use tracing::warn;
use url::Url;

use crate::PLATFORM;
use crate::api::Api;
use crate::delivery::Delivery;
use crate::failure::{Failure, OPEN_SOCKET};
use crate::intake::Intake;

/// The longest silence. A socket that is silent for this long is pinged, and after as long again given up.
pub(crate) const HEARTBEAT: Duration = Duration::from_secs(15);
/// The least time between two sockets. It keeps a server that asks for a new one at once from causing a
/// busy loop.
const LEAST_TIME_BETWEEN_SOCKETS: Duration = Duration::from_secs(1);

#[derive(Deserialize)]
struct Frame {
    #[serde(rename = "type")]
    kind: String,
    envelope_id: Option<String>,
    payload: Option<Box<RawValue>>,
    reason: Option<String>,
    num_connections: Option<u32>,
}

struct Connection {
    socket: Socket,
    heartbeat: Duration,
}

pub(crate) async fn forever(
    intake: &Intake<'_>,
    app_token: &SecretString,
    heartbeat: Duration,
) -> Result<Infallible, ConnectionError> {
    let api = intake.slack.api.with_token(app_token.clone());
    let mut turns = interval(LEAST_TIME_BETWEEN_SOCKETS);
    turns.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        turns.tick().await;
        let mut connection = Connection { socket: dial(&api).await?, heartbeat };
        connection.greeting(intake).await?;
        intake.positions.lock().fall_behind();
        tokio::select! {
            ended = connection.listen(intake) => ended?,
            Err(error) = intake.sweep() => return Err(error.into()),
        }
        // Until it is closed, Slack goes on sending some of the deliveries there.
        connection.send(Message::Close(None)).await.ok();
    }
}

async fn dial(api: &Api) -> Result<Socket, ConnectionError> {
    #[derive(Deserialize)]
    struct SocketAddress {
        url: Url,
    }
    loop {
        match api.read(OPEN_SOCKET, &()).await {
            Err(Failure::RateLimited(wait)) => sleep(wait).await,
            outcome => {
                let SocketAddress { url } = outcome?;
                return websocket::connect(&url).await.map_err(broken);
            }
        }
    }
}

impl Connection {
    /// Waits for Slack's `hello`, from which on it delivers what is written.
    async fn greeting(&mut self, intake: &Intake<'_>) -> Result<(), ConnectionError> {
        let frame = timeout(2 * self.heartbeat, self.next_frame(|| ())).await;
        let frame = frame.map_err(|_| broken("it sent no greeting"))??;
        if frame.kind != "hello" {
            return Err(disconnect_error(&frame).unwrap_or_else(|| broken("it sent no greeting")));
        }
        if let Some(count @ 2..) = frame.num_connections {
            warn!(
                "this Slack app has {count} sockets open, and each gets only some of the messages; unless \
                 Tenax has just reconnected, stop the other program or give Tenax an app of its own"
            );
        }
        intake.inbox.heard();
        Ok(())
    }

    /// Stores and acknowledges deliveries. It returns `Ok` when Slack asks for a new socket, as it does
    /// every few hours.
    async fn listen(&mut self, intake: &Intake<'_>) -> Result<(), ConnectionError> {
        loop {
            let frame = self.next_frame(|| intake.inbox.heard()).await?;
            let payload = frame.payload.as_deref().unwrap_or(RawValue::NULL).get();
            let delivery = match frame.kind.as_str() {
                "disconnect" => return disconnect_error(&frame).map_or(Ok(()), Err),
                "events_api" => Delivery::from_event(payload),
                "slash_commands" => Delivery::from_command(payload),
                "interactive" => Delivery::from_interaction(payload),
                _ => None,
            };
            let acknowledgement = match (intake.take(delivery).await?, frame.envelope_id) {
                (Some(answer), Some(id)) => json!({ "envelope_id": id, "payload": answer }),
                (None, Some(id)) => json!({ "envelope_id": id }),
                (_, None) => continue,
            };
            self.send(Message::text(acknowledgement.to_string())).await?;
        }
    }

    async fn next_frame(&mut self, heard: impl Fn()) -> Result<Frame, ConnectionError> {
        loop {
            let message = self.next_message().await?;
            heard();
            if let Message::Text(text) = message {
                match json::parse(text.as_bytes()) {
                    Ok(frame) => return Ok(frame),
                    Err(error) => json::log_skipped(PLATFORM, &text, &["envelope_id"], &error),
                }
            }
        }
    }

    async fn next_message(&mut self) -> Result<Message, ConnectionError> {
        let next = match timeout(self.heartbeat, self.socket.next()).await {
            Ok(next) => next,
            Err(_) => {
                self.send(Message::Ping(Default::default())).await?;
                timeout(self.heartbeat, self.socket.next()).await.map_err(|_| broken("it fell silent"))?
            }
        };
        match next {
            None | Some(Ok(Message::Close(_))) => Err(broken("Slack closed it")),
            Some(message) => message.map_err(broken),
        }
    }

    async fn send(&mut self, message: Message) -> Result<(), ConnectionError> {
        let sent = timeout(self.heartbeat, self.socket.send(message)).await;
        sent.map_err(|_| broken("it takes nothing"))?.map_err(broken)
    }
}

/// Returns the error for the one kind of `disconnect` that a new socket does not mend.
fn disconnect_error(frame: &Frame) -> Option<ConnectionError> {
    (frame.reason.as_deref() == Some("link_disabled"))
        .then(|| broken("Socket Mode is off; turn it on, on the app's page Socket Mode"))
}

fn broken(cause: impl Display) -> ConnectionError {
    ConnectionError::Transient(format!("the socket to Slack failed: {cause}"))
}
