//! A Cloud API on loopback, for tests.
//!
//! It refuses what Meta refuses, at once or by a late status as Meta does, and posts each signed
//! webhook until it gets a 200. Every wait panics after 30 s.

mod display;
mod graph;
mod media;
mod person;
mod webhooks;

use std::collections::{HashMap, VecDeque};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use serde_json::Value;
use tenax_adapter::NumberOrText;
use tenax_core::file::Document;
use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;
use url::Url;

use crate::WhatsAppConfig;
pub use display::displayed;
pub use graph::Fault;
pub use person::Person;
pub use webhooks::{batch, change};

pub const NUMBER_ID: &str = "100000000000001";
pub const ACCESS_TOKEN: &str = "works-on-loopback-only";
pub const APP_SECRET: &str = "signs-on-loopback-only";
pub const VERIFY_TOKEN: &str = "verifies-on-loopback-only";
/// The only approved template. Its language is `en_US`.
pub const TEMPLATE: &str = "reply_waiting";

const TIMEOUT: Duration = Duration::from_secs(30);

/// A fake Cloud API. It stops listening and posting when dropped.
pub struct FakeWhatsApp {
    state: watch::Sender<State>,
    api_url: Url,
    _tasks: [AbortOnDropHandle<()>; 2],
}

#[derive(Default)]
struct State {
    skipped: Duration,
    ids_given: u64,
    /// The chats, by the digits of each person's number.
    chats: HashMap<String, Chat>,
    faults: VecDeque<Fault>,
    attempts: Vec<Instant>,
    /// Attempts after this many are carried out, but wait for their answers.
    attempts_to_answer: Option<usize>,
    base_url: Option<String>,
    unposted: VecDeque<Value>,
    newest_batch: Value,
    media: HashMap<String, media::Media>,
    has_expired_media: bool,
    media_host: Option<String>,
}

#[derive(Default)]
struct Chat {
    last_written: Option<Timestamp>,
    shown: Vec<Shown>,
    /// The person's messages, and whether the typing indicator was hung on each.
    written: Vec<(String, bool)>,
}

/// One of the bot's messages, on a person's phone.
#[derive(Clone, Debug, Default)]
pub struct Shown {
    pub id: String,
    /// The text, without the marks that became styles.
    pub text: String,
    /// The buttons, each with its title and the id that a press sends back.
    pub buttons: Vec<(String, String)>,
    pub template: Option<String>,
    /// The file. Unless it is a document, its name is its kind.
    pub file: Option<Document>,
    callback_data: Value,
}

impl State {
    fn now(&self) -> Timestamp {
        Timestamp::now() + self.skipped
    }

    fn next_id(&mut self) -> String {
        self.ids_given += 1;
        format!("wamid.{}", self.ids_given)
    }
}

impl FakeWhatsApp {
    pub async fn start() -> Self {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.expect("a free port");
        let api_url = format!("http://{}/v25.0", listener.local_addr().expect("it is bound"));
        let state = watch::Sender::default();
        let server = axum::serve(listener, graph::routes(state.clone()));
        let tasks = [
            tokio::spawn(async { server.await.expect("it serves for ever") }),
            tokio::spawn(webhooks::post_forever(state.clone())),
        ];
        Self { state, api_url: api_url.parse().expect("a URL"), _tasks: tasks.map(AbortOnDropHandle::new) }
    }

    /// Returns a config for this fake, with no allowed users and no template.
    pub fn config(&self) -> WhatsAppConfig {
        WhatsAppConfig {
            phone_number_id: Some(NumberOrText::Text(NUMBER_ID.into())),
            access_token: Some(ACCESS_TOKEN.into()),
            app_secret: Some(APP_SECRET.into()),
            verify_token: Some(VERIFY_TOKEN.into()),
            api_url: Some(self.api_url.clone()),
            ..WhatsAppConfig::default()
        }
    }

    /// Sets where webhooks go. Until then they wait.
    pub fn call_back_at(&self, base_url: &str) {
        self.state.send_modify(|state| state.base_url = Some(base_url.to_owned()));
    }

    /// Makes webhooks wait until it is next told where they go.
    pub fn hold_webhooks(&self) {
        self.state.send_modify(|state| state.base_url = None);
    }

    /// Moves Meta's clock ahead.
    pub fn skip(&self, ahead: Duration) {
        self.state.send_modify(|state| state.skipped += ahead);
    }

    /// Spoils the next attempt to send or to upload.
    pub fn fail(&self, fault: Fault) {
        self.state.send_modify(|state| state.faults.push_back(fault));
    }

    /// Returns when each attempt to send came, refused ones too.
    pub fn attempts(&self) -> Vec<Instant> {
        self.state.borrow().attempts.clone()
    }

    /// Answers only the first `count` attempts to send. Later ones take effect, and wait for a higher count.
    pub fn answer_only(&self, count: usize) {
        self.state.send_modify(|state| state.attempts_to_answer = Some(count));
    }

    pub async fn gets_an_attempt(&self) {
        assert!(self.comes_true(|state| !state.attempts.is_empty()).await, "nothing was sent");
    }

    /// Waits for a condition, and returns whether it came true in time.
    async fn comes_true(&self, holds: impl Fn(&State) -> bool) -> bool {
        tokio::time::timeout(TIMEOUT, self.state.subscribe().wait_for(holds)).await.is_ok()
    }
}
