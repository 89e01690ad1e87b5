//! Anthropic's Messages format.
//!
//! Claude binds its signed thinking to everything before it, so a reply's blocks are stored as they
//! came and sent back unchanged.

mod reader;

use serde_json::{Value, json};
use tenax_core::effort::Effort;
use tenax_core::image::ImageRef;
use tenax_core::tool::{ToolCall, ToolSpec};
use tenax_core::transcript::{Message, Reply};

use crate::config::OutputCapName;
use crate::endpoint::Endpoint;
use crate::format::{Format, Reader, encoded, own_replay, portable_id, well_formed};
use crate::model::Request;
use crate::upload::placeholder;

/// The default for `max_tokens`, which is required and includes thinking. Every current model allows this
/// much.
const DEFAULT_OUTPUT_TOKENS: u32 = 32_000;

pub(crate) struct Messages {
    model: String,
    origin: String,
}

impl Messages {
    pub fn of(endpoint: &Endpoint) -> Self {
        Self { model: endpoint.model.clone(), origin: format!("{} messages", endpoint.origin()) }
    }
}

impl Format for Messages {
    fn path(&self) -> &'static str {
        "/messages"
    }

    fn body(&self, request: Request<'_>, _: OutputCapName) -> String {
        let max_tokens = request.max_output_tokens.unwrap_or(DEFAULT_OUTPUT_TOKENS);
        let mut body = json!({ "model": self.model, "stream": true, "max_tokens": max_tokens });
        match request.effort {
            None => {}
            Some(Effort::None) => body["thinking"] = json!({ "type": "disabled" }),
            Some(effort) => {
                body["thinking"] = json!({ "type": "adaptive" });
                // Claude's lowest level is `low`.
                body["output_config"] = json!({ "effort": effort.max(Effort::Low) });
            }
        }
        // A cache write costs extra, and a call without tools, like the judge's, is never extended.
        if !request.tools.is_empty() {
            body["cache_control"] = json!({ "type": "ephemeral" });
            body["tools"] = request.tools.iter().copied().map(tool).collect();
        }
        let mut messages = request.messages;
        if let [Message::System { text }, rest @ ..] = messages {
            (body["system"], messages) = (text.as_str().into(), rest);
        }
        body["messages"] = turns(messages, &self.origin);
        encoded(&body)
    }

    fn reader(&self) -> Box<dyn Reader + '_> {
        Box::new(reader::Blocks::new(&self.origin))
    }
}

fn tool(ToolSpec { name, description, parameters }: &ToolSpec) -> Value {
    json!({ "name": name, "description": description, "input_schema": parameters })
}

/// Converts the history to request messages. The results of a reply's calls must all be in the one message
/// after it.
fn turns(messages: &[Message], origin: &str) -> Value {
    let mut turns: Vec<(&str, Vec<Value>)> = Vec::new();
    for message in messages {
        let (role, blocks) = match message {
            Message::System { text } | Message::User { text } => ("user", text_block(text).collect()),
            Message::Image(image) => ("user", vec![image_block(image)]),
            Message::Assistant(reply) => ("assistant", assistant_blocks(reply, origin)),
            Message::Tool { call_id, text, images } => ("user", vec![result_block(call_id, text, images)]),
        };
        match turns.last_mut() {
            Some((last_role, earlier)) if *last_role == role => earlier.extend(blocks),
            _ if blocks.is_empty() => {}
            _ => turns.push((role, blocks)),
        }
    }
    // `json!` would copy the whole conversation once more.
    let turn =
        |(role, content)| Value::from_iter([("role", Value::from(role)), ("content", Value::Array(content))]);
    turns.into_iter().map(turn).collect()
}

fn assistant_blocks(reply: &Reply, origin: &str) -> Vec<Value> {
    match own_replay(reply, origin).and_then(Value::as_array) {
        Some(blocks) => blocks.clone(),
        None => text_block(&reply.text).chain(reply.calls.iter().map(call_block)).collect(),
    }
}

/// Returns a text block, or nothing for a blank text, which would be refused.
fn text_block(text: &str) -> impl Iterator<Item = Value> {
    (!text.trim().is_empty()).then(|| json!({ "type": "text", "text": text })).into_iter()
}

fn image_block(image: &ImageRef) -> Value {
    let source = json!({ "type": "base64", "media_type": image.media_type, "data": placeholder(image) });
    json!({ "type": "image", "source": source })
}

fn result_block(call_id: &str, text: &str, images: &[ImageRef]) -> Value {
    let content: Value = if images.is_empty() {
        text.into()
    } else {
        text_block(text).chain(images.iter().map(image_block)).collect()
    };
    json!({ "type": "tool_result", "tool_use_id": portable_id(call_id), "content": content })
}

fn call_block(call: &ToolCall) -> Value {
    let (name, arguments) = well_formed(call);
    let input: Value = arguments.parse().unwrap_or_default();
    json!({ "type": "tool_use", "id": portable_id(&call.id), "name": name, "input": input })
}
