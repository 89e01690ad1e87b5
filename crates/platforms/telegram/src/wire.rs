//! What Telegram sends, cut down to the fields that are used.
//!
//! teloxide reads a whole message as empty if any part of it is newer than teloxide, or lacks an optional
//! field. So a message's content stays JSON here.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use teloxide_core::types::{CallbackQueryId, ChatId, User};

#[derive(Deserialize)]
pub(crate) struct Message {
    pub message_id: i32,
    pub message_thread_id: Option<i32>,
    #[serde(default)]
    pub is_topic_message: bool,
    pub date: i64,
    pub chat: Chat,
    pub from: Option<User>,
    /// The chat in whose name it was written. `from` is then a placeholder that many people share.
    pub sender_chat: Option<IgnoredAny>,
    pub media_group_id: Option<String>,
    pub migrate_to_chat_id: Option<ChatId>,
    pub migrate_from_chat_id: Option<ChatId>,
    /// All other fields.
    #[serde(flatten)]
    pub content: Value,
}

#[derive(Deserialize)]
pub(crate) struct Chat {
    pub id: ChatId,
    #[serde(rename = "type")]
    pub kind: String,
}

/// A press on a button.
#[derive(Deserialize)]
pub(crate) struct CallbackQuery {
    pub id: CallbackQueryId,
    pub from: User,
    pub message: Option<Message>,
    pub data: Option<String>,
}
