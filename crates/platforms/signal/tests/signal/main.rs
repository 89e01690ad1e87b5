//! The adapter against the fake daemon, alone or behind a real gateway.

#![cfg(test)]

mod config;
mod conformance;
mod files;
mod receiving;
mod sending;
mod verifying;

use std::sync::Arc;

use tenax_adapter::AllowedUsers;
use tenax_signal::fake::{FakeSignal, Person, Shown};
use tenax_signal::{Signal, SignalConfig};
use tenax_testkit::{Setup, Stage};

const OWNER: Person = Person(1);
const STRANGER: Person = Person(2);

fn adapter(config: SignalConfig) -> Signal {
    Signal::from_config(config, &|_| None).unwrap().unwrap()
}

struct Scene {
    fake: FakeSignal,
    stage: Stage,
}

impl Scene {
    async fn admitting(users: &str) -> Self {
        let fake = FakeSignal::start().await;
        let signal = adapter(SignalConfig { allowed_users: AllowedUsers::parse(users), ..fake.config() });
        Self { fake, stage: Stage::start(Setup::with(Arc::new(signal))).await }
    }

    /// Expects exactly this as the next thing that the agent hears, and answers `Heard.`
    async fn hears(&self, prompt: &str) {
        let call = self.stage.agent.next().await;
        assert_eq!(call.prompt(), prompt);
        call.say("Heard.");
    }

    async fn shown(&self, words: &str) -> Shown {
        self.fake.until(words, |log| log.shown.iter().find(|it| it.text.contains(words)).cloned()).await
    }
}
