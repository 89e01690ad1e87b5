//! The adapter against the fake BlueBubbles server, alone or behind a real gateway.

#![cfg(test)]

mod clocks;
mod config;
mod conformance;
mod files;
mod hints;
mod receiving;
mod sending;
mod verifying;

use std::sync::Arc;
use std::time::Duration;

use tenax_adapter::AllowedUsers;
use tenax_imessage::fake::FakeBlueBubbles;
use tenax_imessage::{IMessage, IMessageConfig};
use tenax_testkit::{Setup, Stage};

const OWNER: &str = "+15550100001";
const STRANGER: &str = "stranger@example.com";

/// Returns an adapter that admits the owner, besides those whom `config` lists.
fn adapter(mut config: IMessageConfig) -> IMessage {
    config.allowed_users.extend(AllowedUsers::parse(OWNER));
    IMessage::from_config(config, &|_| None).unwrap().unwrap().with_short_timeouts()
}

struct Scene {
    fake: FakeBlueBubbles,
    stage: Stage,
}

impl Scene {
    async fn open() -> Self {
        let fake = FakeBlueBubbles::start().await;
        Self::open_with(adapter(fake.config()), fake).await
    }

    async fn open_with(adapter: IMessage, fake: FakeBlueBubbles) -> Self {
        let stage = Stage::start(Setup::with(Arc::new(adapter))).await;
        Self { fake, stage }.connected().await
    }

    async fn restart(self, adapter: IMessage, meanwhile: impl FnOnce(&FakeBlueBubbles)) -> Self {
        self.stage.gateway.stop(Duration::from_secs(5)).await;
        meanwhile(&self.fake);
        let stage = self.stage.restart(Setup::with(Arc::new(adapter))).await;
        Self { fake: self.fake, stage }.connected().await
    }

    async fn connected(self) -> Self {
        self.fake.route_webhooks_to(&self.stage.base_url);
        self.stage.connected().await;
        self
    }

    /// Expects exactly this as the next thing that the agent hears, and answers `Heard.`
    async fn hears(&self, prompt: &str) {
        let call = self.stage.agent.next().await;
        assert_eq!(call.prompt(), prompt);
        call.say("Heard.");
    }

    /// Returns what the bot has sent to the chat, once `words` are in it.
    async fn shown(&self, chat: &str, words: &str) -> Vec<String> {
        let has_words = |texts: &Vec<String>| texts.iter().any(|text| text.contains(words));
        self.fake.until(words, |log| Some(log.shown(chat)).filter(has_words)).await
    }
}
