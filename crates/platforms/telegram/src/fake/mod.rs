//! A Bot API server on loopback, for tests.
//!
//! It refuses what Telegram refuses and forgets an update once a poll or a webhook confirms it.
//! A test speaks as a [`Person`] and waits for what their chat shows. Every wait panics
//! after 30 s.
//!
//! ```
//! # use tenax_telegram::fake::FakeTelegram;
//! # #[tokio::main] async fn main() {
//! let telegram = FakeTelegram::start().await;
//! telegram.person(42).in_topic(-100, 7).say("@fake_bot hello");
//! assert_eq!(telegram.unconfirmed().len(), 1);
//! # }
//! ```

mod files;
mod html;
mod person;
mod server;
mod state;
mod webhook;

use std::net::Ipv4Addr;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;
use url::Url;

use crate::{Telegram, TelegramConfig};
pub use html::parse as parse_html;
pub use person::{Person, Said};
use state::State;
pub use state::{Break, Fault, Shown};

/// The only token that the server takes.
pub const TOKEN: &str = "4000001:AAFakeTokenThatWorksOnLoopbackOnly0";
pub const BOT_ID: i64 = 4_000_001;
pub const BOT_NAME: &str = "fake_bot";

const TIMEOUT: Duration = Duration::from_secs(30);

/// The fake's state. Every change wakes whoever waits, be it a test or a long poll.
type Shared = watch::Sender<State>;

/// A fake Bot API server. It stops listening when dropped. Methods are named as in the Bot API, in any
/// letter case.
pub struct FakeTelegram {
    state: Shared,
    url: Url,
    _tasks: [AbortOnDropHandle<()>; 2],
}

impl FakeTelegram {
    pub async fn start() -> Self {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.expect("a free port");
        let address = listener.local_addr().expect("a bound port");
        let state = Shared::default();
        let routes = server::routes(state.clone());
        let server = tokio::spawn(async { axum::serve(listener, routes).await.expect("it serves for ever") });
        let url = format!("http://{address}").parse().expect("a URL");
        let courier = tokio::spawn(webhook::deliver_forever(state.clone()));
        Self { state, url, _tasks: [server, courier].map(AbortOnDropHandle::new) }
    }

    /// Returns the fake's address. It answers under any path prefix too.
    pub fn api_url(&self) -> &Url {
        &self.url
    }

    /// Returns a config for this fake, with no allowed users.
    pub fn config(&self) -> TelegramConfig {
        TelegramConfig { token: Some(TOKEN.into()), api_url: Some(self.url.clone()), ..Default::default() }
    }

    /// Returns a config for webhook mode. Nothing is delivered before [`Self::route_webhooks_to`].
    pub fn webhook_config(&self) -> TelegramConfig {
        TelegramConfig { webhook_url: "https://bot.invalid".parse().ok(), ..self.config() }
    }

    /// Stands in for DNS and a reverse proxy: a webhook's path is called at `base_url`, whatever its host.
    pub fn route_webhooks_to(&self, base_url: &str) {
        change(&self.state, |state| state.webhook_host = Some(base_url.parse().expect("a URL")));
    }

    /// Breaks the next long poll to end, or the next delivery to a webhook.
    pub fn break_connection(&self, how: Break) {
        change(&self.state, |state| state.next_break = Some(how));
    }

    /// Returns someone in their private chat with the bot, which has the same id as they do.
    pub fn person(&self, id: i64) -> Person {
        Person::new(self.state.clone(), id)
    }

    /// Queues an update, and returns it with an `update_id` if it had none. To deliver one twice,
    /// push [`Said::update`].
    pub fn push(&self, update: Value) -> Value {
        change(&self.state, |state| state.push(update))
    }

    /// Turns a group into a supergroup, and announces that in both.
    pub fn migrate(&self, from: i64, to: i64) {
        change(&self.state, |state| {
            state.migrations.insert(from, to);
            for (chat, field, other) in [(from, "migrate_to_chat_id", to), (to, "migrate_from_chat_id", from)]
            {
                let mut message = state.new_message(chat, None, state::user(1));
                message[field] = json!(other);
                state.push(json!({ "message": message }));
            }
        });
    }

    /// Sets another program's webhook, or removes any. While one is set, polls get a 409.
    pub fn set_webhook(&self, set: bool) {
        change(&self.state, |state| state.webhook = set.then(webhook::Hook::of_another_program));
    }

    /// Spoils one call of `method`: the next that no earlier fault is waiting for.
    pub fn fail(&self, method: &str, fault: Fault) {
        change(&self.state, |state| state.faults.entry(method.to_lowercase()).or_default().push_back(fault));
    }

    pub fn unconfirmed(&self) -> Vec<Value> {
        self.state.borrow().updates.clone()
    }

    pub async fn all_confirmed(&self) {
        let found = wait(&self.state, |state| state.updates.is_empty().then_some(())).await;
        found.unwrap_or_else(|| panic!("never confirmed: {:?}", self.unconfirmed()));
    }

    /// Returns the parameters of every call of `method` so far, refused ones too.
    pub fn calls(&self, method: &str) -> Vec<Value> {
        self.state.borrow().calls_of(method).iter().map(|(_, parameters)| parameters.clone()).collect()
    }

    /// Returns when each of [`Self::calls`] came.
    pub fn call_times(&self, method: &str) -> Vec<Instant> {
        self.state.borrow().calls_of(method).iter().map(|&(time, _)| time).collect()
    }

    /// Returns the parameters of the `nth` call of `method`, counted from 1, once it has come.
    pub async fn called(&self, method: &str, nth: usize) -> Value {
        let found = wait(&self.state, |state| Some(state.calls_of(method).get(nth - 1)?.1.clone())).await;
        found.unwrap_or_else(|| panic!("{method} was not called {nth} times"))
    }
}

impl Telegram {
    /// Makes it notice a dead connection or a failing webhook within seconds.
    pub fn with_short_timeouts(self) -> Self {
        Self { heartbeat: Duration::from_secs(2), ..self }
    }
}

fn change<T>(shared: &Shared, edit: impl FnOnce(&mut State) -> T) -> T {
    let mut outcome = None;
    shared.send_modify(|state| outcome = Some(edit(state)));
    outcome.expect("`send_modify` runs its closure")
}

async fn wait<T>(shared: &Shared, mut find: impl FnMut(&State) -> Option<T>) -> Option<T> {
    let mut found = None;
    let mut changes = shared.subscribe();
    let search = changes.wait_for(|state| {
        found = find(state);
        found.is_some()
    });
    drop(tokio::time::timeout(TIMEOUT, search).await);
    found
}
