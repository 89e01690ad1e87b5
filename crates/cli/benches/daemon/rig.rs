//! A home, its fakes, and the daemon in it.

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::StreamExt;
use parking_lot::Mutex;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use tempfile::TempDir;
use tenax_llm::fake::{Answer, Call, FakeProvider, KEY};
use tenax_testkit::{BotAction, BotApi, Footprint, Weather, soon};
use tokio::process::{Child, Command};
use tokio::sync::{Notify, oneshot};

pub const PEOPLE: usize = 2000;
/// A message with this in it is answered word by word, and without end.
pub const ENDLESS: &str = "endless";

/// The words that each person waits for.
type Expectations = Arc<Mutex<HashMap<usize, (&'static str, oneshot::Sender<Instant>)>>>;

pub struct Rig {
    pub config: Value,
    pub telegram: BotApi,
    home: TempDir,
    provider: FakeProvider,
    expectations: Expectations,
    polled: Arc<Notify>,
}

pub struct Daemon {
    process: Child,
    /// To its first poll.
    pub start: Duration,
}

impl Rig {
    pub async fn new() -> Self {
        Self::with_provider(FakeProvider::start(async |call| answer(&call)).await).await
    }

    pub async fn with_provider(provider: FakeProvider) -> Self {
        let (expectations, polled) = (Expectations::default(), Arc::new(Notify::new()));
        let (expected, polls) = (expectations.clone(), polled.clone());
        let telegram = BotApi::start(Weather::default(), move |action, _| match action {
            BotAction::Polled => polls.notify_waiters(),
            BotAction::Wrote { person, text, .. } => {
                let mut expected = expected.lock();
                if expected.get(&person).is_some_and(|(words, _)| text.contains(words)) {
                    expected.remove(&person).unwrap().1.send(Instant::now()).ok();
                }
            }
            BotAction::Deleted { .. } => {}
        })
        .await;
        let config = json!({
            "model": {"base_url": provider.base_url(), "api_key": KEY, "default": "agent", "context_length": 10_000_000},
            "auxiliary": {"goal_judge": {"model": "judge"}},
            "http": {"listen": "127.0.0.1:0"},
            "log": {"level": "error"},
            "platforms": {"telegram": {"api_url": telegram.url, "token": "1:a", "allowed_users": Vec::from_iter(1..=PEOPLE)}},
        });
        // The system's temporary folder may be in memory, where a sync costs nothing.
        let home = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        Self { config, telegram, home, provider, expectations, polled }
    }

    pub fn database(&self) -> PathBuf {
        self.home.path().join("tenax.db")
    }

    pub fn command(&self, action: &str) -> Command {
        fs::write(self.home.path().join("config.yaml"), self.config.to_string()).unwrap();
        let mut command =
            Command::new(std::env::var("TENAX_BINARY").as_deref().unwrap_or(env!("CARGO_BIN_EXE_tenax")));
        command.arg(action).env_clear().env("TENAX_HOME", self.home.path()).kill_on_drop(true);
        // It is a variable, so that a build which knows no roles can be measured too.
        command.env("TELEGRAM_OWNERS", (1..=PEOPLE).map(|id| id.to_string()).collect::<Vec<_>>().join(","));
        command
    }

    pub async fn start(&self) -> Daemon {
        let (mut command, polled) = (self.command("serve"), self.polled.notified());
        let (began, process) = (Instant::now(), command.spawn().unwrap());
        soon("the first poll", polled).await;
        Daemon { process, start: began.elapsed() }
    }

    /// Returns the time until `person`, having said `text`, is sent `words`.
    pub async fn ask(&self, person: usize, text: &str, words: &'static str) -> Duration {
        soon(words, self.ask_patiently(person, text, words)).await
    }

    /// Does the same, however long it takes.
    pub async fn ask_patiently(&self, person: usize, text: &str, words: &'static str) -> Duration {
        self.time(person, words, || self.telegram.people.say(person, text)).await
    }

    /// Returns the time from `act` until `person` is sent `words`.
    pub async fn time(&self, person: usize, words: &'static str, act: impl FnOnce()) -> Duration {
        let (sender, arrival) = oneshot::channel();
        self.expectations.lock().insert(person, (words, sender));
        let began = Instant::now();
        act();
        let took = arrival.await.unwrap() - began;
        self.provider.forget_calls();
        took
    }

    pub async fn turn(&self, person: usize) -> Duration {
        self.ask(person, "Hello, what is new today?", "Reply").await
    }
}

impl Daemon {
    pub fn footprint(&self) -> Footprint {
        Footprint::of(self.process.id().unwrap())
    }

    pub async fn stop(mut self) {
        kill_process(Pid::from_raw(self.process.id().unwrap().cast_signed()).unwrap(), Signal::TERM).unwrap();
        assert!(self.process.wait().await.unwrap().success());
    }
}

fn answer(call: &Call) -> Answer {
    if call.model() == "judge" {
        return Answer::text(r#"{"done":false,"reason":"More."}"#);
    }
    if !call.last_text().contains(ENDLESS) {
        return Answer::text(&format!("Reply number {}.", call.messages().len()));
    }
    let word = format!("data: {}\n\n", json!({"choices": [{"index": 0, "delta": {"content": "word "}}]}));
    Answer::raw(futures::stream::repeat(word).then(async |word| {
        tokio::time::sleep(Duration::from_millis(20)).await;
        word
    }))
}

/// Long enough for the last turn's writes to be over, and for the processor to doze off.
pub async fn pause() {
    tokio::time::sleep(Duration::from_millis(50)).await;
}
