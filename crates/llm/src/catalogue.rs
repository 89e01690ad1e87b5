//! Published prices and windows, for providers that report neither.

use crate::price::{Price, PriceTier};
use crate::provider::Provider::{self, Anthropic, Gemini, Ollama, OpenAi};

/// A model with its rates, its tier for long prompts if it has one, and the most tokens of input.
type Row = (Provider, &'static str, Rates, Option<Tier>, u64);
/// US dollars per million tokens of input, output, cache reads and cache writes.
type Rates = [f64; 4];
/// A prompt length, and the rates for input and output above it. The cache rates rise as that for input does.
type Tier = (u64, f64, f64);

/// The prices of December 2026, as LiteLLM 1.115 collects them. Cache writes are those of the default
/// lifetime, since Tenax asks for no other.
const MODELS: &[Row] = &[
    (OpenAi, "gpt-4.1", [2.0, 8.0, 0.5, 2.0], None, 1_047_576),
    (OpenAi, "gpt-4.1-mini", [0.4, 1.6, 0.1, 0.4], None, 1_047_576),
    (OpenAi, "gpt-4o", [2.5, 10.0, 1.25, 2.5], None, 128_000),
    (OpenAi, "gpt-4o-mini", [0.15, 0.6, 0.075, 0.15], None, 128_000),
    (OpenAi, "gpt-5.1", [1.25, 10.0, 0.125, 1.25], None, 272_000),
    (OpenAi, "gpt-5.2", [1.75, 14.0, 0.175, 1.75], None, 272_000),
    (OpenAi, "gpt-5.3-codex", [1.75, 14.0, 0.175, 1.75], None, 272_000),
    (OpenAi, "gpt-5.4", [2.5, 15.0, 0.25, 2.5], Some((272_000, 5.0, 22.5)), 1_050_000),
    (OpenAi, "gpt-5.4-mini", [0.75, 4.5, 0.075, 0.75], None, 272_000),
    (OpenAi, "gpt-5.4-nano", [0.2, 1.25, 0.02, 0.2], None, 272_000),
    (OpenAi, "gpt-5.5", [5.0, 30.0, 0.5, 5.0], Some((272_000, 10.0, 45.0)), 1_050_000),
    (OpenAi, "gpt-5.6", [5.0, 30.0, 0.5, 6.25], Some((272_000, 10.0, 45.0)), 922_000),
    (OpenAi, "gpt-5.6-luna", [0.2, 1.2, 0.02, 0.25], Some((272_000, 0.4, 1.8)), 922_000),
    (OpenAi, "gpt-5.6-sol", [5.0, 30.0, 0.5, 6.25], Some((272_000, 10.0, 45.0)), 922_000),
    (OpenAi, "gpt-5.6-terra", [2.0, 12.0, 0.2, 2.5], Some((272_000, 4.0, 18.0)), 922_000),
    (OpenAi, "gpt-6-astra", [10.0, 50.0, 1.0, 12.5], Some((272_000, 20.0, 75.0)), 922_000),
    (OpenAi, "gpt-6-luna", [0.1, 0.5, 0.01, 0.125], Some((272_000, 0.2, 0.75)), 922_000),
    (OpenAi, "gpt-6-sol", [2.0, 10.0, 0.2, 2.5], Some((272_000, 4.0, 15.0)), 922_000),
    (OpenAi, "gpt-6.1-sol", [2.0, 10.0, 0.1, 2.5], Some((272_000, 4.0, 15.0)), 922_000),
    (OpenAi, "gpt-6.1-terra", [1.0, 5.0, 0.05, 1.25], Some((272_000, 2.0, 7.5)), 922_000),
    (OpenAi, "gpt-6.2-astra", [8.0, 40.0, 0.4, 10.0], Some((272_000, 16.0, 60.0)), 922_000),
    (OpenAi, "gpt-6.2-sol", [2.0, 10.0, 0.1, 2.5], Some((272_000, 4.0, 15.0)), 922_000),
    (OpenAi, "gpt-6.3-astra", [8.0, 40.0, 0.4, 10.0], Some((272_000, 16.0, 60.0)), 922_000),
    (Anthropic, "claude-fable-5", [10.0, 50.0, 1.0, 12.5], None, 1_000_000),
    (Anthropic, "claude-fable-5-1", [10.0, 50.0, 0.25, 12.5], None, 1_000_000),
    (Anthropic, "claude-fable-5-2", [8.0, 40.0, 0.2, 10.0], None, 1_000_000),
    (Anthropic, "claude-haiku-4-5", [1.0, 5.0, 0.1, 1.25], None, 200_000),
    (Anthropic, "claude-haiku-5-5", [0.1, 0.5, 0.01, 0.125], Some((100_000, 0.5, 2.5)), 1_000_000),
    (Anthropic, "claude-mythos-5", [10.0, 50.0, 1.0, 12.5], None, 1_000_000),
    (Anthropic, "claude-mythos-5-1", [10.0, 50.0, 0.25, 12.5], None, 1_000_000),
    (Anthropic, "claude-mythos-5-2", [8.0, 40.0, 0.2, 10.0], None, 1_000_000),
    (Anthropic, "claude-opus-4-6", [5.0, 25.0, 0.5, 6.25], None, 1_000_000),
    (Anthropic, "claude-opus-4-7", [5.0, 25.0, 0.5, 6.25], None, 1_000_000),
    (Anthropic, "claude-opus-4-8", [5.0, 25.0, 0.5, 6.25], None, 1_000_000),
    (Anthropic, "claude-opus-5", [5.0, 25.0, 0.5, 6.25], None, 1_000_000),
    (Anthropic, "claude-opus-5-5", [4.0, 20.0, 0.2, 5.0], None, 1_000_000),
    (Anthropic, "claude-sonnet-4-6", [3.0, 15.0, 0.3, 3.75], None, 1_000_000),
    (Anthropic, "claude-sonnet-5", [2.0, 10.0, 0.2, 2.5], None, 1_000_000),
    (Anthropic, "claude-sonnet-5-5", [2.0, 10.0, 0.1, 2.5], None, 1_000_000),
    (Gemini, "gemini-3-flash-preview", [0.5, 3.0, 0.05, 0.5], None, 1_048_576),
    (Gemini, "gemini-3.1-flash-lite", [0.25, 1.5, 0.025, 0.25], None, 1_048_576),
    (Gemini, "gemini-3.1-pro-preview", [2.0, 12.0, 0.2, 2.0], Some((200_000, 4.0, 18.0)), 1_048_576),
    (Gemini, "gemini-3.5-flash", [1.5, 9.0, 0.15, 1.5], None, 1_048_576),
    (Gemini, "gemini-3.5-flash-lite", [0.3, 2.5, 0.03, 0.3], None, 1_048_576),
    (Gemini, "gemini-3.6-flash", [0.75, 3.75, 0.075, 0.75], None, 1_048_576),
    (Gemini, "gemini-3.7-flash", [0.75, 3.75, 0.075, 0.75], None, 1_048_576),
    (Gemini, "gemini-3.8-flash", [0.75, 3.75, 0.075, 0.75], None, 1_048_576),
    (Gemini, "gemini-4-carbon", [4.0, 20.0, 0.2, 4.0], None, 1_048_576),
    (Gemini, "gemini-4-hydrogen", [1.5, 7.5, 0.075, 1.5], None, 1_048_576),
    (Gemini, "gemini-4-neon", [3.0, 15.0, 0.15, 3.0], None, 1_048_576),
    (Gemini, "gemini-flash-latest", [0.75, 3.75, 0.075, 0.75], None, 1_048_576),
    (Gemini, "gemini-flash-lite-latest", [0.3, 2.5, 0.03, 0.3], None, 1_048_576),
    (Gemini, "gemini-pro-latest", [2.0, 12.0, 0.2, 2.0], Some((200_000, 4.0, 18.0)), 1_048_576),
];

/// OpenAI's models whose reasoning can't be turned off. Chat Completions refuses tools beside reasoning.
const ALWAYS_REASONING: [&str; 5] =
    ["gpt-6-astra", "gpt-6.1-sol", "gpt-6.2-astra", "gpt-6.2-sol", "gpt-6.3-astra"];

pub(crate) fn price(provider: Provider, model: &str) -> Option<Price> {
    // Ollama passes the models whose tags end so on to its paid service.
    if provider == Ollama && !model.ends_with("cloud") {
        return Some(Price::default());
    }
    let (_, _, [input, output, cached, written], tier, _) = find(provider, model)?;
    let tier = tier.map(|(above, input, output)| PriceTier { above, input, output, ..PriceTier::default() });
    Some(Price {
        input,
        output,
        cached_input: Some(cached),
        cache_write: Some(written),
        tiers: Vec::from_iter(tier),
    })
}

pub(crate) fn context_length(provider: Provider, model: &str) -> Option<u64> {
    // A ChatGPT plan has OpenAI's models, but not their prices.
    let provider = if provider == Provider::ChatGpt { OpenAi } else { provider };
    find(provider, model).map(|(.., tokens)| tokens)
}

/// Returns whether one of OpenAI's models can call tools only in the Responses format.
pub(crate) fn needs_responses(model: &str) -> bool {
    ALWAYS_REASONING.contains(&undated(model))
}

/// Returns a model's name without the date of its snapshot, as in `-2026-03-05` or `-20251001`.
pub(crate) fn undated(model: &str) -> &str {
    let without = |shape: &str| {
        let (name, date) = model.split_at_checked(model.len().checked_sub(shape.len())?)?;
        (date.replace(|c: char| c.is_ascii_digit(), "0") == shape).then_some(name)
    };
    without("-0000-00-00").or_else(|| without("-00000000")).unwrap_or(model)
}

fn find(provider: Provider, model: &str) -> Option<Row> {
    let name = undated(model);
    MODELS.iter().copied().find(|row| (row.0, row.1) == (provider, name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dated_snapshot_is_its_model() {
        assert_eq!(price(OpenAi, "gpt-5.4-mini-2026-03-17").map(|price| price.output), Some(4.5));
        assert_eq!(context_length(Anthropic, "claude-haiku-4-5-20251001"), Some(200_000));
        assert_eq!(undated("模型模型模型"), "模型模型模型");
    }

    #[test]
    fn every_default_model_has_a_price_and_none_is_guessed() {
        for provider in [OpenAi, Anthropic, Gemini] {
            assert!(price(provider, provider.default_model().unwrap()).is_some(), "{provider}");
        }
        assert_eq!(price(Ollama, "qwen3:8b").map(|price| price.output), Some(0.0));
        for (provider, model) in
            [(OpenAi, "gpt-5.4-pro"), (Provider::Custom, "gpt-5.4"), (Ollama, "glm:cloud")]
        {
            assert_eq!(price(provider, model), None, "{model}");
        }
    }
}
