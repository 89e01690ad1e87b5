//! Slack gives a bot no typing indicator, so a reaction shows that the agent is at work.

use std::collections::{HashMap, VecDeque};
use std::time::Duration;

use async_trait::async_trait;
use parking_lot::Mutex;
use slack_morphism::api::{SlackApiReactionsAddRequest, SlackApiReactionsRemoveRequest};
use tenax_adapter::{SendError, Typing};

use crate::Slack;
use crate::address::{Address, Ts};
use crate::failure::Failure;
use crate::send::done;

const REACTION: &str = "eyes";
const MAX_CHATS: usize = 256;

#[derive(Default)]
pub(crate) struct Reactions {
    /// The message that is to carry the reaction, in the chats that were active lately.
    wanted: Mutex<VecDeque<(Address, Ts)>>,
    shown: Mutex<HashMap<Address, Ts>>,
}

impl Reactions {
    /// Notes the message that is to carry the reaction. A slash command leaves no message, so there the
    /// bot's next one carries the reaction.
    pub fn note_heard(&self, chat: Address, message: Option<&Ts>) {
        let mut wanted = self.wanted.lock();
        wanted.retain(|(other, _)| *other != chat);
        if let Some(ts) = message {
            wanted.truncate(MAX_CHATS - 1);
            wanted.push_front((chat, ts.clone()));
        }
    }

    pub fn note_sent(&self, chat: Address, message: &Ts) {
        if self.wanted_in(&chat).is_none() {
            self.note_heard(chat, Some(message));
        }
    }

    fn wanted_in(&self, chat: &Address) -> Option<Ts> {
        self.wanted.lock().iter().find(|(other, _)| other == chat).map(|(_, ts)| ts.clone())
    }
}

#[async_trait]
impl Typing for Slack {
    /// Returns how often the reaction is checked. It stays by itself, so a renewal costs a call only if it
    /// moves to a newer message.
    fn renew_every(&self) -> Duration {
        Duration::from_secs(5)
    }

    async fn set(&self, chat: &str, working: bool) -> Result<(), SendError> {
        let chat: Address = chat.parse()?;
        let wanted = self.reactions.wanted_in(&chat).filter(|_| working);
        if self.reactions.shown.lock().get(&chat) == wanted.as_ref() {
            return Ok(());
        }
        match self.move_reaction(chat, wanted).await {
            // Reactions have a limit of their own, which must not hold up the chat's messages.
            Err(Failure::RateLimited(_)) => Ok(()),
            outcome => Ok(outcome?),
        }
    }
}

impl Slack {
    async fn move_reaction(&self, chat: Address, to: Option<Ts>) -> Result<(), Failure> {
        let shown = self.reactions.shown.lock().get(&chat).cloned();
        if let Some(ts) = &shown {
            let request = SlackApiReactionsRemoveRequest::new(REACTION.into())
                .with_channel(chat.channel.clone())
                .with_timestamp(ts.into());
            done(self.api.write("reactions.remove", &request).await, &["no_reaction", "message_not_found"])?;
            self.reactions.shown.lock().remove(&chat);
        }
        if let Some(ts) = to {
            let request =
                SlackApiReactionsAddRequest::new(chat.channel.clone(), REACTION.into(), (&ts).into());
            // Noted first, so that it is taken off even if the answer never comes.
            self.reactions.shown.lock().insert(chat.clone(), ts);
            let outcome = self.api.write("reactions.add", &request).await;
            if let Err(Failure::RateLimited(_)) = outcome {
                self.reactions.shown.lock().remove(&chat);
            }
            done(outcome, &["already_reacted", "message_not_found"])?;
        }
        Ok(())
    }
}
