//! Who may find a message.

use sha2::{Digest, Sha256};
use tenax_core::ids::{ChatKey, PersonId};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Audience {
    /// One person, in private. The owner's is that of the terminal, the API and the dashboard.
    Person(PersonId),
    Chat(ChatKey),
    /// A channel together with its threads.
    Channel(ChatKey),
}

impl Audience {
    /// Returns the audiences of what is said in `chat`, which is private if it has a `person`.
    pub(super) fn of(chat: &ChatKey, person: Option<PersonId>) -> Vec<Self> {
        match chat.only_reader(person) {
            Some(person) => vec![Self::Person(person)],
            None => vec![Self::Chat(chat.clone()), Self::channel_of(chat)],
        }
    }

    pub fn channel_of(chat: &ChatKey) -> Self {
        Self::Channel(chat.outer().unwrap_or_else(|| chat.clone()))
    }

    /// Returns the term that stands for it. No word's term has an underscore.
    pub(super) fn tag(&self) -> String {
        let name = match self {
            Self::Person(person) => format!("person {person}"),
            Self::Chat(chat) => format!("chat {chat}"),
            Self::Channel(chat) => format!("channel {chat}"),
        };
        format!("_{}", hex::encode(&Sha256::digest(name)[..12]))
    }
}
