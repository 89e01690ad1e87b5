//! From Hermes's rows to a history that every provider accepts: it begins with the user, and each
//! call has an id of its own and, straight after it, one result.

use std::collections::{BTreeMap, HashSet};

use jiff::Timestamp;
use serde_json::{Value, json};
use tenax_core::file::LARGEST_IMAGE;
use tenax_core::image::Image;
use tenax_core::tool::ToolCall;
use tenax_core::transcript::{Message, Reply};
use tenax_tools::SHELL;

use crate::database::time;
use crate::values::{is_off, items, text};

/// The prefix of message content that is JSON rather than plain text.
const STRUCTURED: &str = "\0json:";
const IMAGE_TYPES: [&str; 4] = ["image/jpeg", "image/png", "image/gif", "image/webp"];
const NO_BEGINNING: &str = "[The conversation's beginning is not recorded.]";
const NO_RESULT: &str = "The outcome of this call is unknown, since no result was recorded.";

#[derive(Default)]
pub struct Transcript {
    pub messages: Vec<(Message, Timestamp)>,
    /// The content of the images that the messages refer to, by key.
    pub images: BTreeMap<String, Image>,
    /// The number of rows that were left out, by reason.
    pub left_out: BTreeMap<&'static str, usize>,
    /// The id of the newest row that is a message.
    pub last_row: String,
}

pub struct History {
    transcript: Transcript,
    /// The time of the newest row that has one.
    time: Timestamp,
    call_ids: HashSet<String>,
    /// The calls of the newest reply.
    open_calls: Vec<OpenCall>,
}

struct OpenCall {
    their_id: Option<String>,
    id: String,
    result: Option<String>,
}

impl History {
    pub fn since(time: Timestamp) -> Self {
        Self { transcript: Transcript::default(), time, call_ids: HashSet::new(), open_calls: Vec::new() }
    }

    pub fn add(&mut self, row: &Value) {
        let role = row["role"].as_str().unwrap_or_default();
        // It notes the tools that were on offer, and is no message.
        if role == "session_meta" {
            return;
        }
        self.transcript.last_row = text(&row["id"]).unwrap_or_default();
        self.time = time(&row["timestamp"]).unwrap_or(self.time);
        match role {
            _ if is_off(&row["active"]) => self.leave_out("they were undone, or replaced by a summary"),
            "user" => self.add_prompt(row),
            "assistant" => self.add_reply(row),
            "tool" => self.add_result(row),
            _ => self.leave_out("they are not from the user, the agent or a tool"),
        }
    }

    pub fn finish(mut self) -> Transcript {
        self.close_calls();
        self.transcript
    }

    fn add_prompt(&mut self, row: &Value) {
        let (text, images) = self.content(row, true);
        if text.trim().is_empty() && images.is_empty() {
            return self.leave_out("they are empty");
        }
        self.close_calls();
        self.push(Message::User { text: if text.trim().is_empty() { "[An image]".into() } else { text } });
        for image in images {
            let reference = image.reference();
            self.transcript.images.insert(reference.key.clone(), image);
            self.push(Message::Image(reference));
        }
    }

    fn add_reply(&mut self, row: &Value) {
        let (text, _) = self.content(row, false);
        let written = row["tool_calls"].as_str().map_or(Ok(Value::Null), str::parse);
        let written =
            written.inspect_err(|_| self.leave_out("their tool calls can't be read")).unwrap_or_default();
        if text.trim().is_empty() && items(&written).is_empty() {
            return self.leave_out("they are empty");
        }
        self.close_calls();
        if self.transcript.messages.is_empty() {
            self.push(Message::User { text: NO_BEGINNING.into() });
        }
        let calls = items(&written).iter().map(|call| self.open_call(call)).collect();
        self.push(Message::Assistant(Reply { text, calls, ..Reply::default() }));
    }

    fn open_call(&mut self, call: &Value) -> ToolCall {
        let their_id = text(&call["id"]).or_else(|| text(&call["call_id"]));
        // Some servers number the calls of each reply afresh.
        let mut id = their_id.clone().unwrap_or_else(|| "call".into());
        while !self.call_ids.insert(id.clone()) {
            id = format!("{id}_{}", self.call_ids.len());
        }
        self.open_calls.push(OpenCall { their_id, id: id.clone(), result: None });

        let function = call.get("function").unwrap_or(call);
        let arguments = match &function["arguments"] {
            Value::String(written) => written.clone(),
            other => other.to_string(),
        };
        match text(&function["name"]).unwrap_or_default() {
            name if name == "terminal" => {
                ToolCall { id, name: SHELL.into(), arguments: for_shell(&arguments) }
            }
            name => ToolCall { id, name, arguments },
        }
    }

    fn add_result(&mut self, row: &Value) {
        let (answered, (result, _)) = (text(&row["tool_call_id"]), self.content(row, false));
        let fits = |call: &&mut OpenCall| {
            call.result.is_none()
                && (call.their_id == answered || call.their_id.is_none() || answered.is_none())
        };
        match self.open_calls.iter_mut().find(fits) {
            Some(call) => {
                call.result = Some(if result.trim().is_empty() { "(no output)".into() } else { result })
            }
            None => self.leave_out("they are results that answer no call"),
        }
    }

    fn close_calls(&mut self) {
        for OpenCall { id, result, .. } in std::mem::take(&mut self.open_calls) {
            self.push(Message::tool_result(id, result.unwrap_or_else(|| NO_RESULT.into())));
        }
    }

    fn content(&mut self, row: &Value, takes_images: bool) -> (String, Vec<Image>) {
        let written = row["content"].as_str().unwrap_or_default();
        let Some(json) = written.strip_prefix(STRUCTURED) else { return (written.into(), Vec::new()) };
        let Ok(structure) = json.parse::<Value>() else { return (json.into(), Vec::new()) };
        let (mut texts, mut images) = (Vec::new(), Vec::new());
        for part in items(structure.get("content").unwrap_or(&structure)) {
            match (part.as_str().or(part["text"].as_str()), image(part).filter(|_| takes_images)) {
                (Some(words), _) => texts.push(words.to_owned()),
                (_, Some(image)) => images.push(image),
                _ if part["type"].is_null() => texts.push(part.to_string()),
                _ => self.leave_out("they are attachments of a kind that a history here can't hold"),
            }
        }
        (texts.join("\n"), images)
    }

    fn push(&mut self, message: Message) {
        self.transcript.messages.push((message, self.time));
    }

    fn leave_out(&mut self, reason: &'static str) {
        *self.transcript.left_out.entry(reason).or_default() += 1;
    }
}

fn image(part: &Value) -> Option<Image> {
    let url = part["image_url"]["url"].as_str().or(part["image_url"].as_str())?;
    let (media_type, base64) = url.strip_prefix("data:")?.split_once(";base64,")?;
    let is_base64 = base64.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte));
    let is_taken = IMAGE_TYPES.contains(&media_type) && base64.len() <= LARGEST_IMAGE && is_base64;
    is_taken.then(|| Image { media_type: media_type.into(), base64: base64.into() })
}

/// Converts the arguments of Hermes's `terminal` tool to those of `shell`. A model copies the calls that it
/// sees, and `shell` refuses unknown arguments.
fn for_shell(arguments: &str) -> String {
    let theirs: Value = arguments.parse().unwrap_or_default();
    let command = theirs["command"].as_str().unwrap_or_default();
    let folder = text(&theirs["workdir"]).map(|folder| format!("cd '{}' && ", folder.replace('\'', r"'\''")));
    let mut ours = json!({ "command": folder.unwrap_or_default() + command });
    for (from, to) in [("timeout", "timeout_seconds"), ("background", "background")] {
        if !theirs[from].is_null() {
            ours[to] = theirs[from].clone();
        }
    }
    ours.to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn convert(rows: Value) -> (Value, usize) {
        let mut history = History::since(Timestamp::UNIX_EPOCH);
        items(&rows).iter().for_each(|row| history.add(row));
        let Transcript { messages, left_out, .. } = history.finish();
        (messages.iter().map(|(message, _)| json!(message)).collect(), left_out.values().sum())
    }

    #[test]
    fn calls_get_ids_of_their_own_and_results_in_their_order() {
        let call = |id: &str| json!({"id": id, "function": {"name": "look", "arguments": "{}"}});
        let ours = |id: &str| json!({"id": id, "name": "look", "arguments": "{}"});
        let (history, left_out) = convert(json!([
            {"role": "assistant", "tool_calls": json!([call("a"), call("b")]).to_string()},
            {"role": "tool", "tool_call_id": "b", "content": "second"},
            {"role": "tool", "tool_call_id": "z", "content": "stray"},
            {"role": "assistant", "tool_calls": json!([call("a")]).to_string()},
            {"role": "tool", "tool_call_id": "a", "content": ""},
            {"role": "assistant", "content": " "},
        ]));
        let expected = json!([
            {"role": "user", "text": NO_BEGINNING},
            {"role": "assistant", "text": "", "calls": [ours("a"), ours("b")]},
            {"role": "tool", "call_id": "a", "text": NO_RESULT},
            {"role": "tool", "call_id": "b", "text": "second"},
            {"role": "assistant", "text": "", "calls": [ours("a_2")]},
            {"role": "tool", "call_id": "a_2", "text": "(no output)"},
        ]);
        assert_eq!((history, left_out), (expected, 2));
    }

    #[test]
    fn structured_content_gives_its_words_and_its_images() {
        let parts = json!([
            {"type": "text", "text": "Look"},
            {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}},
            {"type": "image_url", "image_url": {"url": "https://example.org/cat.png"}},
        ]);
        let expected = json!([
            {"role": "user", "text": "Look"},
            Message::Image(Image { media_type: "image/png".into(), base64: "AAAA".into() }.reference()),
        ]);
        assert_eq!(
            convert(json!([{"role": "user", "content": format!("{STRUCTURED}{parts}")}])),
            (expected, 1)
        );
    }

    #[test]
    fn a_terminal_call_has_only_what_the_shell_takes() {
        let theirs = r#"{"command": "make", "workdir": "/srv/a b", "timeout": 60, "pty": true}"#;
        assert_eq!(for_shell(theirs), r#"{"command":"cd '/srv/a b' && make","timeout_seconds":60}"#);
    }
}
