//! The fake's Messages route. Every reply opens with thinking that is signed over all before it.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::{Value, json};

use super::answer::ScriptedReply;
use super::call::{list, result_text, text};
use super::{Answer, Call};

/// Converts the request to the shape of Chat Completions, which is how scripts read it.
pub(super) fn read(body: &Value) -> Result<Value, &'static str> {
    body["max_tokens"].as_u64().ok_or("max_tokens: Field required")?;
    let has_choice =
        |tool: &Value| ["oneOf", "allOf", "anyOf"].iter().any(|key| tool["input_schema"].get(key).is_some());
    if list(&body["tools"]).iter().any(has_choice) {
        return Err("input_schema does not support oneOf, allOf, or anyOf at the top level");
    }
    let effort = body["output_config"]["effort"].as_str();
    if effort.is_some_and(|level| !["low", "medium", "high", "xhigh", "max"].contains(&level)) {
        return Err("output_config.effort: Input should be 'low', 'medium', 'high', 'xhigh' or 'max'");
    }
    let mut messages =
        Vec::from_iter(body.get("system").map(|system| json!({"role": "system", "content": system})));
    for (turn, signature) in list(&body["messages"]).iter().zip(signatures(body)) {
        let (mut said, mut calls) = (Vec::new(), Vec::new());
        for block in list(&turn["content"]) {
            match text(&block["type"]) {
                "text" if text(&block["text"]).trim().is_empty() => return Err("text content blocks must be non-empty"),
                "text" => said.push(text(&block["text"])),
                "thinking" if block["signature"] != signature => {
                    return Err("This thinking block is bound to a different conversation");
                }
                "tool_use" => calls.push(json!({
                    "id": block["id"], "function": {"name": block["name"], "arguments": block["input"].to_string()},
                })),
                "tool_result" if !said.is_empty() => return Err("tool_result blocks must come first"),
                "tool_result" => {
                    messages.push(json!({"role": "tool", "tool_call_id": block["tool_use_id"], "content": result_text(&block["content"], ["text", "image"])?}));
                }
                _ => {}
            }
        }
        if !(said.is_empty() && calls.is_empty()) {
            messages.push(json!({"role": turn["role"], "content": said.join("\n\n"), "tool_calls": calls}));
        }
    }
    Ok(json!({"model": body["model"], "messages": messages}))
}

pub(super) fn answer(said: ScriptedReply, call: &Call) -> Answer {
    let body: Value = call.raw.parse().unwrap_or_default();
    let signature = signatures(&body).pop();
    let (block, deltas, stop_reason) = match said {
        ScriptedReply::Text(text) => {
            let words = text.split_inclusive(' ').map(|word| json!({"type": "text_delta", "text": word}));
            (json!({"type": "text", "text": ""}), words.collect(), "end_turn")
        }
        ScriptedReply::Call { id, name, arguments } => (
            json!({"type": "tool_use", "id": id, "name": name, "input": {}}),
            vec![json!({"type": "input_json_delta", "partial_json": arguments})],
            "tool_use",
        ),
    };
    let usage = json!({"input_tokens": 50, "cache_creation_input_tokens": 50, "cache_read_input_tokens": 800, "output_tokens": 1});
    let opening = [
        json!({"type": "message_start", "message": {"usage": usage}}),
        json!({"type": "content_block_start", "index": 0, "content_block": {"type": "thinking", "thinking": ""}}),
        json!({"type": "ping"}),
        json!({"type": "content_block_delta", "index": 0, "delta": {"type": "signature_delta", "signature": signature}}),
        json!({"type": "content_block_start", "index": 1, "content_block": block}),
    ];
    let deltas =
        deltas.into_iter().map(|delta| json!({"type": "content_block_delta", "index": 1, "delta": delta}));
    Answer::events(opening.into_iter().chain(deltas).chain([
        json!({"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": {"output_tokens": 100}}),
        json!({"type": "message_stop"}),
    ]))
}

/// Returns the signature for a reply in the place of each message, and for one after the last.
fn signatures(body: &Value) -> Vec<String> {
    let mut hasher = DefaultHasher::new();
    let sign = |part: &Value| {
        part.hash(&mut hasher);
        hasher.finish().to_string()
    };
    [&body["system"], &body["tools"]].into_iter().chain(list(&body["messages"])).map(sign).skip(1).collect()
}
