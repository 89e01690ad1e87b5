//! The client against a fake provider on loopback.

#![cfg(test)]

mod adjustments;
mod causes;
mod errors;
mod fallback;
mod formats;
mod headers;
mod images;
mod listing;
mod replay;
mod requests;
mod retries;
mod settings;
mod streams;
mod tool_calls;
mod transcription;
mod usage;

use std::future::ready;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures::stream;
use serde_json::{Value, json};
use tenax_core::tool::{Schema, ToolCall, ToolSpec};
use tenax_core::transcript::{Message, Reply};
use tenax_llm::fake::{Answer, FakeProvider, connect_with_short_timeouts};
use tenax_llm::{Completion, Delta, Model, ModelConfig, ModelError, Provider, Request, Trouble};

type Outcome = Result<Completion, ModelError>;

/// A provider that always gives the same answer.
async fn always(answer: impl Fn() -> Answer + Send + Sync + 'static) -> FakeProvider {
    FakeProvider::start(move |_| ready(answer())).await
}

/// A provider that gives `answers` in turn, and then says "ok".
async fn in_turn<const N: usize>(answers: [Answer; N]) -> FakeProvider {
    let answers = Mutex::new(answers.into_iter());
    always(move || answers.lock().unwrap().next().unwrap_or_else(|| Answer::text("ok"))).await
}

fn connect(config: &ModelConfig) -> Arc<dyn Model> {
    connect_with_short_timeouts(config, Duration::from_secs(60)).unwrap()
}

/// A client that takes `fake` for `provider`.
fn posing_as(provider: Provider, model: &str, fake: &FakeProvider) -> Arc<dyn Model> {
    connect(&ModelConfig { provider: Some(provider), ..fake.config(model) })
}

async fn watch(model: &dyn Model, messages: &[Message]) -> (Outcome, Vec<Delta>) {
    let parameters = Schema::new(&json!({"type": "object", "properties": {"command": {"type": "string"}}}));
    let tools = [&ToolSpec { name: "shell".into(), description: "Runs a command".into(), parameters }];
    let patience = Duration::from_secs(300);
    let request = Request {
        images: Some(&images::Images),
        tools: &tools,
        max_output_tokens: Some(500),
        patience,
        ..Request::of(messages)
    };
    let deltas = Mutex::new(Vec::new());
    let outcome = model.complete(request, &|delta| deltas.lock().unwrap().push(delta)).await;
    (outcome, deltas.into_inner().unwrap())
}

async fn ask(model: &dyn Model, messages: &[Message]) -> Reply {
    watch(model, messages).await.0.unwrap().reply
}

async fn greet(config: &ModelConfig) -> Outcome {
    watch(&*connect(config), &[user("hi")]).await.0
}

/// The outcome of a call whose first attempt gets `answer`.
async fn outcome_of(answer: Answer) -> Outcome {
    greet(&in_turn([answer]).await.config("m")).await
}

/// The body of the request that follows a reply of `answer` and the results of its calls.
async fn follow_up(provider: Provider, model: &str, answer: Answer) -> Value {
    let fake = in_turn([answer]).await;
    let model = posing_as(provider, model, &fake);
    let mut history = vec![user("hi")];
    step(&*model, &mut history).await;
    ask(&*model, &history).await;
    fake.calls().pop().unwrap().body
}

/// Adds the model's reply to `history`, as the store would give it back, and a result for each call.
async fn step(model: &dyn Model, history: &mut Vec<Message>) {
    let reply = ask(model, history).await;
    let stored = serde_json::to_string(&Message::Assistant(reply.clone())).unwrap();
    history.push(serde_json::from_str(&stored).unwrap());
    history.extend(reply.calls.iter().map(|call| result(&call.id)));
}

fn user(text: &str) -> Message {
    Message::User { text: text.into() }
}

fn calling(id: &str) -> Message {
    let call = ToolCall { id: id.into(), name: "shell".into(), arguments: "{}".into() };
    Message::Assistant(Reply { calls: vec![call], ..Reply::default() })
}

fn result(call_id: &str) -> Message {
    Message::tool_result(call_id, "done")
}

fn raw(body: impl Into<String>) -> Answer {
    Answer::raw(stream::iter([body.into()]))
}

fn event(delta: Value, finish_reason: Option<&str>) -> String {
    format!("data: {}\n\n", json!({"choices": [{"delta": delta, "finish_reason": finish_reason}]}))
}

/// A delta with one whole call.
fn call(id: &str, arguments: &str) -> Value {
    json!({"tool_calls": [{"index": 0, "id": id, "function": {"name": "shell", "arguments": arguments}}]})
}

fn text(text: &str) -> Delta {
    Delta::Text(text.into())
}
