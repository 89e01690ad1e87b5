//! The responses that a test's script can give.

use std::convert::Infallible;
use std::sync::atomic::{AtomicU64, Ordering};

use axum::Json;
use axum::body::{Body, Bytes};
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use futures::{Stream, StreamExt, stream};
use serde_json::{Value, json};

/// A scripted response in Chat Completions. A [`text`](Self::text) or a [`call`](Self::call) is also
/// translated to the other formats.
pub struct Answer(pub(super) Response, pub(super) Option<ScriptedReply>);

pub(super) enum ScriptedReply {
    Text(String),
    Call { id: String, name: String, arguments: String },
}

impl Answer {
    /// Streams `text` word by word.
    pub fn text(text: &str) -> Self {
        let words = text.split_inclusive(' ').map(|word| json!({"content": word}));
        Self(Self::deltas(words, "stop").0, Some(ScriptedReply::Text(text.to_owned())))
    }

    /// Streams one tool call: its id and name, then its arguments.
    pub fn call(name: &str, arguments: Value) -> Self {
        static CALLS: AtomicU64 = AtomicU64::new(0);
        let id = format!("call_{}", CALLS.fetch_add(1, Ordering::Relaxed));
        let pieces = [
            json!({"index": 0, "id": id, "type": "function", "function": {"name": name, "arguments": ""}}),
            json!({"index": 0, "function": {"arguments": arguments.to_string()}}),
        ];
        let streamed = Self::deltas(pieces.map(|piece| json!({"tool_calls": [piece]})), "tool_calls");
        Self(
            streamed.0,
            Some(ScriptedReply::Call { id, name: name.to_owned(), arguments: arguments.to_string() }),
        )
    }

    /// Streams a chunk for each delta, the finish reason, and a usage of 900 tokens in and 100 out.
    /// In every format, 50 of the 900 are written to the cache.
    pub fn deltas(deltas: impl IntoIterator<Item = Value>, finish_reason: &str) -> Self {
        let chunks = deltas.into_iter().map(|delta| json!({"choices": [{"index": 0, "delta": delta}]}));
        let usage = json!({
            "prompt_tokens": 900, "completion_tokens": 100, "total_tokens": 1000,
            "prompt_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 50},
        });
        Self::chunks(chunks.chain([
            json!({"choices": [{"index": 0, "delta": {}, "finish_reason": finish_reason}]}),
            json!({"choices": [], "usage": usage}),
        ]))
    }

    /// Streams each chunk as an event, then `[DONE]`.
    pub fn chunks(chunks: impl IntoIterator<Item = Value>) -> Self {
        let events = chunks.into_iter().map(|chunk| format!("data: {chunk}\n\n"));
        Self::raw(stream::iter(events.chain(["data: [DONE]\n\n".to_owned()]).collect::<Vec<_>>()))
    }

    /// Streams each value as an event that is named for its `type`.
    pub fn events(events: impl IntoIterator<Item = Value>) -> Self {
        let named = |event: Value| {
            format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap_or_default())
        };
        Self::raw(stream::iter(events.into_iter().map(named).collect::<Vec<_>>()))
    }

    /// Sends exactly these bytes, each piece when `pieces` yields it.
    pub fn raw(pieces: impl Stream<Item: Into<Bytes>> + Send + 'static) -> Self {
        let body = Body::from_stream(pieces.map(|piece| Ok::<Bytes, Infallible>(piece.into())));
        Self(([(CONTENT_TYPE, "text/event-stream")], body).into_response(), None)
    }

    /// Answers with an HTTP error in OpenAI's shape.
    pub fn error(status: u16, message: &str) -> Self {
        Self::json(status, json!({"error": {"message": message}}))
    }

    pub fn json(status: u16, body: Value) -> Self {
        let status = StatusCode::from_u16(status).expect("the script gives an HTTP status");
        Self((status, Json(body)).into_response(), None)
    }

    #[must_use]
    pub fn header(self, name: &str, value: &str) -> Self {
        Self(([(name, value)], self.0).into_response(), None)
    }
}
