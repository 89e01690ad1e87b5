//! The shapes of an answer. Any field may be missing or null, and a `Value` stands where servers
//! disagree on the type.

use serde::Deserialize;
use serde_json::{Map, Value};
use tenax_core::usage::{Money, Usage};

use crate::billing;

/// One event of a stream, or a whole answer.
#[derive(Deserialize)]
pub(super) struct Chunk {
    pub choices: Option<Vec<Choice>>,
    pub usage: Option<ReportedUsage>,
    pub error: Option<Value>,
}

#[derive(Deserialize)]
pub(super) struct Choice {
    pub delta: Option<Piece>,
    pub message: Option<Piece>,
    pub finish_reason: Option<String>,
    pub error: Option<Value>,
}

#[derive(Deserialize)]
pub(super) struct Piece {
    /// Text, or a list of parts.
    pub content: Option<Value>,
    pub refusal: Option<String>,
    pub reasoning: Option<Value>,
    pub reasoning_content: Option<String>,
    pub reasoning_details: Option<Vec<Map<String, Value>>>,
    pub tool_calls: Option<Vec<CallPiece>>,
}

#[derive(Deserialize)]
pub(super) struct CallPiece {
    pub index: Option<i64>,
    pub id: Option<String>,
    pub function: Option<FunctionPiece>,
    pub extra_content: Option<Value>,
}

#[derive(Default, Deserialize)]
pub(super) struct FunctionPiece {
    pub name: Option<String>,
    /// JSON text, or the object itself.
    pub arguments: Option<Value>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct ReportedUsage {
    prompt_tokens: Value,
    completion_tokens: Value,
    total_tokens: Value,
    prompt_tokens_details: Value,
    prompt_cache_hit_tokens: Value,
    cost: Value,
    is_byok: Value,
    cost_details: Value,
}

impl ReportedUsage {
    /// Converts the report, or returns `None` for the zeros that some servers send in place of nothing.
    pub fn read(&self) -> Option<Usage> {
        let count = |value: &Value| value.as_u64().unwrap_or(0);
        let input = count(&self.prompt_tokens);
        // Gemini bills for thinking, but counts it only in the total.
        let output = count(&self.completion_tokens).max(count(&self.total_tokens).saturating_sub(input));
        let cached =
            count(&self.prompt_tokens_details["cached_tokens"]).max(count(&self.prompt_cache_hit_tokens));
        let cache_writes = count(&self.prompt_tokens_details["cache_write_tokens"]);
        // With the user's own upstream key, OpenRouter's `cost` is only its fee.
        let upstream = self.cost_details["upstream_inference_cost"].as_f64().filter(|_| self.is_byok == true);
        let cost = self.cost.as_f64().map(|cost| Money::from_dollars(cost + upstream.unwrap_or(0.0)));
        let usage = Usage { cost, ..billing::reported(input, cached, cache_writes, output) };
        (usage.tokens() > 0).then_some(usage)
    }
}
