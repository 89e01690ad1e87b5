//! The fake's Responses route. It stores nothing, and every reply opens with reasoning.

use serde_json::{Value, json};

use super::answer::ScriptedReply;
use super::call::{list, result_text, text};
use super::{Answer, Call};

const ENCRYPTED: &str = "gAAAA-reasoning";

/// Converts the request to the shape of Chat Completions, which is how scripts read it.
pub(super) fn read(body: &Value) -> Result<Value, &'static str> {
    let mut messages: Vec<Value> = Vec::new();
    for item in list(&body["input"]) {
        let content = item["content"].as_str().or(item["content"][0]["text"].as_str()).unwrap_or_default();
        let mut message = match text(&item["type"]) {
            "reasoning" if item["encrypted_content"] == ENCRYPTED => continue,
            "reasoning" => {
                return Err("Item not found. Items are not persisted when `store` is set to false.");
            }
            "function_call" => json!({"role": "assistant", "content": "", "tool_calls": [
                {"id": item["call_id"], "function": {"name": item["name"], "arguments": item["arguments"]}},
            ]}),
            "function_call_output" => {
                json!({"role": "tool", "tool_call_id": item["call_id"], "content": result_text(&item["output"], ["input_text", "input_image"])?})
            }
            _ => json!({"role": item["role"], "content": content}),
        };
        // Here roles need not alternate.
        if let Some(last) = messages.pop_if(|last| last["role"] == message["role"] && last["role"] != "tool")
        {
            message["content"] = format!("{}\n\n{content}", text(&last["content"])).into();
            message["tool_calls"] = [list(&last["tool_calls"]), list(&message["tool_calls"])].concat().into();
        }
        messages.push(message);
    }
    Ok(json!({"model": body["model"], "messages": messages}))
}

pub(super) fn answer(said: ScriptedReply, call: &Call) -> Answer {
    let encrypted = call.raw.contains("reasoning.encrypted_content").then_some(ENCRYPTED);
    let reasoning = json!({"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": encrypted});
    let (deltas, item) = match said {
        ScriptedReply::Text(text) => (
            text.split_inclusive(' ')
                .map(|word| json!({"type": "response.output_text.delta", "delta": word}))
                .collect(),
            json!({"type": "message", "role": "assistant", "phase": "final_answer", "content": [{"type": "output_text", "text": text}]}),
        ),
        ScriptedReply::Call { id, name, arguments } => (
            vec![json!({"type": "response.function_call_arguments.delta", "delta": arguments})],
            json!({"type": "function_call", "id": "fc_1", "call_id": id, "name": name, "arguments": arguments}),
        ),
    };
    let done = |item| json!({"type": "response.output_item.done", "item": item});
    let usage = json!({"input_tokens": 900, "input_tokens_details": {"cached_tokens": 800, "cache_write_tokens": 50}, "output_tokens": 100});
    let completed = json!({"type": "response.completed", "response": {"usage": usage}});
    Answer::events([done(reasoning)].into_iter().chain(deltas).chain([done(item), completed]))
}
