//! How people and groups are named in chat keys, and to signal-cli.

use std::fmt;
use std::str::FromStr;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use tenax_adapter::{PhoneNumber, SendError};

const GROUP: &str = "group:";

#[derive(Debug)]
pub(crate) enum Address {
    /// A person, as [`person`] spells them.
    Person(String),
    /// A group, by its id in base64, as signal-cli writes it.
    Group(String),
}

/// Returns the one spelling of a phone number or of an account's UUID.
pub(crate) fn person(typed: &str) -> Option<String> {
    let is_uuid = typed.split('-').map(str::len).eq([8, 4, 4, 4, 12])
        && typed.chars().all(|c| c == '-' || c.is_ascii_hexdigit());
    if is_uuid { Some(typed.to_lowercase()) } else { PhoneNumber::parse(typed).map(|it| it.to_string()) }
}

impl Address {
    /// Returns the parameters that aim a call at this chat.
    pub fn parameters(&self) -> Value {
        match self {
            Self::Person(id) => json!({ "recipient": id }),
            Self::Group(id) => json!({ "groupId": id }),
        }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Person(id) => f.write_str(id),
            // A slash would make it a chat within another.
            Self::Group(id) => write!(f, "{GROUP}{}", id.replace('+', "-").replace('/', "_")),
        }
    }
}

impl FromStr for Address {
    type Err = SendError;

    fn from_str(chat: &str) -> Result<Self, SendError> {
        let address = match chat.split_at_checked(GROUP.len()) {
            Some((prefix, id)) if prefix.eq_ignore_ascii_case(GROUP) => {
                let id = id.replace('-', "+").replace('_', "/");
                BASE64_STANDARD.decode(&id).is_ok_and(|bytes| !bytes.is_empty()).then_some(Self::Group(id))
            }
            _ => person(chat).map(Self::Person),
        };
        address.ok_or_else(|| {
            SendError::Unreachable(format!(
                "`{chat}` is no Signal chat; write signal:+15550100001, signal:<UUID> or signal:group:<id>"
            ))
        })
    }
}
