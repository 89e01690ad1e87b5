//! The traits of a wire format, and the code that all formats share.

use std::borrow::Cow;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::mem;

use serde_json::{Map, Value};
use tenax_core::tool::ToolCall;
use tenax_core::transcript::{Message, Reply};
use tenax_core::usage::Usage;

use crate::cause::Cause;
use crate::config::OutputCapName;
use crate::failure::Failure;
use crate::model::{Delta, Request};
use crate::refusal;
use crate::think::{ThinkFilter, after_unopened_block};

/// The most bytes in one reply. It is about a million tokens, several times what any model writes at once.
const LARGEST_REPLY: usize = 4 << 20;
const LONGEST_NAME: usize = 64;
const LONGEST_ID: usize = 40;
pub(crate) const MOST_CALLS: usize = 256;

pub(crate) trait Format: Send + Sync {
    /// Returns the request's path below the base URL.
    fn path(&self) -> &'static str;

    /// Returns the request's body. Each body must extend the one before it, or the provider's prompt cache is
    /// lost. `cap_name` is for a format whose servers disagree on the name of the output limit.
    fn body(&self, request: Request<'_>, cap_name: OutputCapName) -> String;

    fn reader(&self) -> Box<dyn Reader + '_>;
}

/// A reader of one response into a [`Draft`].
pub(crate) trait Reader: Send {
    /// Reads one event, and returns whether it was the proper end of the response.
    fn event(&mut self, data: &[u8], draft: &mut Draft<'_>) -> Result<bool, Failure>;

    /// Reads a response that came as one document instead of a stream.
    fn document(&mut self, document: &[u8], _: &mut Draft<'_>) -> Result<(), Failure> {
        Err(unexpected_document(document))
    }

    /// Returns whether the reply is complete even if the stream closes now, without its final event.
    fn may_close(&self, _: &Draft<'_>) -> bool {
        false
    }

    /// Returns the reply to `history`, once the response has ended properly.
    fn reply(&mut self, history: &[Message], draft: &mut Draft<'_>) -> Result<Reply, Failure>;
}

/// The reply that is being written.
pub(crate) struct Draft<'a> {
    on_delta: &'a (dyn Fn(Delta) + Sync),
    /// A function that is told each new value of `bytes`.
    on_growth: &'a (dyn Fn(usize) + Sync),
    think: ThinkFilter,
    /// All the text that `on_delta` has been shown.
    pub text: String,
    /// The size of the text, the reasoning and the calls.
    pub bytes: usize,
    /// The usage that the provider reported.
    pub usage: Option<Usage>,
}

impl<'a> Draft<'a> {
    pub fn new(on_delta: &'a (dyn Fn(Delta) + Sync), on_growth: &'a (dyn Fn(usize) + Sync)) -> Self {
        Self {
            on_delta,
            on_growth,
            think: ThinkFilter::default(),
            text: String::new(),
            bytes: 0,
            usage: None,
        }
    }

    pub fn grow(&mut self, bytes: usize) -> Result<(), Failure> {
        self.bytes += bytes;
        (self.on_growth)(self.bytes);
        if self.bytes > LARGEST_REPLY { Err(Cause::TooLarge.into()) } else { Ok(()) }
    }

    /// Adds to the reply's text, and shows the part that is not reasoning.
    pub fn show(&mut self, text: &str) {
        let reply = self.think.push(text);
        self.show_unfiltered(&reply);
    }

    fn show_unfiltered(&mut self, text: &str) {
        if !text.is_empty() {
            self.text += text;
            (self.on_delta)(Delta::Text(text.to_owned()));
        }
    }

    /// Withdraws the text shown so far.
    pub fn discard(&mut self) {
        if !mem::take(&mut self.text).is_empty() {
            (self.on_delta)(Delta::Discarded);
        }
    }

    /// Returns the finished reply. Text that was cut short is kept, but a call that was cut short must never
    /// run.
    pub fn finish(&mut self, calls: Vec<ToolCall>, cut_short: bool) -> Result<Reply, Failure> {
        let held = mem::take(&mut self.think).finish();
        self.show_unfiltered(&held);
        if let Some(reply) = after_unopened_block(&self.text).map(str::to_owned) {
            self.discard();
            self.show_unfiltered(&reply);
        }
        match (self.text.trim().is_empty(), calls.len()) {
            (true, _) | (_, 1..) if cut_short => Err(Cause::CutOff.into()),
            (true, 0) => Err(Cause::Empty.into()),
            _ => Ok(Reply {
                text: mem::take(&mut self.text),
                calls,
                is_cut_off: cut_short,
                ..Reply::default()
            }),
        }
    }
}

/// Completes a call that follows `earlier` ones in a reply to `history`, and gives it an id that is new to
/// both.
pub(crate) fn finalize_call(
    mut call: ToolCall,
    earlier: &[ToolCall],
    history: &[Message],
) -> Result<ToolCall, Failure> {
    if earlier.len() == MOST_CALLS {
        return Err(Cause::TooLarge.into());
    }
    let is_taken = |id: &String| {
        let answers = |message: &Message| matches!(message, Message::Tool { call_id, .. } if call_id == id);
        earlier.iter().any(|call| call.id == *id) || history.iter().any(answers)
    };
    let mut number = history.len();
    while call.id.is_empty() || is_taken(&call.id) {
        call.id = format!("call_{number}_{}", earlier.len());
        number += 1;
    }
    if call.arguments.trim().is_empty() {
        call.arguments = "{}".to_owned();
    }
    Ok(call)
}

pub(crate) fn encoded(body: &impl serde::Serialize) -> String {
    serde_json::to_string(body).expect("every key in a request is a string")
}

pub(crate) fn parse_event<T: serde::de::DeserializeOwned>(data: &[u8]) -> Result<T, Failure> {
    serde_json::from_slice(data)
        .map_err(|error| Failure::new(Cause::BrokenOff, format!("an unreadable event: {error}")))
}

pub(crate) fn unexpected_document(document: &[u8]) -> Failure {
    let failure = refusal::from_stream(&refusal::json_or_text(document));
    if failure.status.is_some() { failure } else { Failure::new(Cause::NotUnderstood, failure.detail) }
}

/// Returns the reply's replay data, if `origin` wrote it.
pub(crate) fn own_replay<'a>(reply: &'a Reply, origin: &str) -> Option<&'a Value> {
    reply.replay.as_ref().filter(|replay| replay.origin == origin).map(|replay| &replay.data)
}

/// Returns a call's name and arguments in a form that any server accepts. A malformed call would be refused
/// on every later request, and its result has already said what was wrong.
pub(crate) fn well_formed(call: &ToolCall) -> (&str, &str) {
    (
        if is_portable(&call.name, LONGEST_NAME) { &call.name } else { "invalid_name" },
        if is_object(&call.arguments) { &call.arguments } else { "{}" },
    )
}

/// Returns a call id that any server accepts. OpenAI and Claude refuse some of those that other models write.
pub(crate) fn portable_id(id: &str) -> Cow<'_, str> {
    if is_portable(id, LONGEST_ID) {
        return id.into();
    }
    let mut hasher = DefaultHasher::new();
    id.hash(&mut hasher);
    format!("call_{:016x}", hasher.finish()).into()
}

pub(crate) fn is_object(arguments: &str) -> bool {
    serde_json::from_str::<Map<String, Value>>(arguments).is_ok()
}

/// Returns a field's string, or an empty one if it is anything else.
pub(crate) fn text_of(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn is_portable(word: &str, longest: usize) -> bool {
    (1..=longest).contains(&word.len())
        && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-'))
}
