use tenax_core::usage::{Money, Usage};
use tenax_llm::{ApiMode, Price};

use super::*;

const PRICE: Price =
    Price { input: 3.0, output: 15.0, cached_input: Some(0.3), cache_write: None, tiers: Vec::new() };

async fn usage_of(reported: Value, price: Option<Price>) -> Usage {
    let reply =
        json!({"choices": [{"delta": {"content": "Twelve bytes"}, "finish_reason": "stop"}], "usage": null});
    let fake = in_turn([Answer::chunks([reply, json!({"choices": [], "usage": reported})])]).await;
    greet(&ModelConfig { price, ..fake.config("m") }).await.unwrap().usage
}

#[tokio::test]
async fn each_servers_counts_read_the_same() {
    let details = json!({"cached_tokens": 800});
    for reported in [
        json!({"prompt_tokens": 1000, "completion_tokens": 50, "prompt_tokens_details": details}),
        json!({"prompt_tokens": 1000, "completion_tokens": 50, "prompt_cache_hit_tokens": 800, "cost": {}}),
        json!({"prompt_tokens": 1000, "completion_tokens": 20, "total_tokens": 1050, "prompt_tokens_details": details}),
    ] {
        let expected = Usage { input: 1000, cached: 800, output: 50, ..Usage::default() };
        assert_eq!(usage_of(reported.clone(), None).await, expected);
        assert_eq!(usage_of(reported.clone(), Some(PRICE)).await.cost, Some(Money(600 + 240 + 750)));
        let flat = Price { cached_input: None, ..PRICE };
        assert_eq!(usage_of(reported, Some(flat)).await.cost, Some(Money(3000 + 750)));
    }
}

#[tokio::test]
async fn a_reported_cost_beats_the_price() {
    for (is_byok, cost) in [(false, 2000), (true, 42_000)] {
        let details = json!({"upstream_inference_cost": 0.04});
        let reported =
            json!({"prompt_tokens": 9, "cost": 0.002, "is_byok": is_byok, "cost_details": details});
        assert_eq!(usage_of(reported, Some(PRICE)).await.cost, Some(Money(cost)));
    }
}

#[tokio::test]
async fn missing_usage_is_estimated_and_says_so() {
    for reported in [Value::Null, json!({"prompt_tokens": 0, "completion_tokens": 0})] {
        let usage = usage_of(reported, Some(PRICE)).await;
        assert!(usage.estimated && usage.input > 0, "{usage:?}");
        assert_eq!((usage.output, usage.cost), (3, Some(Money(usage.input * 3 + 45))));
    }
}

#[tokio::test]
async fn a_failed_attempt_that_was_billed_counts() {
    let usage = outcome_of(Answer::deltas([json!({"content": "Half"})], "error")).await.unwrap().usage;
    assert_eq!((usage.input, usage.output), (1800, 200));
}

/// Returns the dollars that `model` is charged for a prompt of uncached, cached and written tokens, and 1,000 out.
async fn published_cost(provider: Provider, model: &str, [uncached, cached, written]: [u64; 3]) -> f64 {
    let details = json!({"cached_tokens": cached, "cache_write_tokens": written});
    let usage = json!({"prompt_tokens": uncached + cached + written, "completion_tokens": 1000, "prompt_tokens_details": details});
    let reply = json!({"choices": [{"delta": {"content": "ok"}, "finish_reason": "stop"}], "usage": usage});
    let fake = in_turn([Answer::chunks([reply])]).await;
    let config = ModelConfig {
        provider: Some(provider),
        api_mode: Some(ApiMode::ChatCompletions),
        ..fake.config(model)
    };
    greet(&config).await.unwrap().usage.cost.unwrap().dollars()
}

#[tokio::test]
async fn published_prices_count_long_prompts_and_cache_writes() {
    for (provider, model, prompt, dollars) in [
        (Provider::OpenAi, "gpt-5.4", [272_000, 0, 0], 0.695),
        (Provider::OpenAi, "gpt-5.4", [800_000, 0, 0], 4.0225),
        (Provider::OpenAi, "gpt-5.4", [0, 0, 100_000], 0.265),
        (Provider::OpenAi, "gpt-5.6", [0, 200_000, 100_000], 1.495),
        (Provider::Anthropic, "claude-sonnet-5-5", [0, 0, 800_000], 2.01),
        (Provider::Anthropic, "claude-haiku-5-5", [100_000, 0, 0], 0.0105),
        (Provider::Anthropic, "claude-haiku-5-5", [2, 100_000, 0], 0.007501),
        (Provider::Gemini, "gemini-3.1-pro-preview", [300_000, 0, 0], 1.218),
    ] {
        assert_eq!(published_cost(provider, model, prompt).await, dollars, "{model} {prompt:?}");
    }
}

#[tokio::test]
async fn every_wire_format_reports_cache_writes_and_they_are_priced() {
    for (api_mode, cached) in
        [(ApiMode::ChatCompletions, 0), (ApiMode::Messages, 800), (ApiMode::Responses, 800)]
    {
        let fake = in_turn([]).await;
        let price =
            Price { input: 1.0, cached_input: Some(0.0), cache_write: Some(100.0), ..Price::default() };
        let config = ModelConfig { api_mode: Some(api_mode), price: Some(price), ..fake.config("m") };
        let usage = greet(&config).await.unwrap().usage;
        assert_eq!((usage.input, usage.cached, usage.cache_writes), (900, cached, 50), "{api_mode:?}");
        assert_eq!(usage.cost, Some(Money(850 - cached + 5000)), "{api_mode:?}");
    }
}

#[tokio::test]
async fn a_price_takes_the_highest_tier_that_the_prompt_is_above() {
    let price: Price = serde_json::from_value(json!({
        "input": 4, "output": 10, "cached_input": 1,
        "tiers": [
            {"above": "2k", "input": 16, "output": 30, "cached_input": 3, "cache_write": 17},
            {"above": 1000, "input": 8, "output": 20},
        ],
    }))
    .unwrap();
    for (prompt, cost) in [
        (1000, 800 * 4 + 100 + 100 * 5 + 10),
        (1001, 801 * 8 + 100 * 2 + 100 * 10 + 20),
        (2001, 1801 * 16 + 100 * 3 + 100 * 17 + 30),
    ] {
        let details = json!({"cached_tokens": 100, "cache_write_tokens": 100});
        let reported =
            json!({"prompt_tokens": prompt, "completion_tokens": 1, "prompt_tokens_details": details});
        assert_eq!(usage_of(reported, Some(price.clone())).await.cost, Some(Money(cost)), "{prompt}");
    }
}

#[tokio::test]
async fn a_call_with_one_priced_attempt_and_one_unpriced_costs_at_least_the_first() {
    let failed = json!({"choices": [{"delta": {}, "finish_reason": "error"}], "usage": {"prompt_tokens": 9, "cost": 0.02}});
    let usage = outcome_of(Answer::chunks([failed])).await.unwrap().usage;
    assert_eq!(usage.known_cost().to_string(), "at least $0.02");
}
