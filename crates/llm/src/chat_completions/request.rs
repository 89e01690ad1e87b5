//! Writing a request.
//!
//! A message's bytes depend only on that message and the dialect, and the messages come last, so each
//! request extends the one before it and the provider's prompt cache holds.

use std::borrow::Cow;
use std::mem;

use serde::{Serialize, Serializer};
use serde_json::{Map, Value, json};
use tenax_core::effort::Effort;
use tenax_core::image::ImageRef;
use tenax_core::tool::{Schema, ToolSpec};
use tenax_core::transcript::{Message, Reply};

use super::{Dialect, REPLAY_CALLS, REPLAY_MESSAGE};
use crate::config::OutputCapName;
use crate::format::{encoded, own_replay, portable_id, well_formed};
use crate::model::Request;
use crate::upload::data_url;

/// A tool's message can hold only text, and nothing may come between the results of one reply. So their
/// images follow the last result, in the user's role and under this line.
const SHOWN_BY_TOOLS: &str =
    "[These images are from the tool results above, in order. The user did not send them.]";

#[derive(Serialize)]
struct Body<'a> {
    model: &'a str,
    stream: bool,
    stream_options: StreamOptions,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_tokens: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_completion_tokens: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reasoning_effort: Option<Effort>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reasoning: Option<Reasoning>,
    /// The cache marker. At the top level the provider moves it along, so no message has to change.
    #[serde(skip_serializing_if = "Option::is_none")]
    cache_control: Option<CacheControl>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Tool<'a>>,
    messages: Vec<Entry<'a>>,
}

#[derive(Serialize)]
struct Reasoning {
    effort: Effort,
}

#[derive(Serialize)]
struct StreamOptions {
    include_usage: bool,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "ephemeral")]
struct CacheControl {}

#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
struct Tool<'a> {
    function: Definition<'a>,
}

#[derive(Serialize)]
struct Definition<'a> {
    name: &'a str,
    description: &'a str,
    parameters: &'a Schema,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Role {
    System,
    User,
    Assistant,
    Tool,
}

#[derive(Serialize)]
struct Entry<'a> {
    role: Role,
    #[serde(skip_serializing_if = "Option::is_none")]
    tool_call_id: Option<Cow<'a, str>>,
    content: Content<'a>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tool_calls: Vec<Call<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reasoning_content: Option<&'static str>,
    #[serde(flatten)]
    replayed: Option<&'a Map<String, Value>>,
}

#[derive(Default)]
struct Content<'a> {
    text: Option<Cow<'a, str>>,
    images: Vec<&'a ImageRef>,
}

/// Content is written as a list of parts only where it must be, since some servers accept only a string.
impl Serialize for Content<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.images.is_empty() {
            return self.text.serialize(serializer);
        }
        let text = self.text.iter().map(|text| json!({"type": "text", "text": text}));
        let images =
            self.images.iter().map(|it| json!({"type": "image_url", "image_url": {"url": data_url(it)}}));
        serializer.collect_seq(text.chain(images))
    }
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
struct Call<'a> {
    id: Cow<'a, str>,
    function: Invocation<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    extra_content: Option<Cow<'a, Value>>,
}

#[derive(Serialize)]
struct Invocation<'a> {
    name: &'a str,
    arguments: &'a str,
}

impl Dialect {
    pub(super) fn write(&self, request: Request<'_>, cap_name: OutputCapName) -> String {
        let cap = |name| request.max_output_tokens.filter(|_| cap_name == name);
        let has_tools = !request.tools.is_empty();
        let effort = request.effort.or((self.reasons_by_default && has_tools).then_some(Effort::None));
        let body = Body {
            model: &self.model,
            stream: true,
            stream_options: StreamOptions { include_usage: true },
            max_tokens: cap(OutputCapName::MaxTokens),
            max_completion_tokens: cap(OutputCapName::MaxCompletionTokens),
            reasoning_effort: effort.filter(|_| !self.nests_effort),
            reasoning: effort.filter(|_| self.nests_effort).map(|effort| Reasoning { effort }),
            // A cache write costs extra, and a call without tools, like the judge's, is never extended.
            cache_control: (self.marks_cache && has_tools).then_some(CacheControl {}),
            tools: request.tools.iter().copied().map(Tool::new).collect(),
            messages: self.entries(request.messages),
        };
        encoded(&body)
    }

    /// Converts the history to request messages. Local chat templates want one leading system message, and
    /// then roles that alternate.
    fn entries<'a>(&self, messages: &'a [Message]) -> Vec<Entry<'a>> {
        let mut entries: Vec<Entry<'a>> = Vec::with_capacity(messages.len());
        let mut shown_by_tools = Vec::new();
        for (position, message) in messages.iter().enumerate() {
            let is_leading = entries.last().is_none_or(|last| last.role == Role::System);
            let mut entry = match message {
                Message::System { text } if is_leading => Entry::new(Role::System, text),
                Message::System { text } | Message::User { text } => Entry::new(Role::User, text),
                Message::Image(image) => Entry {
                    content: Content { text: None, images: vec![image] },
                    ..Entry::new(Role::User, "")
                },
                Message::Assistant(reply) => self.assistant(reply),
                Message::Tool { call_id, text, images } => {
                    let tool_call_id = Some(self.call_id(call_id));
                    let content = Content { text: Some(text.into()), ..Content::default() };
                    entries.push(Entry { tool_call_id, content, ..Entry::new(Role::Tool, "") });
                    shown_by_tools.extend(images);
                    let is_last_result = !matches!(messages.get(position + 1), Some(Message::Tool { .. }));
                    if !is_last_result || shown_by_tools.is_empty() {
                        continue;
                    }
                    let content =
                        Content { text: Some(SHOWN_BY_TOOLS.into()), images: mem::take(&mut shown_by_tools) };
                    Entry { content, ..Entry::new(Role::User, "") }
                }
            };
            if entry.content.text.is_none() && entry.content.images.is_empty() && entry.tool_calls.is_empty()
            {
                continue;
            }
            if let Some(earlier) =
                entries.pop_if(|last| last.role == entry.role && last.tool_calls.is_empty())
            {
                let texts = earlier.content.text.into_iter().chain(entry.content.text);
                entry.content.text = texts.reduce(|first, second| first + "\n\n" + second);
                entry.content.images.splice(..0, earlier.content.images);
            }
            entries.push(entry);
        }
        entries
    }

    fn assistant<'a>(&self, reply: &'a Reply) -> Entry<'a> {
        let own = own_replay(reply, &self.origin);
        let replayed = own.and_then(|replay| replay[REPLAY_MESSAGE].as_object());
        let calls = reply.calls.iter().enumerate().map(|(position, call)| {
            let extra = own.and_then(|replay| replay[REPLAY_CALLS].get(&call.id)).map(Cow::Borrowed);
            // Gemini signs only the first of parallel calls.
            let placeholder = || (self.needs_signatures && position == 0).then(unsigned);
            let (name, arguments) = well_formed(call);
            let function = Invocation { name, arguments };
            Call { id: self.call_id(&call.id), function, extra_content: extra.or_else(placeholder) }
        });
        let has_reasoning = replayed.is_some_and(|fields| fields.contains_key("reasoning_content"));
        Entry {
            tool_calls: calls.collect(),
            reasoning_content: (self.needs_reasoning_content && !has_reasoning).then_some(""),
            replayed,
            ..Entry::new(Role::Assistant, &reply.text)
        }
    }

    fn call_id<'a>(&self, id: &'a str) -> Cow<'a, str> {
        if self.needs_portable_ids { portable_id(id) } else { id.into() }
    }
}

impl<'a> Tool<'a> {
    fn new(ToolSpec { name, description, parameters }: &'a ToolSpec) -> Self {
        Self { function: Definition { name, description, parameters } }
    }
}

impl<'a> Entry<'a> {
    fn new(role: Role, text: &'a str) -> Self {
        // Claude refuses blank text.
        let content =
            Content { text: (!text.trim_start().is_empty()).then_some(text.into()), images: Vec::new() };
        Self {
            role,
            tool_call_id: None,
            content,
            tool_calls: Vec::new(),
            reasoning_content: None,
            replayed: None,
        }
    }
}

fn unsigned<'a>() -> Cow<'a, Value> {
    Cow::Owned(json!({"google": {"thought_signature": "skip_thought_signature_validator"}}))
}
