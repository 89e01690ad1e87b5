//! A home whose bot is kept busy. Every fourth person sets goals, and the rest just talk.

use std::collections::HashSet;
use std::fs::{self, File};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use serde_json::json;
use tenax_testkit::{BotAction, BotApi, PATIENCE, People, Weather};
use tokio::process::Command;
use tokio::sync::watch;

use super::ledger::{Ledger, Tally};
use super::model;
use crate::site::{Daemon, Site};

pub struct Crowd {
    pub site: Site,
    world: watch::Sender<World>,
    telegram: BotApi,
    weather: Weather,
}

#[derive(Default)]
struct World {
    /// Person 1 comes first.
    ledgers: Vec<Ledger>,
    tally: Tally,
    broken_promises: Vec<String>,
    /// Whoever has had all their answers writes again.
    is_talking: bool,
    /// The provider refuses every call until this time.
    down_until: Option<Instant>,
}

impl World {
    fn witness(&mut self, action: BotAction<'_>, people: &People) {
        match action {
            BotAction::Polled => {}
            BotAction::Deleted { person } => self.ledgers[person - 1].last_is_in_doubt = true,
            BotAction::Wrote { person, text, token, unanswered } => {
                let ledger = &mut self.ledgers[person - 1];
                if let Err(fault) =
                    ledger.receive(text, token.trim_start_matches("bot1:").parse().unwrap(), &mut self.tally)
                {
                    self.broken_promises.push(format!("{person} got {text:?}, and {fault}: {ledger:?}"));
                }
                ledger.last_is_in_doubt |= unanswered;
                self.prompt(person, people);
            }
        }
    }

    fn prompt(&mut self, person: usize, people: &People) {
        let ledger = &mut self.ledgers[person - 1];
        if self.is_talking && ledger.is_settled() {
            ledger.next_messages(person).iter().for_each(|text| people.say(person, text));
        }
    }
}

impl Crowd {
    pub async fn calm(people: usize, database: Option<String>) -> Self {
        Self::gather(people, database, Weather::default(), 25).await
    }

    pub async fn stormy(database: Option<String>) -> Self {
        Self::gather(16, database, Weather::with_mishaps_in_100(4), 3).await
    }

    async fn gather(
        people: usize,
        database: Option<String>,
        weather: Weather,
        turns_per_command: u64,
    ) -> Self {
        let ledgers = (0..people).map(|index| Ledger::new(index % 4 == 3)).collect();
        let world = watch::Sender::new(World { ledgers, ..World::default() });
        let (witness, models_world, models_weather) = (world.clone(), world.clone(), weather.clone());
        let telegram = BotApi::start(weather.clone(), move |action, people| {
            witness.send_modify(|it| it.witness(action, people))
        })
        .await;
        let mut site = Site::new(move |call| {
            let is_down = models_world.borrow().down_until.is_some_and(|until| Instant::now() < until);
            model::answer(call, is_down, models_weather.clone(), turns_per_command)
        })
        .await;
        site.config["platforms"]["telegram"] =
            json!({"api_url": telegram.url, "owners": Vec::from_iter(1..=people)});
        site.config["database"]["url"] = database.into();
        // Small enough that some sessions are compacted.
        site.config["model"]["context_length"] = 2500.into();
        Self { site, world, telegram, weather }
    }

    /// `tenax serve`, with a log that nobody has to read.
    pub fn daemon(&self) -> Command {
        self.renew_token();
        let log = File::options().create(true).append(true).open(self.site.folder().join("log")).unwrap();
        let mut command = self.site.command(&["serve"]);
        command.stderr(log);
        command
    }

    /// As [`Site::start`].
    pub async fn start(&self, words: &str) -> Daemon {
        self.renew_token();
        self.site.start(words).await
    }

    /// The token tells the ledgers which start of the daemon has sent a message.
    fn renew_token(&self) {
        static STARTS: AtomicU64 = AtomicU64::new(1);
        fs::write(
            self.site.home().join(".env"),
            format!("TELEGRAM_BOT_TOKEN=1:{}", STARTS.fetch_add(1, Ordering::Relaxed)),
        )
        .unwrap();
    }

    pub fn talk(&self) {
        self.world.send_modify(|world| {
            world.is_talking = true;
            (1..=world.ledgers.len()).for_each(|person| world.prompt(person, &self.telegram.people));
        });
    }

    /// Takes the provider down until a turn waits for it, calls `meanwhile`, and leaves it down for `rest` more.
    pub async fn loses_its_provider(&self, meanwhile: impl FnOnce(), rest: Duration) {
        // No turn may still be waiting from the last time, or the two outages would add up.
        self.falls_silent().await;
        let down_for = |time| self.world.send_modify(|world| world.down_until = Some(Instant::now() + time));
        let waits = self.tally().waits;
        down_for(PATIENCE);
        self.talk();
        self.until("a turn to wait", |world| world.tally.waits > waits).await;
        meanwhile();
        down_for(rest);
    }

    /// For when a daemon that goes on has lost its database.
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
        let calls = model::marks_of_commands(&self.site.home().join("workspace"));
        let mut marks = HashSet::new();
        assert_eq!(calls.lines().find(|mark| !marks.insert(*mark)), None, "a tool call was run twice");
        format!("{:?}, {} commands, {} mishaps", self.tally(), marks.len(), self.weather.mishaps_so_far())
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
