//! The fake's WebSocket gateway.

use std::time::{Duration, Instant};

use futures::{SinkExt, StreamExt};
use serde_json::{Value, json};
use serenity::all::GatewayIntents;
use serenity::constants::close_codes::*;
use tenax_adapter::fake::encode;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio_tungstenite::tungstenite::handshake::server::Request;
use tokio_tungstenite::tungstenite::protocol::CloseFrame;
use tokio_tungstenite::tungstenite::{Error, Message};
use tokio_tungstenite::{WebSocketStream, accept_hdr_async};

use super::state::{Session, State};
use super::{BOT_ID, GUILD_ID, Interruption, Shared, TOKEN, change, user};

/// The heartbeat interval. It is short, so that a test need not wait long for a silence to be noticed.
const HEARTBEAT_MILLISECONDS: u64 = 1000;
const IDENTIFY_GAP: Duration = Duration::from_secs(5);

/// One connection.
struct Link {
    number: u64,
    is_at_resume_url: bool,
    session: Option<String>,
    /// How many of the session's events it has sent.
    sent: usize,
}

pub(super) async fn serve(listener: TcpListener, shared: Shared) {
    let mut links = JoinSet::new();
    for number in 0.. {
        let (stream, _) = listener.accept().await.expect("a connection");
        links.spawn(converse(stream, number, shared.clone()));
    }
}

#[allow(clippy::result_large_err, reason = "tungstenite chooses the type of a refused handshake")]
async fn converse(stream: TcpStream, number: u64, shared: Shared) -> Result<(), Error> {
    let mut uri = String::new();
    let mut socket = accept_hdr_async(stream, |request: &Request, response| {
        uri = request.uri().to_string();
        Ok(response)
    })
    .await?;
    if !uri.ends_with("?v=10&encoding=json") {
        return end(socket, Interruption::Close(4012)).await;
    }
    socket.send(text(&json!({ "op": 10, "d": { "heartbeat_interval": HEARTBEAT_MILLISECONDS } }))).await?;

    let mut link = Link { number, is_at_resume_url: uri.starts_with("/resume"), session: None, sent: 0 };
    let mut changes = shared.subscribe();
    loop {
        let due = link.due(&changes.borrow_and_update());
        match due {
            Ok(events) => socket.send_all(&mut futures::stream::iter(events).map(Ok)).await?,
            Err(interruption) => return end(socket, interruption).await,
        }
        let message = tokio::select! {
            _ = changes.changed() => continue,
            message = socket.next() => message,
        };
        let Some(Ok(message)) = message else { break };
        match change(&shared, |state| link.receive(state, message)) {
            Ok(Some(reply)) => socket.send(text(&reply)).await?,
            Ok(None) => {}
            Err(interruption) => return end(socket, interruption).await,
        }
    }
    change(&shared, |state| state.live_link.take_if(|live| *live == number));
    Ok(())
}

async fn end(mut socket: WebSocketStream<TcpStream>, interruption: Interruption) -> Result<(), Error> {
    match interruption {
        Interruption::Drop => return Ok(()),
        Interruption::Silence => {}
        Interruption::Close(code) => {
            socket.close(Some(CloseFrame { code: code.into(), reason: "".into() })).await?;
        }
        Interruption::Frame(frame) => socket.send(text(&frame)).await?,
    }
    while socket.next().await.transpose()?.is_some() {}
    Ok(())
}

impl Link {
    fn due(&mut self, state: &State) -> Result<Vec<Message>, Interruption> {
        if let Some(interruption) = state.interruptions.get(&self.number) {
            return Err(interruption.clone());
        }
        let Some(id) = &self.session else { return Ok(Vec::new()) };
        let events = &state.sessions.get(id).ok_or(Interruption::Close(SESSION_TIMEOUT))?.events;
        Ok(events[std::mem::replace(&mut self.sent, events.len())..].iter().map(text).collect())
    }

    fn receive(&mut self, state: &mut State, message: Message) -> Result<Option<Value>, Interruption> {
        if let Message::Close(Some(close)) = &message
            && matches!(close.code.into(), 1000u16 | 1001)
        {
            self.session.take().and_then(|id| state.sessions.remove(&id));
        }
        let Message::Text(json) = message else { return Ok(None) };
        let frame: Value = serde_json::from_str(&json).map_err(|_| Interruption::Close(DECODE_ERROR))?;
        state.frames.push(frame.clone());
        let data = &frame["d"];
        match frame["op"].as_u64() {
            Some(1) => return Ok(Some(json!({ "op": 11 }))),
            Some(2 | 6) if self.session.is_some() => return Err(Interruption::Close(ALREADY_AUTHENTICATED)),
            Some(2 | 6) if data["token"] != TOKEN => return Err(Interruption::Close(AUTHENTICATION_FAILED)),
            Some(2) => self.identify(state, data)?,
            Some(6) => self.resume(state, data)?,
            _ => return Err(Interruption::Close(UNKNOWN_OPCODE)),
        }
        state.live_link = Some(self.number);
        Ok(None)
    }

    fn identify(&mut self, state: &mut State, data: &Value) -> Result<(), Interruption> {
        let intents = data["intents"].as_u64().and_then(GatewayIntents::from_bits);
        let intents = intents.ok_or(Interruption::Close(INVALID_GATEWAY_INTENTS))?;
        if intents.contains(GatewayIntents::MESSAGE_CONTENT) && !state.settings.message_content {
            return Err(Interruption::Close(DISALLOWED_GATEWAY_INTENTS));
        }
        if state.last_identify.is_some_and(|last| last.elapsed() < IDENTIFY_GAP) {
            return Err(invalid_session());
        }
        let left = state.settings.identifies_left.checked_sub(1);
        state.settings.identifies_left = left.ok_or(Interruption::Close(AUTHENTICATION_FAILED))?;
        state.last_identify = Some(Instant::now());

        let id = format!("{:x}", state.new_id());
        let guild = json!({ "id": GUILD_ID.to_string() });
        let mut session = Session { intents, events: Vec::new() };
        session.push(
            "READY",
            json!({
                "v": 10, "user": user(BOT_ID, true), "guilds": [guild], "session_id": id,
                "resume_gateway_url": state.settings.resume_url,
            }),
        );
        session.push("GUILD_CREATE", guild);
        state.sessions.insert(id.clone(), session);
        self.session = Some(id);
        Ok(())
    }

    fn resume(&mut self, state: &mut State, data: &Value) -> Result<(), Interruption> {
        let id = data["session_id"].as_str().unwrap_or_default();
        let session = state.sessions.get_mut(id).filter(|_| self.is_at_resume_url);
        let session = session.ok_or_else(invalid_session)?;
        let seen =
            data["seq"].as_u64().map(|seen| seen as usize).filter(|&seen| seen <= session.events.len());
        self.sent = seen.ok_or(Interruption::Close(INVALID_SEQUENCE))?;
        session.push("RESUMED", json!({}));
        self.session = Some(id.to_owned());
        Ok(())
    }
}

fn invalid_session() -> Interruption {
    Interruption::Frame(json!({ "op": 9, "d": false }))
}

fn text(frame: &Value) -> Message {
    Message::text(encode(frame))
}
