//! As much of Telegram as a load needs. Unlike the adapter's own fake it checks nothing and keeps
//! nothing that has been confirmed, so it is quick and can run for millions of messages.

use std::collections::VecDeque;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::{Duration, UNIX_EPOCH};

use axum::body::Body;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde_json::{Value, json};
use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;

use crate::{Mishap, Weather, stage};

const PHOTO_BYTES: usize = 3_000_000;

/// What the bot has done. Each person has the private chat of their own number.
pub enum BotAction<'a> {
    Polled,
    /// It sent or edited a message. It is `unanswered` if the bot may never learn that it arrived.
    Wrote {
        person: usize,
        text: &'a str,
        token: &'a str,
        unanswered: bool,
    },
    Deleted {
        person: usize,
    },
}

/// A minimal Bot API server. It takes any token, and stops listening when it is dropped.
pub struct BotApi {
    pub url: String,
    pub people: People,
    _server: AbortOnDropHandle<()>,
}

#[derive(Clone, Default)]
pub struct People {
    unconfirmed: watch::Sender<VecDeque<Value>>,
    last_id: Arc<AtomicI64>,
}

type Witness = dyn Fn(BotAction<'_>, &People) + Send + Sync;
type Shared = (People, Weather, Arc<Witness>);

impl BotApi {
    pub async fn start(
        weather: Weather,
        witness: impl Fn(BotAction<'_>, &People) + Send + Sync + 'static,
    ) -> Self {
        let people = People::default();
        let shared: Shared = (people.clone(), weather, Arc::new(witness));
        let routes =
            Router::new().route("/{token}/{method}", post(answer)).route("/file/{token}/{id}", get(photo));
        let (url, _server) = stage::serve(routes.with_state(shared)).await;
        Self { url, people, _server }
    }
}

impl People {
    pub fn say(&self, person: usize, text: &str) {
        self.send(|| self.message(person, text));
    }

    /// Sends a photo of 3 MB, which differs from every other.
    pub fn send_photo(&self, person: usize) {
        self.send(|| {
            let mut message = self.message(person, "");
            let id = message["message_id"].to_string();
            message.as_object_mut().unwrap().remove("text");
            message["photo"] =
                json!([{"file_id": id, "file_unique_id": id, "width": 4000, "height": 3000, "file_size": PHOTO_BYTES}]);
            message
        });
    }

    fn send(&self, message: impl FnOnce() -> Value) {
        self.unconfirmed.send_modify(|unconfirmed| {
            let message = message();
            unconfirmed.push_back(json!({"update_id": message["message_id"], "message": message}));
        });
    }

    fn message(&self, person: usize, text: &str) -> Value {
        json!({
            "message_id": self.last_id.fetch_add(1, Ordering::Relaxed) + 1,
            "date": UNIX_EPOCH.elapsed().unwrap().as_secs(),
            "chat": {"id": person, "type": "private"},
            "from": {"id": person, "is_bot": false, "first_name": "Person"},
            "text": text,
        })
    }

    async fn poll(&self, parameters: &Value) -> Value {
        let offset = parameters["offset"].as_i64();
        self.unconfirmed
            .send_modify(|updates| updates.retain(|update| update["update_id"].as_i64() >= offset));
        let hold = Duration::from_secs(parameters["timeout"].as_u64().unwrap_or(0));
        let mut changes = self.unconfirmed.subscribe();
        drop(tokio::time::timeout(hold, changes.wait_for(|updates| !updates.is_empty())).await);
        self.unconfirmed.borrow().iter().take(100).cloned().collect()
    }
}

/// Returns a file that begins as a JPEG does.
async fn photo(Path((_, id)): Path<(String, String)>) -> Vec<u8> {
    let (start, mut content) = ([b"\xff\xd8\xff\xe0", id.as_bytes(), b"."].concat(), vec![7; PHOTO_BYTES]);
    content[..start.len()].copy_from_slice(&start);
    content
}

async fn answer(
    State((people, weather, witness)): State<Shared>,
    Path((token, method)): Path<(String, String)>,
    Json(parameters): Json<Value>,
) -> Response {
    let mishap = weather.next();
    match mishap {
        Some(Mishap::ServerError) => return (StatusCode::BAD_GATEWAY, "Bad Gateway").into_response(),
        Some(Mishap::RateLimit) => {
            let refusal = json!({"ok": false, "error_code": 429, "description": "Too Many Requests", "parameters": {"retry_after": 1}});
            return (StatusCode::TOO_MANY_REQUESTS, Json(refusal)).into_response();
        }
        _ => {}
    }
    let person = parameters["chat_id"].as_u64().unwrap_or(0) as usize;
    let result = match method.to_lowercase().as_str() {
        "getme" => json!({"id": 1, "is_bot": true, "first_name": "Bot", "username": "load_bot"}),
        "getwebhookinfo" => json!({"url": "", "has_custom_certificate": false, "pending_update_count": 0}),
        "getupdates" => {
            witness(BotAction::Polled, &people);
            people.poll(&parameters).await
        }
        "sendmessage" | "editmessagetext" => {
            let text = parameters["text"].as_str().unwrap();
            witness(BotAction::Wrote { person, text, token: &token, unanswered: mishap.is_some() }, &people);
            people.message(person, text)
        }
        "getfile" => {
            let id = &parameters["file_id"];
            json!({"file_id": id, "file_unique_id": id, "file_size": PHOTO_BYTES, "file_path": id})
        }
        "deletemessage" => {
            witness(BotAction::Deleted { person }, &people);
            json!(true)
        }
        _ => json!(true),
    };
    // These two strike when the call has had its effect.
    match mishap {
        Some(Mishap::Break) => {
            let reset = Err::<String, _>(io::Error::from(io::ErrorKind::ConnectionReset));
            return Body::from_stream(futures::stream::iter([reset])).into_response();
        }
        Some(Mishap::Stall(time)) => tokio::time::sleep(time).await,
        _ => {}
    }
    Json(json!({"ok": true, "result": result})).into_response()
}
