//! A Twilio on loopback, for tests.
//!
//! It refuses what Twilio refuses, posts each webhook once, and signs it for [`WEBHOOK_URL`], as if
//! a proxy stood between. Every wait panics after 30 s.

mod media;
mod rest;
mod webhooks;

use std::collections::{HashSet, VecDeque};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use tenax_adapter::NumberOrText;
use tenax_adapter::fake::FakeClock;
use tenax_core::file::Document;
use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;
use url::Url;

use crate::{Sms, SmsConfig};
pub use rest::Fault;
pub use webhooks::Form;

pub const ACCOUNT_SID: &str = "AC00000000000000000000000000000000";
pub const AUTH_TOKEN: &str = "works-on-loopback-only";
pub const NUMBER: &str = "+15550100000";
/// The public address in the fake's config. Nothing dials it.
pub const WEBHOOK_URL: &str = "https://tenax.example/behind/a/proxy/webhooks/sms";

const TIMEOUT: Duration = Duration::from_secs(30);

/// A fake Twilio. It stops listening when dropped.
pub struct FakeTwilio {
    state: watch::Sender<State>,
    api_url: Url,
    _server: AbortOnDropHandle<()>,
}

#[derive(Default)]
struct State {
    clock: FakeClock,
    /// The texts in both directions, oldest first.
    log: Vec<Text>,
    opted_out: HashSet<String>,
    faults: VecDeque<Fault>,
    attempts: Vec<Instant>,
    base_url: Option<String>,
    loses_webhook: bool,
    has_deleted_media: bool,
}

#[derive(Clone, Debug)]
pub struct Text {
    pub sid: String,
    pub from: String,
    pub to: String,
    pub body: String,
    media: Vec<Document>,
    created: Timestamp,
    /// The address for status reports. Only a text that was sent through the API has one.
    status_url: Option<Url>,
}

impl State {
    fn record(&mut self, from: &str, to: &str, body: &str, status_url: Option<Url>) -> Text {
        let (sid, created) = (format!("SM{:032x}", self.log.len()), self.clock.now());
        let text = Text {
            sid,
            from: from.into(),
            to: to.into(),
            body: body.into(),
            media: Vec::new(),
            created,
            status_url,
        };
        self.log.push(text.clone());
        text
    }
}

impl Text {
    /// Returns what Twilio bills for it.
    pub fn segments(&self) -> u64 {
        crate::segments::count(&self.body)
    }
}

impl FakeTwilio {
    pub async fn start() -> Self {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.expect("a free port");
        let api_url =
            format!("http://{}", listener.local_addr().expect("it is bound")).parse().expect("a URL");
        let state = watch::Sender::<State>::default();
        let server = axum::serve(listener, state.borrow().clock.dating(rest::routes(state.clone())));
        let server = tokio::spawn(async { server.await.expect("it serves for ever") });
        Self { state, api_url, _server: AbortOnDropHandle::new(server) }
    }

    /// Returns a config for this fake, with no allowed users.
    pub fn config(&self) -> SmsConfig {
        SmsConfig {
            account_sid: Some(ACCOUNT_SID.into()),
            auth_token: Some(AUTH_TOKEN.into()),
            phone_number: Some(NumberOrText::Text(NUMBER.into())),
            webhook_url: Some(WEBHOOK_URL.into()),
            api_url: Some(self.api_url.clone()),
            ..SmsConfig::default()
        }
    }

    /// Returns an adapter that looks for missed texts every second, and not every minute.
    pub fn adapter(config: SmsConfig) -> Sms {
        let sms = Sms::from_config(config, &|_| None).expect("a valid config").expect("credentials");
        Sms { time_between_sweeps: Duration::from_secs(1), ..sms }
    }

    pub fn clock(&self) -> FakeClock {
        self.state.borrow().clock.clone()
    }

    /// Sets where the proxy passes webhooks on to. Until then they are lost.
    pub fn call_back_at(&self, base_url: &str) {
        self.state.send_modify(|state| state.base_url = Some(base_url.to_owned()));
    }

    pub fn lose_next_webhook(&self) {
        self.state.send_modify(|state| state.loses_webhook = true);
    }

    /// Returns the id of the newest text, in either direction.
    pub fn newest_sid(&self) -> String {
        self.state.borrow().log.last().expect("there is a text").sid.clone()
    }

    /// Spoils the next attempt to send.
    pub fn fail(&self, fault: Fault) {
        self.state.send_modify(|state| state.faults.push_back(fault));
    }

    /// Returns when each attempt to send came, refused ones too.
    pub fn attempts(&self) -> Vec<Instant> {
        self.state.borrow().attempts.clone()
    }

    /// Adds a text that Twilio received `age` ago, and could tell nobody of.
    pub fn received_earlier(&self, from: &str, body: &str, age: Duration) {
        self.state.send_modify(|state| {
            let index = state.log.len();
            state.record(from, NUMBER, body, None);
            state.log[index].created -= age;
        });
    }

    /// Returns the bot's texts to `number`, oldest first, once `holds` is true of them.
    pub async fn until(&self, number: &str, what: &str, holds: impl Fn(&[Text]) -> bool) -> Vec<Text> {
        let texts = |state: &State| -> Vec<Text> {
            state.log.iter().filter(|text| text.to == number && text.status_url.is_some()).cloned().collect()
        };
        let mut changes = self.state.subscribe();
        let came =
            tokio::time::timeout(TIMEOUT, changes.wait_for(|state| holds(&texts(state)))).await.is_ok();
        let texts = texts(&self.state.borrow());
        assert!(came, "gave up waiting for {what}; {number} has {texts:#?}");
        texts
    }
}
