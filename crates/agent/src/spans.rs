//! The spans around model calls and tool calls. They hold names and ids, and never a message's text.

use tenax_core::text::headline;
use tenax_core::tool::ToolCall;
use tenax_llm::Model;
use tracing::{Span, info_span};

pub(crate) fn model_call(model: &dyn Model, purpose: &'static str) -> Span {
    info_span!("model_call", model = model.name(), purpose)
}

pub(crate) fn tool_call(call: &ToolCall) -> Span {
    info_span!("tool_call", tool = headline(&call.name, 64), id = headline(&call.id, 64))
}
