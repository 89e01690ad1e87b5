//! Acting as someone who uses Telegram.

use serde_json::{Value, json};

use super::state::{self, State};
use super::{Shared, Shown, change, wait};

/// One person in one chat or topic.
#[derive(Clone)]
pub struct Person {
    state: Shared,
    id: i64,
    chat: i64,
    topic: Option<i64>,
}

/// A message that a person sent.
#[derive(Clone, Debug)]
pub struct Said {
    pub update: Value,
}

impl Person {
    pub(super) fn new(state: Shared, id: i64) -> Self {
        Self { state, id, chat: id, topic: None }
    }

    /// Returns the same person in a group. A group's id is negative. Its bot hears every message, as with
    /// privacy mode off.
    pub fn in_group(&self, chat: i64) -> Self {
        Self { chat, topic: None, ..self.clone() }
    }

    pub fn in_topic(&self, chat: i64, topic: i64) -> Self {
        Self { chat, topic: Some(topic), ..self.clone() }
    }

    pub fn say(&self, text: &str) -> Said {
        self.post(json!({ "text": text, "entities": entities(text) }))
    }

    pub fn reply(&self, to: &Shown, text: &str) -> Said {
        self.post(json!({ "text": text, "entities": entities(text), "reply_to_message": to.message() }))
    }

    pub fn send_photo(&self, caption: Option<&str>) -> Said {
        let mut fields =
            json!({ "photo": [{ "file_id": "f", "file_unique_id": "u", "width": 1, "height": 1 }] });
        if let Some(caption) = caption {
            fields["caption"] = json!(caption);
            fields["caption_entities"] = entities(caption);
        }
        self.post(fields)
    }

    /// Sends a message with these fields of the Bot API's `Message`, on top of the usual ones.
    pub fn post(&self, fields: Value) -> Said {
        change(&self.state, |state| {
            let mut message = state.new_message(self.chat, self.topic, state::user(self.id));
            if let Some(topic) = self.topic {
                let mut creation = state::message(topic, self.chat, self.topic, state::bot());
                creation["forum_topic_created"] = json!({ "name": "Topic", "icon_color": 7_322_096 });
                message["reply_to_message"] = creation;
            }
            for (name, value) in fields.as_object().into_iter().flatten() {
                message[name] = value.clone();
            }
            Said { update: state.push(json!({ "message": message })) }
        })
    }

    pub fn edit(&self, said: &Said, text: &str) {
        let mut message = said.update["message"].clone();
        message["text"] = json!(text);
        message["entities"] = entities(text);
        message["edit_date"] = json!(jiff::Timestamp::now().as_second());
        change(&self.state, |state| state.push(json!({ "edited_message": message })));
    }

    /// Presses a button. It panics if `shown` has none with this label.
    pub fn press(&self, shown: &Shown, label: &str) {
        let (_, data) = shown.buttons.iter().find(|(text, _)| text == label).expect("such a button");
        change(&self.state, |state| {
            let id = format!("{:x}", state.new_id());
            state.open_presses.insert(id.clone());
            state.push(json!({ "callback_query": {
                "id": id,
                "from": state::user(self.id),
                "message": shown.message(),
                "chat_instance": self.chat.to_string(),
                "data": data,
            }}));
        });
    }

    /// Blocks the bot, or removes it from the group. Sending there gets a 403 from now on.
    pub fn remove_bot(&self) {
        change(&self.state, |state| {
            state.closed_chats.insert(self.chat);
            let context = state.new_message(self.chat, None, state::user(self.id));
            state.push(json!({ "my_chat_member": {
                "chat": context["chat"],
                "from": context["from"],
                "date": context["date"],
                "old_chat_member": { "status": "member", "user": state::bot() },
                "new_chat_member": { "status": "kicked", "user": state::bot(), "until_date": 0 },
            }}));
        });
    }

    /// Returns the bot's messages in this chat or topic, oldest first.
    pub fn shown(&self) -> Vec<Shown> {
        self.shown_in(&self.state.borrow())
    }

    /// Returns the newest of the bot's messages here that holds `wanted`, once there is one.
    pub async fn sees(&self, wanted: &str) -> Shown {
        self.until(wanted, |chat| chat.iter().rfind(|shown| shown.text.contains(wanted)).cloned()).await
    }

    /// Waits until `find` gets something from [`Self::shown`]. `what` names it if that never happens.
    pub async fn until<T>(&self, what: &str, mut find: impl FnMut(&[Shown]) -> Option<T>) -> T {
        let found = wait(&self.state, |state| find(&self.shown_in(state))).await;
        found.unwrap_or_else(|| panic!("never saw {what:?}; the chat shows {:#?}", self.shown()))
    }

    fn shown_in(&self, state: &State) -> Vec<Shown> {
        state
            .shown
            .iter()
            .filter(|shown| (shown.chat, shown.topic) == (self.chat, self.topic))
            .cloned()
            .collect()
    }
}

/// Returns the mentions and commands that Telegram would find in `text`.
fn entities(text: &str) -> Value {
    let mut found = Vec::new();
    let mut offset = 0;
    for word in text.split_inclusive(char::is_whitespace) {
        let in_name = |c: &char| c.is_ascii_alphanumeric() || matches!(c, '_' | '@');
        let length = 1 + word.chars().skip(1).take_while(in_name).count();
        if length > 1 && word.starts_with(['@', '/']) {
            let kind = if word.starts_with('@') { "mention" } else { "bot_command" };
            found.push(json!({ "type": kind, "offset": offset, "length": length }));
        }
        offset += word.encode_utf16().count();
    }
    found.into()
}
