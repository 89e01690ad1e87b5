//! The terminal's connection to a gateway in its own process.

use async_trait::async_trait;
use tenax_core::goal::{Goal, State};
use tenax_core::ids::ChatKey;
use tenax_core::outbound::Update;
use tenax_gateway::{Act, ActError, Addressee, Feed, Gateway, StoreError};
use tenax_terminal::{Connection, ConnectionError, Standing};
use tokio::sync::Mutex;

pub struct InProcess {
    gateway: Gateway,
    chat: ChatKey,
    feed: Mutex<Feed>,
}

impl InProcess {
    /// Follows the chat and then starts the gateway, in that order so that resumed work is seen.
    pub async fn open(gateway: &Gateway, chat: ChatKey) -> Result<Self, StoreError> {
        gateway.begin_afresh(&chat).await?;
        let feed = Mutex::new(gateway.follow(&chat).await?);
        gateway.start().await?;
        Ok(Self { gateway: gateway.clone(), chat, feed })
    }
}

#[async_trait]
impl Connection for InProcess {
    async fn send(&self, text: String) -> Result<bool, ConnectionError> {
        match self.gateway.act(Addressee::Chat(self.chat.clone()), Act::Say(text), None).await {
            Ok(_) => Ok(true),
            Err(ActError::Refused(_)) => Ok(false),
            Err(error) => Err(error.into()),
        }
    }

    async fn next(&self) -> Option<Update> {
        self.feed.lock().await.next().await.inspect_err(|error| eprintln!("{error}")).ok()?
    }

    async fn goal(&self) -> Result<Standing, ConnectionError> {
        let goal = self.gateway.session(&self.chat).await?.and_then(|session| session.goal);
        Ok(match goal.as_ref().map(Goal::state) {
            Some(State::Active | State::Waiting(_)) => Standing::UnderWay,
            Some(State::Achieved) => Standing::Achieved,
            Some(State::Paused(_) | State::Blocked) | None => Standing::Stopped,
        })
    }
}
