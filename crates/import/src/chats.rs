//! Translating Hermes's names for chats and people into those that Tenax's adapters give them.

use std::collections::HashMap;

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;
use tenax_adapter::{AllowedUsers, PhoneNumber};
use tenax_config::Variables;
use tenax_core::author::Author;
use tenax_core::ids::{ChatKey, PersonId};

use crate::hermes::LINKED_WHATSAPP;
use crate::values::text;

/// The platforms that both programs support, as Hermes's name and Tenax's.
pub const PLATFORMS: [(&str, &str); 8] = [
    ("telegram", "telegram"),
    ("discord", "discord"),
    ("slack", "slack"),
    ("matrix", "matrix"),
    ("signal", "signal"),
    ("whatsapp_cloud", "whatsapp"),
    ("sms", "sms"),
    ("bluebubbles", "imessage"),
];
/// The id of a Telegram forum's General topic. Hermes treats it as a thread, but to Telegram it is the group
/// itself.
const GENERAL_TOPIC: &str = "1";
const LONGEST_ID: usize = 255;

/// A chat as Hermes describes it.
#[derive(Clone, Default)]
pub struct Origin {
    pub platform: String,
    pub chat: Option<String>,
    pub thread: Option<String>,
    /// The Discord channel that a thread is in.
    parent: Option<String>,
    is_private: bool,
    user: Option<String>,
    /// The user's UUID on Signal.
    user_alias: Option<String>,
}

impl Origin {
    pub fn on(platform: &str) -> Self {
        Self { platform: platform.to_lowercase(), ..Self::default() }
    }

    /// Parses `<chat>`, or `<chat>:<thread>` on a platform whose ids have no colons of their own.
    pub fn at(platform: &str, address: &str) -> Self {
        let origin = Self::on(platform);
        let has_threads = ["telegram", "discord", "slack"].contains(&origin.platform.as_str());
        match address.split_once(':').filter(|_| has_threads) {
            Some((chat, thread)) => Self { chat: Some(chat.into()), thread: Some(thread.into()), ..origin },
            None => Self { chat: Some(address.into()), ..origin },
        }
    }

    /// Reads an origin's JSON or a session's row, if it names a chat.
    pub fn read(fields: &Value) -> Option<Self> {
        Some(Self {
            chat: Some(text(&fields["chat_id"])?),
            thread: text(&fields["thread_id"]),
            parent: text(&fields["parent_chat_id"]),
            is_private: fields["chat_type"] == "dm",
            user: text(&fields["user_id"]),
            user_alias: text(&fields["user_id_alt"]),
            ..Self::on(&text(&fields["platform"]).or_else(|| text(&fields["source"]))?)
        })
    }
}

/// A translator from Hermes's origins to Tenax's chats and people. It learns from all sessions what a single
/// origin may leave out.
#[derive(Default)]
pub struct Chats {
    channels_of_threads: HashMap<String, String>,
    signal_uuids: HashMap<String, String>,
    signal_account: Option<String>,
    signal_allowed: AllowedUsers,
    people: HashMap<ChatKey, PersonId>,
}

impl Chats {
    pub fn new<'a>(origins: impl Iterator<Item = &'a Origin>, variables: &Variables) -> Self {
        let mut chats = Self {
            signal_account: variables.get("SIGNAL_ACCOUNT").and_then(|account| phone(&account)),
            signal_allowed: AllowedUsers::parse(&variables.get("SIGNAL_ALLOWED_USERS").unwrap_or_default()),
            ..Self::default()
        };
        for origin in origins {
            let Origin { thread, parent, user, user_alias, .. } = origin.clone();
            match origin.platform.as_str() {
                "discord" => chats.channels_of_threads.extend(thread.zip(parent)),
                "signal" => chats.signal_uuids.extend(user.zip(user_alias.map(|id| id.to_lowercase()))),
                _ => {}
            }
            chats.people.extend(chats.key(origin).ok().zip(chats.person(origin)));
        }
        chats
    }

    pub fn key(&self, origin: &Origin) -> Result<ChatKey> {
        let platform = platform(&origin.platform)?;
        let chat = origin.chat.as_deref().context("Hermes did not record its chat")?;
        let is_number = |id: &str| id.parse::<i128>().is_ok();
        let address = match (platform, origin.thread.as_deref()) {
            ("telegram", None | Some(GENERAL_TOPIC)) | ("discord", None) => {
                is_number(chat).then(|| chat.into())
            }
            ("discord", Some(thread)) if thread == chat => {
                let channel = self.channels_of_threads.get(thread);
                Some(format!("{}/{thread}", channel.context("Hermes did not record its thread's channel")?))
            }
            ("telegram" | "discord", Some(thread)) => {
                (is_number(chat) && is_number(thread)).then(|| format!("{chat}/{thread}"))
            }
            ("slack", _) if !chat.chars().all(|c| c.is_ascii_alphanumeric()) => None,
            ("matrix", _) if !chat.starts_with('!') => None,
            ("slack" | "matrix", Some(thread)) => Some(format!("{chat}/{thread}")),
            ("slack" | "matrix", None) => Some(chat.into()),
            ("signal", _) if chat.starts_with("group:") => Some(chat.replace('+', "-").replace('/', "_")),
            ("signal", _) if self.signal_account.as_deref() == Some(chat) => Some(chat.into()),
            ("signal", _) => self.signal_uuids.get(chat).cloned().or_else(|| user_id(platform, chat)),
            ("imessage", _) if chat.contains(';') => Some(chat.into()),
            ("imessage", _) => user_id(platform, chat).map(|person| format!("iMessage;-;{person}")),
            _ => user_id(platform, chat),
        };
        let address = address.filter(|address| address.len() <= 2 * LONGEST_ID);
        Ok(ChatKey::new(platform, address.context("its chat is not named by an id")?))
    }

    /// Returns the person in a private chat.
    pub fn person(&self, origin: &Origin) -> Option<PersonId> {
        let platform = platform(&origin.platform).ok().filter(|_| origin.is_private)?;
        Some(PersonId::new(platform, &self.sender(platform, origin.user.as_deref()?).ok()?))
    }

    /// Returns the author of the work in `chat`: its person if it is a private one, and else the local owner.
    pub fn author_in(&self, chat: &ChatKey) -> Author {
        self.people.get(chat).cloned().map_or_else(Author::default, Author::owner)
    }

    /// Returns whether `chat` is the private chat of `person`.
    pub fn belongs_to(&self, chat: &ChatKey, person: &PersonId) -> bool {
        chat.to_string() == person.as_str() || self.people.get(chat).is_some_and(|known| known == person)
    }

    /// Returns the id under which the adapter of `platform` reports that user's messages.
    pub fn sender(&self, platform: &str, user: &str) -> Result<String> {
        let id = user_id(platform, user).context(NO_USER_ID)?;
        if platform != "signal" || !id.starts_with('+') || self.signal_allowed.contains(&id) {
            return Ok(id);
        }
        let uuid = self.signal_uuids.get(&id).cloned();
        uuid.context(
            "Tenax pairs on Signal by UUID, and theirs is not known; add them to SIGNAL_ALLOWED_USERS",
        )
    }
}

/// Returns Tenax's name for one of Hermes's platforms.
pub fn platform(name: &str) -> Result<&'static str> {
    ensure!(name != "whatsapp", LINKED_WHATSAPP);
    match PLATFORMS.iter().find(|(theirs, _)| *theirs == name) {
        Some((_, ours)) => Ok(ours),
        None => bail!("Tenax has no chats that match those of `{name}`"),
    }
}

pub const NO_USER_ID: &str =
    "Tenax admits people only by their ids; have them write to the bot, and pair them";

/// Returns a user's id as `platform` spells it, or `None` for a name or a wildcard, which would keep the
/// platform off.
pub fn user_id(platform: &str, written: &str) -> Option<String> {
    let id = Some(written.trim()).filter(|id| (1..=LONGEST_ID).contains(&id.len()))?;
    let is_made_of = |fits: fn(char) -> bool| id.chars().all(fits);
    match platform {
        "telegram" | "discord" => id.parse::<u64>().ok().map(|number| number.to_string()),
        "slack" => (id.starts_with(['U', 'W'])
            && is_made_of(|c| c.is_ascii_uppercase() || c.is_ascii_digit()))
        .then(|| id.into()),
        "matrix" => (id.starts_with('@') && id.contains(':')).then(|| id.into()),
        "signal" if id.len() == 36 && is_made_of(|c| c == '-' || c.is_ascii_hexdigit()) => {
            Some(id.to_lowercase())
        }
        "whatsapp" if is_made_of(|c| c.is_ascii_digit()) => phone(&format!("+{id}")),
        "imessage" if id.contains('@') && id.contains('.') => Some(id.to_lowercase()),
        _ => phone(id),
    }
}

fn phone(written: &str) -> Option<String> {
    PhoneNumber::parse(written).map(|number| number.to_string())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const UUID: &str = "0b5c3c1e-7a52-4c7e-9d0a-3f6f1d2e4a5b";

    #[test]
    fn each_platforms_chats_are_spelt_as_its_adapter_spells_them() {
        let signal = format!("signal:{UUID}");
        let cases = [
            ("telegram", json!({"chat_id": 7}), "telegram:7"),
            ("telegram", json!({"chat_id": "-1005", "thread_id": "1"}), "telegram:-1005"),
            ("telegram", json!({"chat_id": "-1005", "thread_id": 9}), "telegram:-1005/9"),
            ("discord", json!({"chat_id": "22", "thread_id": "22", "parent_chat_id": "11"}), "discord:11/22"),
            ("discord", json!({"chat_id": "22", "thread_id": "22"}), "discord:11/22"),
            ("slack", json!({"chat_id": "C01", "thread_id": "17.000200"}), "slack:C01/17.000200"),
            ("matrix", json!({"chat_id": "!r:example.org", "thread_id": "$e"}), "matrix:!r:example.org/$e"),
            ("signal", json!({"chat_id": "group:a+b/c="}), "signal:group:a-b_c="),
            (
                "signal",
                json!({"chat_id": "+15550100001", "user_id": "+15550100001", "user_id_alt": UUID}),
                &signal,
            ),
            ("whatsapp_cloud", json!({"chat_id": "15550100001"}), "whatsapp:+15550100001"),
            ("sms", json!({"chat_id": "+15550100001"}), "sms:+15550100001"),
            ("bluebubbles", json!({"chat_id": "iMessage;+;chat1"}), "imessage:iMessage;+;chat1"),
            ("bluebubbles", json!({"chat_id": "A@example.org"}), "imessage:iMessage;-;a@example.org"),
        ]
        .map(|(platform, mut fields, key)| {
            fields["platform"] = platform.into();
            (Origin::read(&fields).unwrap(), key)
        });
        let chats = Chats::new(cases.iter().map(|(origin, _)| origin), &Variables::default());
        for (origin, key) in &cases {
            assert_eq!(chats.key(origin).unwrap().to_string(), *key);
        }
        assert_eq!(chats.sender("signal", "+15550100001").unwrap(), UUID);
        assert!(chats.sender("signal", "+15550100002").is_err());
        for (platform, address) in
            [("telegram", "@news"), ("slack", "#ops"), ("whatsapp", "1555"), ("irc", "7")]
        {
            assert!(chats.key(&Origin::at(platform, address)).is_err(), "{platform}");
        }
    }
}
