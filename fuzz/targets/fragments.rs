//! A reply that is cut into events at any places comes out whole, in each wire format.

#![no_main]

use libfuzzer_sys::fuzz_target;
use serde_json::{Value, json};
use tenax_core::tool::ToolCall;
use tenax_fuzz::settings;
use tenax_fuzz::stream::{MODES, assemble};
use tenax_llm::ApiMode;

struct Script<'a> {
    thought: &'a str,
    text: String,
    calls: Vec<ToolCall>,
    piece_chars: usize,
    /// Each bit is a way in which a Chat Completions server departs from OpenAI's.
    quirks: usize,
}

fuzz_target!(|input: &[u8]| {
    let Some(([mode, piece_chars, quirks, end], rest)) = settings(input) else { return };
    let Ok(rest) = str::from_utf8(rest) else { return };
    let mut parts = rest.splitn(5, '§');
    let (thought, text) =
        (parts.next().unwrap_or_default(), format!("So {}", parts.next().unwrap_or_default()));
    if thought.contains("</think>") || text.contains("\n</think>") {
        return;
    }
    let call = |(value, number): (&str, u8)| ToolCall {
        id: format!("id{number}"),
        name: "shell".into(),
        arguments: json!({"command": value, "env": [{}, {"a": {}}]}).to_string(),
    };
    let calls = parts.zip(0..).map(call).collect();
    let script = Script { thought, text, calls, piece_chars: 1 + piece_chars % 32, quirks };

    let mode = MODES[mode % MODES.len()];
    let events = match mode {
        ApiMode::ChatCompletions => script.chat_completions(),
        ApiMode::Messages => script.messages(),
        ApiMode::Responses => script.responses(),
    };
    let body: String = events.iter().map(|event| format!("data: {event}\n\n")).collect();
    let (reply, _) = assemble(mode, body.as_bytes(), 8192).unwrap();
    let arguments = |calls: &[ToolCall]| Vec::from_iter(calls.iter().map(|call| call.arguments.clone()));
    assert_eq!((&reply.text, arguments(&reply.calls)), (&script.text, arguments(&script.calls)));

    let broken_off = &body.as_bytes()[..(body.trim_end().len() - 1) * end / 255];
    assert!(assemble(mode, broken_off, 8192).is_err(), "a part of a reply is no reply");
});

impl Script<'_> {
    fn pieces(&self, text: &str) -> Vec<String> {
        Vec::from_iter(text.chars()).chunks(self.piece_chars).map(String::from_iter).collect()
    }

    fn chat_completions(&self) -> Vec<Value> {
        let [repeats_name, repeats_id, has_no_id, has_no_index] =
            [1, 2, 4, 8].map(|bit| self.quirks & bit > 0);
        let content = self.pieces(&format!("<think>{}</think>\n{}", self.thought, self.text));
        let mut deltas: Vec<_> = content.iter().map(|piece| json!({"content": piece})).collect();
        for (index, call) in self.calls.iter().enumerate() {
            for (number, piece) in self.pieces(&call.arguments).iter().enumerate() {
                deltas.push(json!({"tool_calls": [{
                    "index": (!has_no_index).then_some(index),
                    "id": (!has_no_id && (number == 0 || repeats_id)).then_some(&call.id),
                    "function": {"name": (number == 0 || repeats_name).then_some(&call.name), "arguments": piece},
                }]}));
            }
        }
        let end = json!({"choices": [{"finish_reason": "stop"}], "usage": {"prompt_tokens": 1}});
        deltas.iter().map(|delta| json!({"choices": [{"delta": delta}]})).chain([end]).collect()
    }

    fn messages(&self) -> Vec<Value> {
        let words = [("thinking", self.thought), ("text", &self.text)];
        let words = words.map(|(kind, content)| (json!({"type": kind}), kind, content));
        let calls = self.calls.iter().map(|ToolCall { id, name, arguments }| {
            (json!({"type": "tool_use", "id": id, "name": name}), "partial_json", arguments.as_str())
        });
        let mut events = Vec::new();
        for (index, (block, field, content)) in words.into_iter().chain(calls).enumerate() {
            events.push(json!({"type": "content_block_start", "index": index, "content_block": block}));
            let delta =
                |piece| json!({"type": "content_block_delta", "index": index, "delta": {field: piece}});
            events.extend(self.pieces(content).iter().map(delta));
        }
        events.push(json!({"type": "message_delta", "delta": {"stop_reason": "end_turn"}}));
        events.push(json!({"type": "message_stop"}));
        events
    }

    fn responses(&self) -> Vec<Value> {
        let deltas = |kind: &'static str, content| {
            self.pieces(content).into_iter().map(move |piece| json!({"type": kind, "delta": piece}))
        };
        let mut events = Vec::from_iter(deltas("response.reasoning_summary_text.delta", self.thought));
        events.extend(deltas("response.output_text.delta", &self.text));
        for ToolCall { id, name, arguments } in &self.calls {
            events.extend(deltas("response.function_call_arguments.delta", arguments));
            let item = json!({"type": "function_call", "call_id": id, "name": name, "arguments": arguments});
            events.push(json!({"type": "response.output_item.done", "item": item}));
        }
        events.push(json!({"type": "response.completed"}));
        events
    }
}
