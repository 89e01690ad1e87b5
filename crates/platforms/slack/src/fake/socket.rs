//! The fake's side of Socket Mode. The newest socket gets the deliveries.

use futures::{SinkExt, StreamExt};
use serde_json::{Value, json};
use tenax_adapter::fake::encode;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio_tungstenite::tungstenite::{Error, Message};

use super::state::{Kind, State};
use super::{Shared, change, once};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cut {
    /// The socket is closed without a word.
    Closed,
    /// The connection stays open and carries nothing.
    Silent,
    /// A `disconnect` frame with this reason.
    Asked(&'static str),
}

enum Step {
    Deliver(usize),
    End(Cut),
}

pub(super) async fn serve(listener: TcpListener, shared: Shared) {
    let mut sockets = JoinSet::new();
    while let Ok((stream, _)) = listener.accept().await {
        sockets.spawn(converse(stream, sockets.len(), shared.clone()));
    }
}

async fn converse(stream: TcpStream, number: usize, shared: Shared) -> Result<(), Error> {
    let mut socket = tokio_tungstenite::accept_async(stream).await?;
    change(&shared, |state| (state.socket, state.gives_up) = (Some(number), false));
    socket.send(frame(json!({ "type": "hello", "num_connections": 1 }))).await?;
    let mut unsent = 0;
    loop {
        let step = tokio::select! {
            step = once(&shared, |state| next_step(state, number, unsent)) => step,
            message = socket.next() => {
                if let Message::Text(text) = message.ok_or(Error::ConnectionClosed)?? {
                    change(&shared, |state| acknowledge(state, &text));
                }
                continue;
            }
        };
        match step {
            Step::Deliver(index) => {
                unsent = index + 1;
                socket.send(frame(change(&shared, |state| envelope(state, index)))).await?;
            }
            Step::End(Cut::Closed) => return Ok(()),
            Step::End(Cut::Silent) => break,
            Step::End(Cut::Asked(reason)) => {
                socket.send(frame(json!({ "type": "disconnect", "reason": reason }))).await?;
                break;
            }
        }
    }
    std::future::pending().await
}

fn next_step(state: &State, socket: usize, unsent: usize) -> Option<Step> {
    if let Some(&cut) = state.cuts.get(&socket) {
        return Some(Step::End(cut));
    }
    let due = (unsent..state.deliveries.len()).find(|&index| state.deliveries[index].is_due());
    due.filter(|_| state.socket == Some(socket)).map(Step::Deliver)
}

fn envelope(state: &mut State, index: usize) -> Value {
    let delivery = &mut state.deliveries[index];
    delivery.attempts += 1;
    json!({
        "envelope_id": index.to_string(),
        "type": match delivery.kind {
            Kind::Event => "events_api",
            Kind::Command => "slash_commands",
            Kind::Press => "interactive",
        },
        "accepts_response_payload": delivery.kind == Kind::Command,
        "retry_attempt": delivery.attempts - 1,
        "payload": delivery.payload,
    })
}

fn acknowledge(state: &mut State, text: &str) -> Option<()> {
    let acknowledgement: Value = serde_json::from_str(text).ok()?;
    let index: usize = acknowledgement["envelope_id"].as_str()?.parse().ok()?;
    state.deliveries.get_mut(index)?.answer = Some(acknowledgement["payload"].clone());
    Some(())
}

fn frame(json: Value) -> Message {
    Message::text(encode(&json))
}
