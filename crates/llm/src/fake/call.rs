//! A request as the fake provider received it.

use std::collections::HashSet;

use axum::http::HeaderMap;
use serde_json::{Map, Value};

#[derive(Clone, Debug)]
pub struct Call {
    /// The request in the shape of Chat Completions, whatever format it came in.
    pub body: Value,
    /// The body, byte for byte.
    pub raw: String,
    /// The bearer token.
    pub key: Option<String>,
    pub headers: HeaderMap,
}

impl Call {
    pub fn model(&self) -> &str {
        text(&self.body["model"])
    }

    pub fn messages(&self) -> &[Value] {
        list(&self.body["messages"])
    }

    /// Returns the text of the newest message, without its time.
    pub fn last_text(&self) -> &str {
        self.messages().last().map_or("", |message| undated(text(&message["content"])))
    }

    /// Returns whether the newest message is a tool's result.
    pub fn after_tool(&self) -> bool {
        self.messages().last().is_some_and(|message| message["role"] == "tool")
    }

    /// Finds what the strictest of the real servers would answer with 400.
    pub(super) fn check(&self) -> Result<(), &'static str> {
        let require = |holds: bool, fault| holds.then_some(()).ok_or(fault);
        require(!self.model().is_empty() && !self.messages().is_empty(), "model and messages are required")?;
        require(self.body.get("tools").is_none_or(|tools| !list(tools).is_empty()), "tools is empty")?;
        let (mut seen, mut owed) = (HashSet::new(), HashSet::new());
        let mut previous_role = None;
        for message in self.messages() {
            let role = text(&message["role"]);
            let previous_role = previous_role.replace(role);
            if role == "tool" {
                require(owed.remove(text(&message["tool_call_id"])), "a tool result answers no call")?;
                let has_image = list(&message["content"]).iter().any(|part| part["type"] == "image_url");
                require(!has_image, "image URLs are only allowed for messages with role 'user'")?;
                continue;
            }
            require(owed.is_empty(), "a tool call has no result")?;
            require(previous_role != Some(role), "conversation roles must alternate")?;
            require(role != "system" || previous_role.is_none(), "a system message must come first")?;
            let calls = list(&message["tool_calls"]);
            let has_content =
                !text(&message["content"]).trim().is_empty() || !list(&message["content"]).is_empty();
            require(!calls.is_empty() || has_content, "a message is empty")?;
            for call in calls {
                let (id, function) = (text(&call["id"]), &call["function"]);
                require(!id.is_empty() && seen.insert(id), "tool call ids must be unique")?;
                require(!text(&function["name"]).is_empty(), "a tool call has no name")?;
                let arguments = serde_json::from_str::<Map<String, Value>>(text(&function["arguments"]));
                require(arguments.is_ok(), "a tool call's arguments are not a JSON object")?;
                owed.insert(id);
            }
        }
        require(owed.is_empty(), "a tool call has no result")
    }
}

pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(super) fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Returns the text of a tool's result, which is a string or a list of parts of the `types` that the format has.
pub(super) fn result_text(content: &Value, types: [&str; 2]) -> Result<String, &'static str> {
    let parts = list(content);
    if !parts.iter().all(|part| types.contains(&text(&part["type"]))) {
        return Err("a tool result has a part of an unknown type");
    }
    Ok(parts.iter().map(|part| text(&part["text"])).chain([text(content)]).collect())
}

/// Returns a message without the time with which it ends, if it has one.
pub fn undated(text: &str) -> &str {
    let is_time =
        |end: &str| end.split_once("day ").is_some_and(|(_, time)| time.len() == "2026-01-01 00:00]".len());
    text.rsplit_once("\n\n[").filter(|(_, end)| is_time(end)).map_or(text, |(said, _)| said)
}
