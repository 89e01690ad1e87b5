//! A home whose bot is kept busy. Every fourth person sets goals, and the rest just talk.

use std::collections::HashSet;
use std::fs::{self, File};
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use rand::random_range;
use serde_json::json;
use tenax_telegram::fake::TOKEN;
use tenax_testkit::PATIENCE;
use tokio::net::TcpListener;
use tokio::process::Command;
use tokio_util::task::AbortOnDropHandle;

use super::ledger::{Ledger, Tally};
use super::model;
use super::platform::{self, Shared, World};
use crate::site::Site;

/// How the model and the platform behave.
#[derive(Clone)]
pub struct Weather {
    /// Of each hundred calls, so many fail, stall or are told to slow down.
    mishaps_in_100: u32,
    pub turns_per_command: u64,
    mishaps: Arc<AtomicU64>,
}

impl Weather {
    pub fn calm() -> Self {
        Self { mishaps_in_100: 0, turns_per_command: 25, mishaps: Arc::default() }
    }

    pub fn stormy() -> Self {
        Self { mishaps_in_100: 4, turns_per_command: 3, ..Self::calm() }
    }

    /// Which of `kinds` strikes this call, if any.
    pub fn mishap(&self, kinds: u32) -> Option<u32> {
        (random_range(0..100) < self.mishaps_in_100).then(|| {
            self.mishaps.fetch_add(1, Ordering::Relaxed);
            random_range(0..kinds)
        })
    }
}

pub struct Crowd {
    pub site: Site,
    world: Shared,
    weather: Weather,
    _platform: AbortOnDropHandle<()>,
}

impl Crowd {
    pub async fn gather(people: usize, weather: Weather, database: Option<String>) -> Self {
        let ledgers = (0..people).map(|index| Ledger::new(index % 4 == 3)).collect();
        let world = Shared::default();
        world.send_modify(|world| world.ledgers = ledgers);
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.unwrap();
        let (api_url, routes) = (
            format!("http://{}", listener.local_addr().unwrap()),
            platform::routes(world.clone(), weather.clone()),
        );
        let _platform =
            AbortOnDropHandle::new(tokio::spawn(async { axum::serve(listener, routes).await.unwrap() }));

        let models_weather = weather.clone();
        let mut site = Site::new(move |call| model::answer(call, models_weather.clone())).await;
        let everybody: Vec<_> = (1..=people).collect();
        site.config["platforms"]["telegram"] =
            json!({"token": TOKEN, "api_url": api_url, "allowed_users": everybody});
        site.config["database"]["url"] = database.into();
        // Small enough that some sessions are compacted.
        site.config["model"]["context_length"] = 2500.into();
        Self { site, world, weather, _platform }
    }

    /// `tenax serve`, with a log that nobody has to read.
    pub fn daemon(&self) -> Command {
        let log = File::options().create(true).append(true).open(self.site.folder().join("log")).unwrap();
        let mut command = self.site.command(&["serve"]);
        command.stderr(log);
        command
    }

    pub fn talk(&self) {
        self.world.send_modify(|world| {
            world.is_talking = true;
            (1..=world.ledgers.len()).for_each(|person| world.prompt(person));
        });
    }

    /// Call it when the daemon has lost what it knew, before another can have started.
    pub fn allow_for_sends_in_flight(&self) {
        self.world.send_modify(|world| world.ledgers.iter_mut().for_each(|it| it.last_is_in_doubt = true));
    }

    pub fn tally(&self) -> Tally {
        self.world.borrow().tally
    }

    pub async fn gets_replies(&self, more: u64) {
        let wanted = self.tally().replies + more;
        self.until("more replies", |world| world.tally.replies >= wanted).await;
    }

    /// Nobody writes any more, and so all that is unfinished has to finish by itself.
    pub async fn falls_silent(&self) {
        self.world.send_modify(|world| world.is_talking = false);
        self.until("every answer", |world| world.ledgers.iter().all(Ledger::is_settled)).await;
    }

    /// Checks what is left to check, and sums the run up.
    pub async fn disperse(&self) -> String {
        self.falls_silent().await;
        let calls = fs::read_to_string(self.site.home().join("workspace").join(model::CALLS_FILE))
            .unwrap_or_default();
        let mut marks = HashSet::new();
        assert_eq!(calls.lines().find(|mark| !marks.insert(*mark)), None, "a tool call was run twice");
        format!(
            "{:?}, {} commands, {} mishaps",
            self.tally(),
            marks.len(),
            self.weather.mishaps.load(Ordering::Relaxed)
        )
    }

    /// It gives up only when no reply at all has come for a long time.
    async fn until(&self, what: &str, is_met: impl Fn(&World) -> bool) {
        let mut changes = self.world.subscribe();
        loop {
            self.site.provider.forget_calls();
            let replies = self.tally().replies;
            let news = changes.wait_for(|it| {
                is_met(it) || !it.broken_promises.is_empty() || it.tally.replies > replies + 100
            });
            let is_late = tokio::time::timeout(PATIENCE, news).await.is_err();
            let world = self.world.borrow();
            if !world.broken_promises.is_empty() || (is_late && world.tally.replies == replies) {
                let log = fs::read_to_string(self.site.folder().join("log")).unwrap_or_default();
                panic!(
                    "while waiting for {what}: {:#?}\n{:?}\n{}",
                    world.broken_promises,
                    world.ledgers,
                    tenax_core::text::tail(&log, 4000)
                );
            }
            if is_met(&world) {
                return;
            }
        }
    }
}
