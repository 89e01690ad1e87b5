//! What `tenax setup` and `tenax doctor` learn from a platform.

/// The instructions and questions with which `tenax setup` connects a platform.
#[derive(Clone, Copy, Debug)]
pub struct Guide {
    /// What to do at the service before the questions can be answered.
    pub steps: &'static [&'static str],
    pub questions: &'static [Question],
    /// The question for the owner's id, on a platform where they can't count on getting a pairing code.
    pub owner: Option<OwnerQuestion>,
}

/// A question for one [`Setting`](crate::Setting).
#[derive(Clone, Copy, Debug)]
pub struct Question {
    pub label: &'static str,
    /// The setting's key in the platform's section of the config.
    pub key: &'static str,
    /// The environment variable in which the answer is kept.
    pub variable: &'static str,
    pub is_secret: bool,
    /// Whether the platform works without an answer.
    pub is_optional: bool,
}

impl Question {
    pub const fn plain(label: &'static str, key: &'static str, variable: &'static str) -> Self {
        Self { label, key, variable, is_secret: false, is_optional: false }
    }

    pub const fn secret(label: &'static str, key: &'static str, variable: &'static str) -> Self {
        Self { is_secret: true, ..Self::plain(label, key, variable) }
    }

    pub const fn optional(self) -> Self {
        Self { is_optional: true, ..self }
    }
}

/// The question for the owner's id, which is added to the platform's [`AllowedUsers`](crate::AllowedUsers).
#[derive(Clone, Copy, Debug)]
pub struct OwnerQuestion {
    pub label: &'static str,
    pub variable: &'static str,
}

/// What a service said to credentials that it accepts. No text in here holds a secret.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Verified {
    /// The account that the credentials belong to, as in `@tenax_bot`.
    pub account: String,
    /// What the owner does to reach the bot once it runs, as whole sentences.
    pub directions: Vec<String>,
    /// The problems that may stand in the way all the same, each with its cure.
    pub warnings: Vec<String>,
}
