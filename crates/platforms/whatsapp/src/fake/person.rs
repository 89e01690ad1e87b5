//! Somebody with a phone.

use serde_json::{Value, json};

use super::{FakeWhatsApp, Shown, State, batch, change};

/// A person with a phone. Their user id is `US.` and their digits backwards.
#[derive(Clone, Copy)]
pub struct Person<'a> {
    fake: &'a FakeWhatsApp,
    digits: &'a str,
    shows_number: bool,
}

impl FakeWhatsApp {
    pub fn person<'a>(&'a self, number: &'a str) -> Person<'a> {
        let digits = number.trim_start_matches('+');
        self.state.send_modify(|state| {
            state.chats.entry(digits.to_owned()).or_default();
        });
        Person { fake: self, digits, shows_number: true }
    }
}

pub(super) fn user_id(digits: &str) -> String {
    "US.".chars().chain(digits.chars().rev()).collect()
}

impl Person<'_> {
    /// Returns the same person, with a username in place of their number.
    #[must_use]
    pub fn hiding_their_number(self) -> Self {
        Self { shows_number: false, ..self }
    }

    pub fn user_id(self) -> String {
        user_id(self.digits)
    }

    pub fn say(self, text: &str) {
        self.send(json!({ "type": "text", "text": { "body": text } }));
    }

    pub fn press(self, message: &Shown, title: &str) {
        let (_, id) = message.buttons.iter().find(|(shown, _)| shown == title).expect("such a button");
        let reply = json!({ "type": "button_reply", "button_reply": { "id": id, "title": title } });
        self.send(json!({ "type": "interactive", "interactive": reply, "context": { "id": message.id } }));
    }

    /// Sends a message. `content` has a `type`, and what goes with that.
    pub fn send(self, content: Value) {
        let mut contact = json!({ "user_id": self.user_id(), "profile": { "name": "Somebody" } });
        if self.shows_number {
            contact["wa_id"] = self.digits.into();
        }
        let news = json!({ "contacts": [contact], "messages": [self.compose(content)] });
        self.fake.push(batch([change(news)]));
    }

    /// Returns the message as a webhook would have it, for a batch that the test puts together.
    pub fn compose(self, mut content: Value) -> Value {
        self.fake.state.send_modify(|state| {
            let (id, now) = (state.next_id(), state.now());
            content["id"] = id.as_str().into();
            content["timestamp"] = now.as_second().to_string().into();
            let chat = state.chats.entry(self.digits.to_owned()).or_default();
            chat.last_written = Some(now);
            chat.written.push((id, false));
        });
        content["from_user_id"] = self.user_id().into();
        if self.shows_number {
            content["from"] = self.digits.into();
        }
        content
    }

    /// Reports late that `message` can't be delivered.
    pub fn lose(self, message: &Shown, code: u32) {
        self.fake.state.send_modify(|state| state.report(self.digits, message, Some(code)));
    }

    /// Returns the bot's messages to them, oldest first, once `holds` is true of those.
    pub async fn until(self, what: &str, holds: impl Fn(&[Shown]) -> bool) -> Vec<Shown> {
        let came = self.fake.comes_true(|state| holds(&state.chats[self.digits].shown)).await;
        let shown = self.fake.state.borrow().chats[self.digits].shown.clone();
        assert!(came, "gave up waiting for {what}; {} has {shown:#?}", self.digits);
        shown
    }

    pub async fn sees(self, words: &str) -> Vec<Shown> {
        self.until(words, |chat| chat.iter().any(|shown| shown.text.contains(words))).await
    }

    /// Waits for the typing indicator under their newest message.
    pub async fn sees_typing(self) {
        let is_typing = |state: &State| matches!(state.chats[self.digits].written.last(), Some((_, true)));
        assert!(self.fake.comes_true(is_typing).await, "gave up waiting for the typing indicator");
    }
}
