//! From Telegram's updates to the gateway's events.

use serde::Deserialize;
use teloxide_core::types::{AllowedUpdate, CallbackQueryId, ChatMemberUpdated, User};
use tenax_adapter::json;
use tenax_core::inbound::{Choice, Event, Inbound};
use tracing::warn;

use crate::address::Address;
use crate::wire::{CallbackQuery, Message};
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
        json::read_event(PLATFORM, update, ID)
    }

    pub fn inbound(&self, me: &User) -> Option<Inbound> {
        if let Some(moved) = self.message.as_ref().and_then(|message| migration(message, me)) {
            return Some(moved);
        }
        let (address, event) = match self {
            Self { message: Some(message), .. } => {
                (Address::of(message), Event::Message(post::read(message, me)?))
            }
            Self { edited_message: Some(message), .. } => {
                // A live location is edited at every step.
                let post = post::read(message, me).filter(|_| message.content["location"].is_null())?;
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

/// Returns the event for a group that has become a supergroup. Telegram announces a move in both chats. The
/// key makes the two announcements one event.
fn migration(message: &Message, me: &User) -> Option<Inbound> {
    let here = message.chat.id;
    let (from, to) = match message.migrate_to_chat_id {
        Some(to) => (here, to),
        None => (message.migrate_from_chat_id?, here),
    };
    Some(Inbound {
        chat: Address::from(from).key(),
        key: format!("{}:moved:{from}", me.id),
        event: Event::Moved { to: Address::from(to).key() },
    })
}

fn press(query: &CallbackQuery) -> Option<(Address, Event)> {
    let (choice, approval) = Choice::from_button_value(query.data.as_deref()?)?;
    let address = Address::of(query.message.as_ref()?);
    Some((address, Event::Press { sender: post::sender(&query.from)?, approval, choice }))
}
