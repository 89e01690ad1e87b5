//! From Telegram's updates to the gateway's events.

use serde::Deserialize;
use serde_json::Value;
use teloxide::types::{
    AllowedUpdate, CallbackQuery, CallbackQueryId, ChatMemberUpdated, ChatMigration,
    MaybeInaccessibleMessage, Message, MessageKind, User,
};
use tenax_adapter::json;
use tenax_core::inbound::{Choice, Event, Inbound};
use tracing::warn;

use crate::address::Address;
use crate::{PLATFORM, post};

/// The path of an update's id.
pub(crate) const ID: &[&str] = &["update_id"];

/// The kinds of update to ask for, every time. Telegram would otherwise keep what an earlier program chose.
pub(crate) const KINDS: [AllowedUpdate; 4] = [
    AllowedUpdate::Message,
    AllowedUpdate::EditedMessage,
    AllowedUpdate::CallbackQuery,
    AllowedUpdate::MyChatMember,
];

/// An update. It stands in for teloxide's `Update`, which hides why one could not be read.
#[derive(Deserialize)]
pub(crate) struct Update {
    update_id: i64,
    message: Option<Message>,
    edited_message: Option<Message>,
    callback_query: Option<CallbackQuery>,
    my_chat_member: Option<ChatMemberUpdated>,
}

impl Update {
    /// Parses an update, or logs it as skipped.
    pub fn read(update: &str) -> Option<Self> {
        let parsed = serde_json::from_str(update).and_then(|mut value| {
            make_readable(&mut value);
            serde_json::from_value(value)
        });
        parsed.inspect_err(|error| json::log_skipped(PLATFORM, update, ID, error)).ok()
    }

    pub fn inbound(&self, me: &User) -> Option<Inbound> {
        if let Some(moved) = self.message.as_ref().and_then(|message| migration(message, me)) {
            return Some(moved);
        }
        let (address, event) = match self {
            Self { message: Some(message), .. } if !matches!(message.kind, MessageKind::Empty {}) => {
                (Address::of(message), Event::Message(post::read(message, me)?))
            }
            Self { edited_message: Some(message), .. } => {
                // A live location is edited at every step.
                let post = post::read(message, me).filter(|post| !post.text.is_empty())?;
                (Address::of(message), Event::Edit(post))
            }
            Self { callback_query: Some(query), .. } => press(query)?,
            Self { my_chat_member: Some(change), .. } => {
                (!change.new_chat_member.is_present()).then(|| (change.chat.id.into(), Event::Removed))?
            }
            _ => {
                warn!(update = self.update_id, "skipped an update of an unknown kind");
                return None;
            }
        };
        Some(Inbound { chat: address.key(), key: format!("{}:{}", me.id, self.update_id), event })
    }

    pub fn into_press(self) -> Option<CallbackQueryId> {
        self.callback_query.map(|query| query.id)
    }
}

/// Edits an update so that teloxide can read it. teloxide reads a message as empty if it has one entity of
/// a kind that is newer than teloxide, or a recording or video without the optional `mime_type`. The depth
/// of this recursion is bounded by serde_json's.
fn make_readable(json: &mut Value) {
    for (name, value) in json.as_object_mut().into_iter().flatten() {
        match value {
            Value::Array(entities) if name.ends_with("entities") => {
                entities.retain(|entity| entity["type"] == "mention");
            }
            Value::Object(file) if file.contains_key("file_id") => {
                file.entry("mime_type").or_insert(Value::Null);
            }
            _ => make_readable(value),
        }
    }
}

/// Returns the event for a group that has become a supergroup. Telegram announces a move in both chats. The
/// key makes the two announcements one event.
fn migration(message: &Message, me: &User) -> Option<Inbound> {
    let (from, to) = match *message.chat_migration()? {
        ChatMigration::To { chat_id } => (message.chat.id, chat_id),
        ChatMigration::From { chat_id } => (chat_id, message.chat.id),
    };
    Some(Inbound {
        chat: Address::from(from).key(),
        key: format!("{}:moved:{from}", me.id),
        event: Event::Moved { to: Address::from(to).key() },
    })
}

fn press(query: &CallbackQuery) -> Option<(Address, Event)> {
    let (choice, approval) = Choice::from_button_value(query.data.as_deref()?)?;
    let address = match query.message.as_ref()? {
        MaybeInaccessibleMessage::Regular(message) => Address::of(message),
        MaybeInaccessibleMessage::Inaccessible(message) => message.chat.id.into(),
    };
    Some((address, Event::Press { sender: post::sender(&query.from)?, approval, choice }))
}
