//! A type for each kind of identifier, so that one can't stand in for another.

use std::fmt;
use std::num::ParseIntError;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::text::headline;

macro_rules! numeric_id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $name(pub i64);

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }

        impl FromStr for $name {
            type Err = ParseIntError;

            fn from_str(digits: &str) -> Result<Self, Self::Err> {
                digits.parse().map(Self)
            }
        }
    };
}

numeric_id!(
    /// One conversation with the agent, with its history and its goal.
    SessionId
);
numeric_id!(
    /// One prompt and all the work that answers it.
    TurnId
);
numeric_id!(
    /// One goal. It is kept after it has been cleared or replaced.
    GoalId
);
numeric_id!(
    /// One outgoing platform message. Later pieces have higher ids, and none has over 19 digits.
    PieceId
);
numeric_id!(
    /// One request for approval. A button carries it, so an old button can't answer a new request.
    ApprovalId
);
numeric_id!(
    /// One reminder or recurring job.
    JobId
);
numeric_id!(
    /// One stored request for a goal, which waits in its chat's line.
    RequestId
);

/// One person: the owner, or a user of a platform, written `platform:id`. It is stored, so its form is fixed.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct PersonId(String);

impl PersonId {
    /// Returns whoever uses the terminal, the API or the dashboard.
    pub fn owner() -> Self {
        Self("owner".to_owned())
    }

    pub fn new(platform: &str, user_id: &str) -> Self {
        Self(format!("{platform}:{user_id}"))
    }

    /// Reads back what [`as_str`](Self::as_str) gave.
    pub fn from_stored(stored: String) -> Self {
        Self(stored)
    }

    /// Returns the platform and the user's id there. The owner at the terminal has neither.
    pub fn account(&self) -> Option<(&str, &str)> {
        self.0.split_once(':')
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for PersonId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A DM, group, channel, thread or topic, written `platform:address`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct ChatKey {
    platform: String,
    address: String,
}

impl ChatKey {
    /// Names a chat. Only the platform's own adapter gives `address` a meaning.
    pub fn new(platform: &str, address: impl fmt::Display) -> Self {
        Self { platform: platform.to_owned(), address: address.to_string() }
    }

    pub fn platform(&self) -> &str {
        &self.platform
    }

    pub fn address(&self) -> &str {
        &self.address
    }

    /// Returns the chat that this one lies within, as a thread does in its channel.
    pub fn outer(&self) -> Option<Self> {
        self.address.split_once('/').map(|(outer, _)| Self::new(&self.platform, outer))
    }

    /// Returns the one person who reads it: the `person` whose private chat it is, or the owner for a chat of the
    /// terminal, the API or the dashboard.
    pub fn only_reader(&self, person: Option<PersonId>) -> Option<PersonId> {
        if [TERMINAL, API].contains(&self.platform()) { Some(PersonId::owner()) } else { person }
    }
}

impl fmt::Display for ChatKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.platform, self.address)
    }
}

/// The platforms of the owner's own chats.
pub const TERMINAL: &str = "terminal";
pub const API: &str = "api";

/// The longest key, in bytes. A terminal's chat has a folder's path as its address.
const LONGEST_KEY: usize = 8192;

#[derive(Debug, thiserror::Error)]
#[error("`{0}` does not name a chat; write the platform and the chat's id, as in `telegram:12345`")]
pub struct BadChatKey(String);

impl TryFrom<String> for ChatKey {
    type Error = BadChatKey;

    fn try_from(text: String) -> Result<Self, BadChatKey> {
        match text.split_once(':').map(|(platform, address)| (platform.trim(), address.trim())) {
            Some((platform, address))
                if !platform.is_empty() && !address.is_empty() && text.len() <= LONGEST_KEY =>
            {
                Ok(Self::new(&platform.to_lowercase(), address))
            }
            _ => Err(BadChatKey(headline(&text, 80))),
        }
    }
}

impl From<ChatKey> for String {
    fn from(chat: ChatKey) -> Self {
        chat.to_string()
    }
}
