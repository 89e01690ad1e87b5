//! A session's history, as it is stored and as it is replayed to a model.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

use crate::image::ImageRef;
use crate::tool::ToolCall;

/// The words with which Tenax's own part of a goal's first prompt begins. That part may tell of other chats' goals.
pub const GOAL_BRIEFING: &str = "\n\n[That is your standing goal.";

/// The author of a message in the user's role. A model is not told, but people are shown the difference.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    /// A person, or a program that speaks for one.
    #[default]
    Person,
    /// A scheduled job.
    Job,
    /// A goal that goes on by itself.
    Continuation,
    /// A compaction, which put this summary in the place of the conversation.
    Summary,
    /// Tenax, which corrects the model or tells it what has happened.
    Note,
}

/// One entry of a session's history.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "role", rename_all = "snake_case")]
pub enum Message {
    System {
        text: String,
    },
    User {
        text: String,
    },
    /// An image that came with the user's message before it.
    Image(ImageRef),
    Assistant(Reply),
    Tool {
        call_id: String,
        text: String,
        /// What the tool showed the model, such as a screenshot.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        images: Vec<ImageRef>,
    },
}

impl Message {
    /// Returns the result of a call that showed no image.
    pub fn tool_result(call_id: impl Into<String>, text: impl Into<String>) -> Self {
        Self::Tool { call_id: call_id.into(), text: text.into(), images: Vec::new() }
    }

    pub fn images(&self) -> &[ImageRef] {
        match self {
            Self::Image(image) => std::slice::from_ref(image),
            Self::Tool { images, .. } => images,
            Self::System { .. } | Self::User { .. } | Self::Assistant(_) => &[],
        }
    }

    /// Returns the message as a model is sent it. What a person, a job or a goal has said ends in its time.
    pub fn dated(self, origin: Origin, at: Timestamp, zone: &TimeZone) -> Self {
        match (self, origin) {
            (Self::User { text }, Origin::Person | Origin::Job | Origin::Continuation) => Self::User {
                text: format!("{text}\n\n[{}]", zone.to_datetime(at).strftime("%A %Y-%m-%d %H:%M")),
            },
            (message, _) => message,
        }
    }
}

/// What a model said in one call.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    pub text: String,
    /// The tool calls. Their ids differ from each other, and none is empty.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<ToolCall>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replay: Option<Replay>,
    /// What the provider counted for the whole conversation, up to the end of this reply.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub context_tokens: Option<u64>,
    /// The text ends early, because the model reached its output limit.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_cut_off: bool,
}

/// What a provider wants back unchanged with a reply, such as reasoning and signatures.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Replay {
    /// The provider and model that wrote it. No other is sent it.
    pub origin: String,
    pub data: serde_json::Value,
}

/// Returns the calls of the newest reply that have no result yet, in order.
pub fn unanswered_calls(history: &[Message]) -> Vec<ToolCall> {
    let results = history.iter().rev().take_while(|message| matches!(message, Message::Tool { .. })).count();
    match history.iter().rev().nth(results) {
        // Calls run one after another, so the results so far belong to the first of them.
        Some(Message::Assistant(reply)) => reply.calls.iter().skip(results).cloned().collect(),
        _ => Vec::new(),
    }
}
