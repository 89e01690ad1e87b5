//! How a person is named, which names their chat too.

use std::fmt;

use tenax_adapter::{PhoneNumber, SendError};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Address {
    Phone(PhoneNumber),
    /// A business-scoped user id, such as `US.1349`. Meta may tell no more about a person with a username.
    User(String),
}

impl Address {
    pub fn parse(typed: &str) -> Option<Self> {
        // Meta itself writes numbers as bare digits.
        let is_bare = typed.trim().bytes().all(|byte| byte.is_ascii_digit());
        let number = if is_bare { format!("+{typed}") } else { typed.to_owned() };
        PhoneNumber::parse(&number).map(Self::Phone).or_else(|| {
            let (country, id) = typed.trim().split_once('.')?;
            let is_country = country.len() == 2 && country.chars().all(|c| c.is_ascii_alphabetic());
            let is_id =
                (1..=140).contains(&id.len()) && id.chars().all(|c| c.is_ascii_alphanumeric() || c == '.');
            (is_country && is_id).then(|| Self::User(format!("{}.{id}", country.to_uppercase())))
        })
    }

    pub fn of_chat(chat: &str) -> Result<Self, SendError> {
        Self::parse(chat).ok_or_else(|| {
            SendError::Unreachable(format!(
                "`{chat}` is no WhatsApp chat; write it like whatsapp:+15550100001"
            ))
        })
    }

    /// Returns the field of a message that takes it. Given a user id as `to`, Meta says yes and sends
    /// nothing.
    pub fn field(&self) -> &'static str {
        match self {
            Self::Phone(_) => "to",
            Self::User(_) => "recipient",
        }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Phone(number) => number.fmt(f),
            Self::User(id) => f.write_str(id),
        }
    }
}
