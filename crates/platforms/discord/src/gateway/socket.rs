//! One WebSocket to Discord: its frames, its heartbeat and the ways in which it ends.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use futures::{SinkExt, StreamExt};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use serenity::constants::{Opcode, close_codes};
use tenax_net::websocket::{self, Message};
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep_until, timeout};

use tenax_adapter::json;
use url::Url;

use crate::PLATFORM;
use crate::bot::ALLOW_CONTENT;
use crate::failure::BAD_TOKEN;
use crate::wire::Dispatch;

const HELLO_TIMEOUT: Duration = Duration::from_secs(15);
/// The shortest heartbeat interval that is obeyed. Discord's is about 41 s, and it allows two frames a
/// second.
const SHORTEST_BEAT: Duration = Duration::from_millis(500);
const LONGEST_BEAT: Duration = Duration::from_mins(5);
const INVALID_API_VERSION: u16 = 4012;

pub(super) enum SocketEvent {
    /// An event and its number. The event is `None` if it is of no use here, but its number still counts.
    Dispatch { sequence: u64, event: Option<Box<Dispatch>> },
    /// Discord answered a heartbeat.
    HeartbeatAck,
}

pub(super) enum Disconnect {
    /// Discord asks for a new connection, as it does every few hours.
    Moved,
    /// The session can't be resumed.
    Expired,
    Broken(String),
    /// Connecting again would meet the same refusal.
    Refused(String),
}

#[derive(Deserialize)]
struct Frame {
    op: Opcode,
    d: Option<Box<RawValue>>,
    s: Option<u64>,
    t: Option<String>,
}

#[derive(Deserialize)]
struct Hello {
    heartbeat_interval: u64,
}

pub(super) struct Socket {
    stream: websocket::Socket,
    beat: Duration,
}

impl Socket {
    /// Connects, and waits for Discord's greeting.
    pub async fn open(mut url: Url) -> Result<Self, Disconnect> {
        url.set_query(Some("v=10&encoding=json"));
        let mut stream = websocket::connect(&url).await.map_err(|cause| {
            Disconnect::Broken(format!("could not connect to Discord's gateway ({cause}); check the network"))
        })?;
        let no_greeting = || Disconnect::Broken("Discord's gateway sent no greeting".to_owned());
        let frame = timeout(HELLO_TIMEOUT, receive(&mut stream)).await.map_err(|_| no_greeting())??;
        let hello = frame.d.and_then(|json| serde_json::from_str::<Hello>(json.get()).ok());
        let beat = Duration::from_millis(hello.ok_or_else(no_greeting)?.heartbeat_interval);
        Ok(Self { stream, beat: beat.clamp(SHORTEST_BEAT, LONGEST_BEAT) })
    }

    pub async fn send(&mut self, op: Opcode, data: Value) -> Result<(), Disconnect> {
        self.stream.send(Message::text(json!({ "op": op, "d": data }).to_string())).await.map_err(broken)
    }

    /// Passes on what arrives. A heartbeat tells Discord which events it need not keep, so it carries
    /// the number of the last one that is `stored`, not of the last one received.
    pub async fn pump(mut self, arrivals: mpsc::Sender<SocketEvent>, stored: &AtomicU64) -> Disconnect {
        let mut next_beat = Instant::now() + self.beat.mul_f64(rand::random());
        let mut is_answered = true;
        loop {
            let step = tokio::select! {
                () = sleep_until(next_beat) => {
                    if !std::mem::take(&mut is_answered) {
                        return Disconnect::Broken("Discord's gateway stopped answering heartbeats".to_owned());
                    }
                    next_beat = Instant::now() + self.beat;
                    self.heartbeat(stored).await
                }
                frame = receive(&mut self.stream) => match frame {
                    Ok(frame) => {
                        // An answer may be stuck behind a flood of events, which show life as well.
                        is_answered = true;
                        self.handle(frame, &arrivals, stored).await
                    }
                    Err(end) => Err(end),
                },
            };
            if let Err(end) = step {
                return end;
            }
        }
    }

    async fn handle(
        &mut self,
        frame: Frame,
        arrivals: &mpsc::Sender<SocketEvent>,
        stored: &AtomicU64,
    ) -> Result<(), Disconnect> {
        let data = frame.d.as_deref().unwrap_or(RawValue::NULL);
        let arrival = match frame.op {
            Opcode::Dispatch => SocketEvent::Dispatch {
                sequence: frame.s.unwrap_or_default(),
                event: frame.t.and_then(|name| Dispatch::read(&name, data)).map(Box::new),
            },
            Opcode::HeartbeatAck => SocketEvent::HeartbeatAck,
            Opcode::Heartbeat => return self.heartbeat(stored).await,
            Opcode::InvalidSession if data.get() != "true" => return Err(Disconnect::Expired),
            Opcode::InvalidSession | Opcode::Reconnect => return Err(Disconnect::Moved),
            _ => return Ok(()),
        };
        arrivals.send(arrival).await.map_err(|_| Disconnect::Moved)
    }

    async fn heartbeat(&mut self, stored: &AtomicU64) -> Result<(), Disconnect> {
        let sequence = Some(stored.load(Ordering::Relaxed)).filter(|&sequence| sequence > 0);
        self.send(Opcode::Heartbeat, json!(sequence)).await
    }
}

async fn receive(stream: &mut websocket::Socket) -> Result<Frame, Disconnect> {
    loop {
        match stream.next().await.transpose().map_err(broken)? {
            Some(Message::Text(text)) => match json::parse(text.as_bytes()) {
                Ok(frame) => return Ok(frame),
                Err(cause) => json::log_skipped(PLATFORM, &text, &["s"], &cause),
            },
            Some(Message::Close(Some(close))) => return Err(closed(close.code.into())),
            Some(Message::Close(None)) | None => return Err(broken("it was closed")),
            Some(_) => {}
        }
    }
}

fn broken(cause: impl std::fmt::Display) -> Disconnect {
    Disconnect::Broken(format!("the connection to Discord's gateway broke ({cause})"))
}

fn closed(code: u16) -> Disconnect {
    use close_codes::*;
    Disconnect::Refused(match code {
        NOT_AUTHENTICATED | INVALID_SEQUENCE | SESSION_TIMEOUT => return Disconnect::Expired,
        AUTHENTICATION_FAILED => BAD_TOKEN.to_owned(),
        DISALLOWED_GATEWAY_INTENTS => format!("Discord refuses the Message Content intent; {ALLOW_CONTENT}"),
        SHARDING_REQUIRED => {
            "the bot is in more servers than one connection can serve; give Tenax a bot of its own".to_owned()
        }
        INVALID_SHARD | INVALID_API_VERSION | INVALID_GATEWAY_INTENTS => {
            format!("Discord no longer takes the way in which Tenax connects (code {code}); update Tenax")
        }
        _ => return broken(format_args!("it was closed with code {code}")),
    })
}
