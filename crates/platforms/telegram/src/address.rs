//! Where a message goes, and how a sent one is found again.

use std::fmt;
use std::str::FromStr;

use teloxide_core::types::{ChatId, MessageId, ThreadId};
use tenax_adapter::SendError;
use tenax_core::ids::ChatKey;

use crate::PLATFORM;
use crate::wire::Message;

/// A chat's address, written `<chat id>` or `<chat id>/<topic id>`.
#[derive(Clone, Copy)]
pub(crate) struct Address {
    pub chat: ChatId,
    pub topic: Option<ThreadId>,
}

impl Address {
    pub fn of(message: &Message) -> Self {
        // A chain of replies has a thread id too, but is no conversation of its own.
        let topic = message.message_thread_id.filter(|_| message.is_topic_message);
        Self { chat: message.chat.id, topic: topic.map(|id| ThreadId(MessageId(id))) }
    }

    pub fn key(self) -> ChatKey {
        match self.topic {
            Some(ThreadId(MessageId(topic))) => ChatKey::new(PLATFORM, format_args!("{}/{topic}", self.chat)),
            None => ChatKey::new(PLATFORM, self.chat),
        }
    }
}

impl From<ChatId> for Address {
    fn from(chat: ChatId) -> Self {
        Self { chat, topic: None }
    }
}

impl FromStr for Address {
    type Err = SendError;

    fn from_str(text: &str) -> Result<Self, SendError> {
        let read = || match text.split_once('/') {
            Some((chat, topic)) => {
                let topic = ThreadId(MessageId(topic.parse().ok()?));
                Some(Self { chat: ChatId(chat.parse().ok()?), topic: Some(topic) })
            }
            None => Some(ChatId(text.parse().ok()?).into()),
        };
        read().ok_or_else(|| {
            SendError::Unreachable(format!(
                "`{text}` is not a Telegram chat; write its id, as in 12345, or -10012345/7 for a topic"
            ))
        })
    }
}

/// The id of a sent message, written `<chat id>:<message id>`. A group that becomes a supergroup numbers
/// its messages afresh, so a number alone could come to mean another message.
pub(crate) struct SentId {
    pub chat: ChatId,
    pub message: MessageId,
}

impl fmt::Display for SentId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.chat, self.message.0)
    }
}

impl FromStr for SentId {
    type Err = SendError;

    fn from_str(text: &str) -> Result<Self, SendError> {
        let read = || {
            let (chat, message) = text.split_once(':')?;
            Some(Self { chat: ChatId(chat.parse().ok()?), message: MessageId(message.parse().ok()?) })
        };
        read().ok_or_else(|| SendError::Permanent(format!("`{text}` is not a message sent on Telegram")))
    }
}
