//! A fake service with a real gateway connected to it.

use super::{Seen, Service, Who};
use crate::{Setup, Stage};

pub(super) struct Scene<S> {
    pub service: S,
    pub stage: Stage,
}

impl<S: Service> Scene<S> {
    pub async fn open() -> Self {
        Self::open_with(Setup::default()).await
    }

    pub async fn open_with(setup: Setup) -> Self {
        let service = S::start().await;
        let stage = Stage::start(Setup { adapters: vec![service.adapter()], ..setup }).await;
        service.call_back_at(&stage.base_url);
        stage.connected().await;
        Self { service, stage }
    }

    pub async fn say(&self, text: &str) {
        self.service.say(Who::Owner, text).await;
    }

    /// Returns the owner's chat, once `words` are in it.
    pub async fn sees(&self, words: &str) -> Vec<Seen> {
        self.service.until(Who::Owner, words, &|chat| chat.iter().any(|seen| seen.text.contains(words))).await
    }

    /// Has the owner write, asserts that the agent hears that next, and has the agent reply.
    pub async fn exchange(&self, message: &str, reply: &str) {
        self.say(message).await;
        self.stage.agent.next().await.about(message).say(reply);
    }

    /// Waits until all that was on its way to the owner has arrived, by one more exchange. It returns what
    /// came before that.
    pub async fn settle(&self) -> Vec<Seen> {
        self.exchange("anything else?", "That is all.").await;
        let mut chat = self.sees("That is all.").await;
        chat.retain(|seen| !seen.text.contains("That is all."));
        chat
    }
}
