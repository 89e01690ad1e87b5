//! Trading a long conversation for a summary of it.

use tenax_core::text::{headline, tail};
use tenax_core::tool::ToolSpec;
use tenax_core::transcript::Message;
use tenax_llm::{Completion, Model, ModelError, Request, Trouble};

use crate::caller::Caller;
use crate::fence::fenced;

const BYTES_PER_TOKEN: u64 = 4;
const IMAGE_TOKENS: u64 = 1600;
const FULL_AT_PERCENT: u64 = 80;
const NEAR_TIER_PERCENT: u64 = 90;
/// The limit for a model with no known price tier. A long prompt is costly even at a flat rate.
const DEFAULT_PRICE_TIER: u64 = 200_000;
/// The rest of the window is for the summary, and for text that takes more tokens than most.
const TRANSCRIPT_PERCENT: u64 = 50;
const SHORTEST_TRANSCRIPT: usize = 2000;
const CALL_CHARS: usize = 600;
const RESULT_BYTES: usize = 1500;

/// The sizes of a prompt, in tokens, that a conversation is kept below.
#[derive(Clone, Copy)]
pub(crate) struct Limits {
    window: Option<u64>,
    /// A longer prompt would fit, but costs too much.
    price_tier: u64,
}

impl Limits {
    pub fn of(model: &dyn Model) -> Self {
        Self { window: model.context_length(), price_tier: model.price_tier().unwrap_or(DEFAULT_PRICE_TIER) }
    }
}

/// Returns whether a conversation, with the tools that go with every request, is due for compaction.
pub(crate) fn is_full(history: &[Message], tools: &[&ToolSpec], limits: Limits) -> bool {
    let Some(first_reply) = history.iter().position(|it| matches!(it, Message::Assistant(_))) else {
        return false;
    };
    let tokens = size(history, tools);
    let fills_window = limits.window.is_some_and(|window| tokens >= window / 100 * FULL_AT_PERCENT);
    // A turn's prompt outlasts a summary. If that alone nears the tier, a summary after every step would save nothing.
    let would_save = || estimate(&history[first_reply..]) >= limits.price_tier / 10;
    fills_window || (tokens >= limits.price_tier / 100 * NEAR_TIER_PERCENT && would_save())
}

/// Returns the size of the next request in tokens.
fn size(history: &[Message], tools: &[&ToolSpec]) -> u64 {
    let counted = history.iter().enumerate().rev().find_map(|(position, message)| match message {
        Message::Assistant(reply) => {
            Some(reply.context_tokens?.saturating_add(estimate(&history[position + 1..])))
        }
        _ => None,
    });
    let bytes = |tool: &ToolSpec| tool.name.len() + tool.description.len() + tool.parameters.as_json().len();
    let estimated =
        estimate(history) + tools.iter().copied().map(bytes).sum::<usize>() as u64 / BYTES_PER_TOKEN;
    // A server that drops what overflows counts too few, so the estimate is a floor.
    counted.unwrap_or(0).max(estimated)
}

/// Returns whether a summary could shorten `history`. A summary has no reply in it, so one never follows another.
pub fn can_shrink(history: &[Message]) -> bool {
    history.iter().any(|message| matches!(message, Message::Assistant(_)))
}

fn estimate(messages: &[Message]) -> u64 {
    let bytes = |message: &Message| match message {
        Message::System { text } | Message::User { text } | Message::Tool { text, .. } => text.len(),
        Message::Image(_) => 0,
        Message::Assistant(reply) => {
            reply.text.len() + reply.calls.iter().map(|call| call.arguments.len()).sum::<usize>()
        }
    };
    let images: usize = messages.iter().map(|message| message.images().len()).sum();
    messages.iter().map(bytes).sum::<usize>() as u64 / BYTES_PER_TOKEN + images as u64 * IMAGE_TOKENS
}

/// Asks the model for a summary. If it can't read all of `history` the middle is left out, since the
/// start has the earlier summary.
pub async fn summarise(caller: Caller<'_>, history: &[Message]) -> Result<Completion, ModelError> {
    let transcript: String = history.iter().map(retell).collect();
    let Limits { window, price_tier } = Limits::of(caller.model);
    let tokens =
        (window.unwrap_or(u64::MAX) / 100 * TRANSCRIPT_PERCENT).min(price_tier / 100 * FULL_AT_PERCENT);
    let mut room =
        transcript.len().min(tokens.saturating_mul(BYTES_PER_TOKEN).try_into().unwrap_or(usize::MAX));
    loop {
        let messages = [
            Message::System { text: include_str!("../prompts/summary.md").to_owned() },
            Message::User {
                text: fenced("transcript", &ends_of(&transcript, room)) + "\n\nWrite the notes.",
            },
        ];
        match caller.call("compaction", Request::of(&messages), &|_| {}).await {
            Err(error) if error.trouble == Trouble::Overflow && room > SHORTEST_TRANSCRIPT => room /= 2,
            ended => return ended,
        }
    }
}

/// Writes a message for the transcript. It is indented, so that no text can pass for another speaker's.
fn retell(message: &Message) -> String {
    let part = |speaker: &str, text: &str| format!("{speaker}:\n  {}\n", text.replace('\n', "\n  "));
    match message {
        Message::System { .. } | Message::Image(_) => String::new(),
        Message::User { text } => part("User", text),
        Message::Assistant(reply) => {
            let calls = reply
                .calls
                .iter()
                .map(|call| headline(&format!("(calls {} {})", call.name, call.arguments), CALL_CHARS));
            part("Agent", [reply.text.clone()].into_iter().chain(calls).collect::<Vec<_>>().join("\n").trim())
        }
        Message::Tool { text, .. } => part("Result", &ends_of(text, RESULT_BYTES)),
    }
}

fn ends_of(text: &str, bytes: usize) -> String {
    if text.len() <= bytes {
        return text.to_owned();
    }
    format!("{}\n[…]\n{}", &text[..text.floor_char_boundary(bytes / 3)], tail(text, bytes - bytes / 3))
}

#[cfg(test)]
mod tests {
    use tenax_core::tool::Schema;
    use tenax_core::transcript::Reply;

    use super::*;

    fn exchange(context_tokens: u64) -> [Message; 2] {
        let reply = Reply { context_tokens: Some(context_tokens), ..Reply::default() };
        [Message::User { text: "x".repeat(2000) }, Message::Assistant(reply)]
    }

    #[test]
    fn the_larger_of_the_providers_count_and_the_estimate_decides() {
        let tool = ToolSpec {
            name: "big".into(),
            description: "x".repeat(2000),
            parameters: Schema::new(&true.into()),
        };
        let limits = Limits { window: Some(1000), price_tier: DEFAULT_PRICE_TIER };
        assert!(!is_full(&exchange(799), &[], limits));
        assert!(is_full(&exchange(800), &[], limits));
        assert!(is_full(&exchange(10), &[&tool], limits));
    }

    #[test]
    fn a_summary_comes_before_the_price_tier_unless_it_would_save_nothing() {
        let limits = Limits { window: None, price_tier: 4000 };
        let long_chat = |tokens| [exchange(0), exchange(tokens)].concat();
        assert!(!is_full(&long_chat(3599), &[], limits));
        assert!(is_full(&long_chat(3600), &[], limits));
        assert!(!is_full(&exchange(5000), &[], limits));
    }
}
