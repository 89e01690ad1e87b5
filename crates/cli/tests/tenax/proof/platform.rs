//! As much of Telegram as a crowd needs. Unlike the adapter's own fake it forgets all that has been
//! confirmed, and so can run for millions of messages.

use std::collections::VecDeque;
use std::io;
use std::time::Duration;

use axum::body::Body;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Json, Router};
use rand::random_range;
use serde_json::{Value, json};
use tokio::sync::watch;

use super::crowd::Weather;
use super::ledger::{Ledger, Tally};

pub type Shared = watch::Sender<World>;

#[derive(Debug, Default)]
pub struct World {
    /// Person 1 comes first.
    pub ledgers: Vec<Ledger>,
    pub tally: Tally,
    pub broken_promises: Vec<String>,
    /// Whoever has had all their answers writes again.
    pub is_talking: bool,
    unconfirmed: VecDeque<Value>,
    last_id: i64,
}

impl World {
    pub fn prompt(&mut self, person: usize) {
        let ledger = &mut self.ledgers[person - 1];
        if !(self.is_talking && ledger.is_settled()) {
            return;
        }
        for text in ledger.next_messages(person) {
            let message = self.message(person, &text);
            self.unconfirmed.push_back(json!({"update_id": self.last_id, "message": message}));
        }
    }

    fn message(&mut self, person: usize, text: &str) -> Value {
        self.last_id += 1;
        json!({
            "message_id": self.last_id,
            "date": jiff::Timestamp::now().as_second(),
            "chat": {"id": person, "type": "private"},
            "from": {"id": person, "is_bot": false, "first_name": "Person"},
            "text": text,
        })
    }

    fn deliver(&mut self, person: usize, text: &str, is_in_doubt: bool) -> Value {
        let ledger = &mut self.ledgers[person - 1];
        if let Err(fault) = ledger.receive(text, &mut self.tally) {
            self.broken_promises.push(format!("{person} got {text:?}, and {fault}: {ledger:?}"));
        }
        ledger.last_is_in_doubt |= is_in_doubt;
        self.prompt(person);
        self.message(person, text)
    }
}

pub fn routes(world: Shared, weather: Weather) -> Router {
    Router::new().route("/{bot}/{method}", post(handle)).with_state((world, weather))
}

async fn handle(
    State((world, weather)): State<(Shared, Weather)>,
    Path((_, method)): Path<(String, String)>,
    Json(parameters): Json<Value>,
) -> Response {
    let mishap = weather.mishap(4);
    match mishap {
        Some(0) => return (StatusCode::BAD_GATEWAY, "Bad Gateway").into_response(),
        Some(1) => {
            let refusal = json!({"ok": false, "error_code": 429, "description": "Too Many Requests", "parameters": {"retry_after": 1}});
            return (StatusCode::TOO_MANY_REQUESTS, Json(refusal)).into_response();
        }
        _ => {}
    }
    let (mut result, person) = (json!(true), || parameters["chat_id"].as_u64().unwrap() as usize);
    match method.to_lowercase().as_str() {
        "getme" => {
            result = json!({"id": 4_000_001, "is_bot": true, "first_name": "Bot", "username": "crowd_bot"})
        }
        "getwebhookinfo" => {
            result = json!({"url": "", "has_custom_certificate": false, "pending_update_count": 0})
        }
        "getupdates" => result = poll(&world, &parameters).await,
        "sendmessage" | "editmessagetext" => {
            let text = parameters["text"].as_str().unwrap();
            world.send_modify(|world| result = world.deliver(person(), text, mishap.is_some()));
        }
        "deletemessage" => world.send_modify(|world| world.ledgers[person() - 1].last_is_in_doubt = true),
        _ => {}
    }
    // These two strike when the call has had its effect.
    match mishap {
        Some(2) => {
            let reset = Err::<String, _>(io::Error::from(io::ErrorKind::ConnectionReset));
            return Body::from_stream(futures::stream::iter([reset])).into_response();
        }
        Some(_) => tokio::time::sleep(Duration::from_millis(random_range(0..3000))).await,
        None => {}
    }
    Json(json!({"ok": true, "result": result})).into_response()
}

async fn poll(world: &Shared, parameters: &Value) -> Value {
    let offset = parameters["offset"].as_i64();
    world.send_modify(|world| world.unconfirmed.retain(|update| update["update_id"].as_i64() >= offset));
    let (hold, mut changes) =
        (Duration::from_secs(parameters["timeout"].as_u64().unwrap_or(0)), world.subscribe());
    drop(tokio::time::timeout(hold, changes.wait_for(|world| !world.unconfirmed.is_empty())).await);
    world.borrow().unconfirmed.iter().take(100).cloned().collect()
}
