//! What a client sends. Sampling settings are ignored, since the model is the daemon's to choose.

use serde::Deserialize;
use serde::de::IgnoredAny;
use sha2::{Digest, Sha256};
use tenax_core::inbound::MAX_MESSAGE_BYTES;
use tenax_core::transcript::{Message, Reply};

use crate::error::{ApiError, Result};

/// The most messages in a request. They are stored in one transaction, which everything else waits behind.
const MAX_MESSAGES: usize = 10_000;
const OWN_TOOLS: &str =
    "Tenax uses its own tools and can't call yours. Leave out `tools` and their messages.";

#[derive(Deserialize)]
pub(super) struct Request {
    messages: Vec<Said>,
    stream: Option<bool>,
    stream_options: Option<StreamOptions>,
    n: Option<u32>,
    tools: Option<Vec<IgnoredAny>>,
    functions: Option<Vec<IgnoredAny>>,
}

#[derive(Deserialize)]
struct StreamOptions {
    include_usage: Option<bool>,
}

#[derive(Deserialize)]
struct Said {
    role: Role,
    content: Option<Content>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Role {
    #[serde(alias = "developer")]
    System,
    User,
    Assistant,
    #[serde(alias = "function")]
    Tool,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a text, or a list of parts")]
enum Content {
    Text(String),
    Parts(Vec<Part>),
}

#[derive(Deserialize)]
struct Part {
    r#type: Option<String>,
    text: Option<String>,
}

pub(super) struct Conversation {
    /// The client's system messages.
    pub instructions: String,
    pub earlier: Vec<Message>,
    pub prompt: String,
}

impl Request {
    pub fn streams(&self) -> bool {
        self.stream == Some(true)
    }

    pub fn wants_usage(&self) -> bool {
        self.stream_options.as_ref().is_some_and(|options| options.include_usage == Some(true))
    }

    pub fn conversation(self) -> Result<Conversation> {
        let require =
            |holds: bool, fault: &str| holds.then_some(()).ok_or_else(|| ApiError::bad_request(fault));
        require([&self.tools, &self.functions].into_iter().flatten().all(Vec::is_empty), OWN_TOOLS)?;
        require(self.n.is_none_or(|n| n == 1), "An agent acts only once, so `n` must be 1.")?;
        require(
            self.messages.len() <= MAX_MESSAGES,
            "There are over 10,000 messages. Leave out the oldest.",
        )?;

        let (mut instructions, mut earlier) = (Vec::new(), Vec::new());
        let mut ends_blank = false;
        for Said { role, content } in self.messages {
            let text = content.map(Content::text).transpose()?.unwrap_or_default();
            if matches!(role, Role::User) {
                ends_blank = text.is_empty();
            }
            match role {
                Role::Tool => return Err(ApiError::bad_request(OWN_TOOLS)),
                _ if text.is_empty() => {}
                Role::System => instructions.push(text),
                Role::User => earlier.push(Message::User { text }),
                Role::Assistant => earlier.push(Message::Assistant(Reply { text, ..Reply::default() })),
            }
        }
        let Some(Message::User { text: prompt }) = earlier.pop().filter(|_| !ends_blank) else {
            return Err(ApiError::bad_request(
                "`messages` must end with a message from the user that has text.",
            ));
        };
        require(
            prompt.len() <= MAX_MESSAGE_BYTES,
            "The last message is over 1 MB. Put it in a file in the workspace.",
        )?;
        Ok(Conversation { instructions: instructions.join("\n\n"), earlier, prompt })
    }
}

impl Part {
    /// Returns the content if it is all text. An image with a caption gives `None`.
    fn text(self) -> Option<String> {
        self.text.filter(|_| self.r#type.is_none_or(|it| it.ends_with("text")))
    }
}

impl Content {
    fn text(self) -> Result<String> {
        let text = match self {
            Self::Text(text) => text,
            Self::Parts(parts) => {
                let texts: Option<Vec<_>> = parts.into_iter().map(Part::text).collect();
                texts
                    .ok_or_else(|| {
                        ApiError::bad_request("Only text can be read. Leave out images, audio and files, or send them through /api.")
                    })?
                    .join("\n")
            }
        };
        Ok(text.trim().to_owned())
    }
}

/// A hash of a conversation so far. System messages are left out, as clients put the time in them.
#[derive(Clone, Default)]
pub(super) struct Fingerprint(Sha256);

impl Fingerprint {
    pub fn of(messages: &[Message]) -> Self {
        messages.iter().fold(Self::default(), |so_far, message| match message {
            Message::User { text } | Message::Assistant(Reply { text, .. }) => so_far.then(text),
            Message::System { .. } | Message::Image(_) | Message::Tool { .. } => so_far,
        })
    }

    pub fn then(self, text: &str) -> Self {
        Self(self.0.chain_update(Sha256::digest(text.trim())))
    }

    pub fn finish(self) -> String {
        hex::encode(self.0.finalize())
    }
}
