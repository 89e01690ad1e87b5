//! An adapter that runs against the fake, with an inbox that outlives it as a database would.

use std::sync::Arc;

use tenax_adapter::{Adapter, ConnectionError};
use tenax_core::inbound::{Event, Inbound, Post};
use tenax_discord::fake::FakeDiscord;
use tenax_discord::{Discord, DiscordConfig};
use tenax_testkit::conformance::Recorder;
use tenax_testkit::soon;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

pub const HEARTBEAT: u8 = 1;
pub const IDENTIFY: u8 = 2;
pub const RESUME: u8 = 6;

pub struct Rig {
    pub fake: FakeDiscord,
    pub store: Recorder,
    run: Option<(CancellationToken, JoinHandle<Result<(), ConnectionError>>)>,
}

impl Rig {
    pub async fn idle() -> Self {
        Self { fake: FakeDiscord::start().await, store: Recorder::default(), run: None }
    }

    pub async fn connected() -> Self {
        let mut rig = Self::idle().await;
        rig.connect().await;
        rig
    }

    /// Runs a new adapter, as a start of the daemon would.
    pub fn start(&mut self, config: DiscordConfig) {
        self.store.change(|stored| stored.heard = false);
        let (inbox, cancel) = (Arc::new(self.store.clone()), CancellationToken::new());
        let stop = cancel.clone();
        self.run = Some((cancel, tokio::spawn(async move { adapter(config).run(inbox, stop).await })));
    }

    pub async fn connect(&mut self) {
        self.start(self.fake.config());
        self.store.until("the connection", |stored| stored.heard).await;
    }

    pub async fn stop(&mut self) {
        self.run.as_ref().expect("it runs").0.cancel();
        assert_eq!(self.end().await, Ok(()));
    }

    /// Stops for so long that the session is gone and an Identify need not wait.
    pub async fn stop_for_long(&mut self) {
        self.stop().await;
        self.fake.expire_sessions();
        self.forget_identifies();
    }

    pub fn forget_identifies(&self) {
        self.store.change(|stored| drop(stored.cursors.remove("identify")));
    }

    pub async fn end(&mut self) -> Result<(), ConnectionError> {
        soon("the end of the run", self.run.take().expect("it runs").1).await.expect("no panic")
    }

    /// Returns all events, once there are at least `count`.
    pub async fn events(&self, count: usize) -> Vec<Inbound> {
        self.store.until("the events", |stored| stored.events.len() >= count).await;
        self.store.record().events.clone()
    }

    pub async fn texts(&self, count: usize) -> Vec<String> {
        self.events(count).await.iter().map(|inbound| post(inbound).text.clone()).collect()
    }
}

pub fn adapter(config: DiscordConfig) -> Discord {
    Discord::from_config(config, &|_| None).expect("a valid config").expect("a token")
}

pub fn post(inbound: &Inbound) -> &Post {
    match &inbound.event {
        Event::Message(post) | Event::Edit(post) => post,
        other => panic!("not a message: {other:?}"),
    }
}
