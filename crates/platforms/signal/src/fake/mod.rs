//! A fake `signal-cli daemon --http --receive-mode=on-connection` on loopback, for tests.
//!
//! Envelopes wait while nobody listens. Once one is written to a stream it is gone.

mod rpc;
mod server;

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use serde_json::{Value, json};
use tenax_adapter::NumberOrText;
use tenax_adapter::fake::encode;
use tenax_core::file::Document;
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;

use crate::{Signal, SignalConfig};

/// The account.
pub const BOT: Person = Person(0);
/// The one group that the account is in.
pub const GROUP_ID: &str = "Zm9v+/+/Zm9vZm9vZm9vZm9vZm9vZm9vZm9vZm9vZm8=";
const TIMEOUT: Duration = Duration::from_secs(40);

/// A person, by their number. Everyone from 0 to 9 is on Signal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Person(pub u8);

impl Person {
    pub fn number(self) -> String {
        format!("+1555010{:04}", self.0)
    }

    pub fn uuid(self) -> String {
        format!("abcdef00-0000-4000-8000-{:012}", self.0)
    }
}

/// A message from the account.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shown {
    /// A person's number or a group's id.
    pub chat: String,
    pub text: String,
    /// Each styled stretch of the text, and its style.
    pub styled: Vec<(String, String)>,
    pub has_mentions: bool,
    pub rings: bool,
    pub files: Vec<Document>,
}

#[derive(Clone, Debug)]
pub enum Fault {
    /// A JSON-RPC error.
    Error { code: i32, message: &'static str },
    /// The send's result for each recipient. Without a `SUCCESS` among them they come in an error.
    Results(Value),
}

#[derive(Default)]
pub struct Log {
    pub shown: Vec<Shown>,
    /// The chat, and whether the sign was turned on.
    pub typing: Vec<(String, bool)>,
    /// When each `send` came.
    pub attempts: Vec<Instant>,
}

#[derive(Default)]
struct State {
    log: Log,
    waiting: VecDeque<String>,
    faults: VecDeque<Fault>,
    /// The attachments, by id. A sticker's is `<pack>/<number>`.
    attachments: HashMap<String, Vec<u8>>,
    ignores_attachments: bool,
    clock: i64,
    /// How many streams have been opened. Only the newest carries anything.
    streams: u32,
    cut: Option<Break>,
    /// The only `Host` that is served, if not the address itself.
    host: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Break {
    Closed,
    Silent,
}

type Shared = Arc<watch::Sender<State>>;

impl State {
    /// Returns the next timestamp. No two messages have the same timestamp.
    fn tick(&mut self) -> i64 {
        self.clock = Timestamp::now().as_millisecond().max(self.clock + 1);
        self.clock
    }
}

fn change<T>(shared: &Shared, edit: impl FnOnce(&mut State) -> T) -> T {
    let mut outcome = None;
    shared.send_modify(|state| outcome = Some(edit(state)));
    outcome.expect("`send_modify` runs its closure")
}

pub struct FakeSignal {
    url: String,
    shared: Shared,
    _server: AbortOnDropHandle<()>,
}

impl FakeSignal {
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.expect("a free port");
        let url = format!("http://{}", listener.local_addr().expect("an address"));
        let shared = Shared::default();
        let routes = server::routes(shared.clone());
        let server = tokio::spawn(async { axum::serve(listener, routes).await.expect("it serves") });
        Self { url, shared, _server: AbortOnDropHandle::new(server) }
    }

    pub fn config(&self) -> SignalConfig {
        let account = Some(NumberOrText::Text(BOT.number()));
        SignalConfig { account, api_url: Some(self.url.clone()), ..SignalConfig::default() }
    }

    /// Delivers an envelope with the fields of `content`, and gives its event.
    pub fn deliver(&self, from: Person, content: Value) -> Value {
        let mut envelope = json!({
            "source": from.number(),
            "sourceNumber": from.number(),
            "sourceUuid": from.uuid(),
            "sourceName": format!("Person {}", from.0),
            "sourceDevice": 1,
            "timestamp": change(&self.shared, State::tick),
        });
        for (name, value) in content.as_object().expect("an object") {
            envelope[name] = value.clone();
        }
        let event = json!({ "envelope": envelope, "account": BOT.number() });
        self.push(encode(&event));
        event
    }

    /// Delivers a text in the person's private chat with the account.
    pub fn say(&self, from: Person, text: &str) -> Value {
        self.deliver(
            from,
            json!({ "dataMessage": { "message": text, "expiresInSeconds": 0, "viewOnce": false } }),
        )
    }

    /// Delivers what the account's owner writes on their phone.
    pub fn say_from_phone(&self, to: Person, text: &str) -> Value {
        let sent = json!({ "destinationNumber": to.number(), "destinationUuid": to.uuid(), "message": text });
        self.deliver(BOT, json!({ "syncMessage": { "sentMessage": sent } }))
    }

    /// Delivers an event with any line as its data.
    pub fn push(&self, data: String) {
        change(&self.shared, |state| state.waiting.push_back(data));
    }

    /// Makes the daemon listen under this name only.
    pub fn expect_host(&self, host: &str) {
        change(&self.shared, |state| state.host = Some(host.to_owned()));
    }

    pub fn keep_attachment(&self, id: &str, content: impl Into<Vec<u8>>) {
        change(&self.shared, |state| {
            if !state.ignores_attachments {
                state.attachments.insert(id.to_owned(), content.into());
            }
        });
    }

    /// Keeps the file, and gives what an envelope says of it.
    pub fn attach(&self, file: Document) -> Value {
        let id = change(&self.shared, State::tick).to_string();
        let (kind, size) = (file.media_type(), file.content.len());
        self.keep_attachment(&id, file.content);
        json!({ "id": id, "contentType": kind, "filename": file.name, "size": size })
    }

    /// Acts as if the daemon had been started with `--ignore-attachments`.
    pub fn ignore_attachments(&self) {
        change(&self.shared, |state| state.ignores_attachments = true);
    }

    pub fn spoil_next_send(&self, fault: Fault) {
        change(&self.shared, |state| state.faults.push_back(fault));
    }

    /// Breaks the event stream. The daemon would lose what it wrote to a silent stream, so that case lasts
    /// until there is a new one.
    pub async fn break_stream(&self, how: Break) {
        self.wait("a stream", |state| (state.streams > 0).then_some(())).await;
        change(&self.shared, |state| state.cut = Some(how));
        if how == Break::Silent {
            self.wait("a new stream", |state| state.cut.is_none().then_some(())).await;
        }
    }

    pub fn log<T>(&self, read: impl FnOnce(&Log) -> T) -> T {
        read(&self.shared.borrow().log)
    }

    /// Waits until `find` finds something in the log. It panics, naming `what`, if that never happens.
    pub async fn until<T>(&self, what: &str, find: impl Fn(&Log) -> Option<T>) -> T {
        self.wait(what, |state| find(&state.log)).await
    }

    async fn wait<T>(&self, what: &str, find: impl Fn(&State) -> Option<T>) -> T {
        let (mut changes, mut found) = (self.shared.subscribe(), None);
        let search = changes.wait_for(|state| {
            found = find(state);
            found.is_some()
        });
        drop(tokio::time::timeout(TIMEOUT, search).await);
        found.unwrap_or_else(|| panic!("gave up waiting for {what}: {:#?}", self.shared.borrow().log.shown))
    }
}

impl Signal {
    /// Makes it notice a silent stream within seconds.
    pub fn with_short_timeouts(self) -> Self {
        Self { longest_silence: Duration::from_secs(3), ..self }
    }
}
