//! An unencrypted room of the fake, in which a test acts for everyone but the bot.

use serde_json::{Value, json};
use tokio::sync::watch;

use super::display::{Shown, shown};
use super::state::State;
use super::{change, until};

pub struct FakeRoom {
    pub id: String,
    pub(super) state: watch::Sender<State>,
}

impl FakeRoom {
    /// Sends a text. Like all that send, it returns the event's id.
    pub fn say(&self, sender: &str, text: &str) -> String {
        self.write(sender, json!({"msgtype": "m.text", "body": text}))
    }

    pub fn write(&self, sender: &str, content: Value) -> String {
        self.post(sender, json!({"type": "m.room.message", "content": content}))
    }

    pub fn react(&self, sender: &str, message: &str, key: &str) -> String {
        let relation = json!({"rel_type": "m.annotation", "event_id": message, "key": key});
        self.post(sender, json!({"type": "m.reaction", "content": {"m.relates_to": relation}}))
    }

    /// Posts an event unchecked, as what comes from other servers largely is.
    pub fn post(&self, sender: &str, event: Value) -> String {
        change(&self.state, |state| state.append(&self.id, sender, event))
    }

    pub fn set_membership(&self, sender: &str, user: &str, membership: &str) {
        change(&self.state, |state| state.set_membership(&self.id, sender, user, membership));
    }

    pub fn membership(&self, user: &str) -> String {
        self.state.borrow().membership(&self.id, user, usize::MAX)
    }

    /// Returns the membership with which `user` answers their invitation.
    pub async fn answer_of(&self, user: &str) -> String {
        until(&self.state, "an answer to the invitation", |state| {
            Some(state.membership(&self.id, user, usize::MAX)).filter(|membership| membership != "invite")
        })
        .await
    }

    pub fn shown(&self) -> Vec<Shown> {
        self.shown_in(&self.state.borrow())
    }

    /// Returns the bot's messages, once `holds` is true of them.
    pub async fn until(&self, what: &str, holds: impl Fn(&[Shown]) -> bool) -> Vec<Shown> {
        until(&self.state, what, |state| Some(self.shown_in(state)).filter(|shown| holds(shown))).await
    }

    fn shown_in(&self, state: &State) -> Vec<Shown> {
        shown(state.events(&self.id).map(|(_, event)| event))
    }
}
