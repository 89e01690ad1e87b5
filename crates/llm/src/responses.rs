//! OpenAI's Responses format, with nothing stored at the provider: its reasoning comes back
//! encrypted, is kept with the reply, and is sent again with each later request.

use std::mem;

use serde_json::{Value, json};
use tenax_core::image::ImageRef;
use tenax_core::tool::{ToolCall, ToolSpec};
use tenax_core::transcript::{Message, Replay, Reply};
use tenax_core::usage::Usage;

use crate::cause::Cause;
use crate::config::OutputCapName;
use crate::endpoint::Endpoint;
use crate::failure::Failure;
use crate::format::{
    Draft, Format, Reader, encoded, finalize_call, own_replay, parse_event, portable_id, text_of, well_formed,
};
use crate::model::Request;
use crate::provider::Provider;
use crate::upload::data_url;
use crate::{billing, refusal};

/// The group of all tools on a ChatGPT plan.
const NAMESPACE: &str = "tenax";

pub(crate) struct Responses {
    model: String,
    origin: String,
    /// Whether a ChatGPT plan pays. It refuses system messages, an output limit and tools outside a namespace.
    is_on_plan: bool,
}

impl Responses {
    pub fn of(endpoint: &Endpoint) -> Self {
        Self {
            model: endpoint.model.clone(),
            origin: format!("{} responses", endpoint.origin()),
            is_on_plan: endpoint.provider == Provider::ChatGpt,
        }
    }
}

impl Format for Responses {
    fn path(&self) -> &'static str {
        "/responses"
    }

    fn body(&self, request: Request<'_>, _: OutputCapName) -> String {
        let mut body = json!({ "model": self.model, "stream": true, "store": false });
        // The GPT-4 family does not reason, and refuses to be asked for it.
        if !self.model.starts_with("gpt-4") {
            body["include"] = json!(["reasoning.encrypted_content"]);
        }
        if let Some(effort) = request.effort {
            body["reasoning"] = json!({ "effort": effort });
        }
        if let Some(cap) = request.max_output_tokens.filter(|_| !self.is_on_plan) {
            body["max_output_tokens"] = cap.into();
        }
        if !request.tools.is_empty() {
            body["tools"] = request.tools.iter().copied().map(tool).collect();
        }
        body["input"] = request.messages.iter().flat_map(|message| items(message, &self.origin)).collect();
        if self.is_on_plan {
            adapt_to_plan(&mut body);
        }
        encoded(&body)
    }

    fn reader(&self) -> Box<dyn Reader + '_> {
        Box::new(Items { origin: &self.origin, done: Vec::new(), cut_short: false })
    }
}

fn adapt_to_plan(body: &mut Value) {
    if let Some(tools) = body.get_mut("tools") {
        *tools = json!([{ "type": "namespace", "name": NAMESPACE, "description": "Your tools.", "tools": tools.take() }]);
    }
    for item in body["input"].as_array_mut().into_iter().flatten() {
        if item["role"] == "system" {
            item["role"] = "developer".into();
        } else if item["type"] == "function_call" {
            item["namespace"] = NAMESPACE.into();
        }
    }
}

fn tool(ToolSpec { name, description, parameters }: &ToolSpec) -> Value {
    // Here schemas are strict by default, which would make every argument required.
    json!({ "type": "function", "name": name, "description": description, "parameters": parameters, "strict": false })
}

fn items(message: &Message, origin: &str) -> Vec<Value> {
    let said = |role, text: &str| json!({ "role": role, "content": text });
    match message {
        Message::System { text } => vec![said("system", text)],
        Message::User { text } => vec![said("user", text)],
        Message::Image(image) => vec![json!({ "role": "user", "content": [image_part(image)] })],
        Message::Assistant(reply) => {
            own_replay(reply, origin).and_then(Value::as_array).cloned().unwrap_or_else(|| {
                let text = (!reply.text.is_empty()).then(|| said("assistant", &reply.text));
                text.into_iter().chain(reply.calls.iter().map(call_item)).collect()
            })
        }
        Message::Tool { call_id, text, images } => {
            let output: Value = if images.is_empty() {
                text.as_str().into()
            } else {
                let text = json!({ "type": "input_text", "text": text });
                [text].into_iter().chain(images.iter().map(image_part)).collect()
            };
            vec![json!({ "type": "function_call_output", "call_id": portable_id(call_id), "output": output })]
        }
    }
}

fn image_part(image: &ImageRef) -> Value {
    json!({ "type": "input_image", "image_url": data_url(image) })
}

fn call_item(call: &ToolCall) -> Value {
    let (name, arguments) = well_formed(call);
    json!({ "type": "function_call", "call_id": portable_id(&call.id), "name": name, "arguments": arguments })
}

struct Items<'a> {
    origin: &'a str,
    done: Vec<Value>,
    cut_short: bool,
}

impl Reader for Items<'_> {
    fn event(&mut self, data: &[u8], draft: &mut Draft<'_>) -> Result<bool, Failure> {
        let event: Value = parse_event(data)?;
        let (response, delta) = (&event["response"], text_of(&event["delta"]));
        draft.grow(delta.len())?;
        draft.usage = usage(&response["usage"]).or(draft.usage);
        match text_of(&event["type"]) {
            "response.output_text.delta" | "response.refusal.delta" => draft.show(delta),
            "response.output_item.added" if event["item"]["type"] == "message" && !draft.text.is_empty() => {
                draft.show("\n\n");
            }
            "response.output_item.done" => {
                draft.grow(data.len())?;
                self.done.push(event["item"].clone());
            }
            "response.completed" => return Ok(true),
            "response.incomplete" if response["incomplete_details"]["reason"] == "content_filter" => {
                return Err(Cause::Filtered.into());
            }
            "response.incomplete" => {
                self.cut_short = true;
                return Ok(true);
            }
            "response.failed" => return Err(refusal::from_stream(&response["error"])),
            "error" => return Err(refusal::from_stream(&event)),
            _ => {}
        }
        Ok(false)
    }

    fn reply(&mut self, history: &[Message], draft: &mut Draft<'_>) -> Result<Reply, Failure> {
        let (mut calls, mut kept) = (Vec::new(), Vec::new());
        for item in mem::take(&mut self.done) {
            match text_of(&item["type"]) {
                "function_call" => {
                    let [id, name, arguments] =
                        ["call_id", "name", "arguments"].map(|key| text_of(&item[key]).to_owned());
                    let call = finalize_call(ToolCall { id, name, arguments }, &calls, history)?;
                    kept.push(call_item(&call));
                    calls.push(call);
                }
                // Without its content the provider would look for it in a store that it was told not to keep.
                "reasoning" if !item["encrypted_content"].is_string() => {}
                _ => kept.push(item),
            }
        }
        let replay = (!self.cut_short).then(|| Replay { origin: self.origin.to_owned(), data: kept.into() });
        Ok(Reply { replay, ..draft.finish(calls, self.cut_short)? })
    }
}

fn usage(reported: &Value) -> Option<Usage> {
    let detail = |name: &str| reported["input_tokens_details"][name].as_u64().unwrap_or(0);
    let (input, output) = (reported["input_tokens"].as_u64()?, reported["output_tokens"].as_u64()?);
    Some(billing::reported(input, detail("cached_tokens"), detail("cache_write_tokens"), output))
}
