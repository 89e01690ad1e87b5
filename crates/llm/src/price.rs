//! A model's price, and what a call costs at that price.

use serde::{Deserialize, Deserializer, de};
use serde_json::Value;
use tenax_core::budget::read_tokens;
use tenax_core::usage::{Money, Usage};

/// What a cache write costs as a multiple of other input, at both Anthropic and OpenAI.
const CACHE_WRITE_FACTOR: f64 = 1.25;

/// A model's rates, in US dollars per million tokens.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Price {
    pub input: f64,
    pub output: f64,
    /// The rate for input that is read from the cache. It defaults to `input`.
    pub cached_input: Option<f64>,
    /// The rate for input that is written to the cache. It defaults to 1.25 times `input`.
    pub cache_write: Option<f64>,
    /// The rates for long prompts, in any order.
    #[serde(default)]
    pub tiers: Vec<PriceTier>,
}

/// The rates for the whole of a call whose prompt, cached or not, has more than `above` tokens.
///
/// A cache rate that is left out rises in proportion to `input`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PriceTier {
    #[serde(deserialize_with = "threshold")]
    pub above: u64,
    pub input: f64,
    pub output: f64,
    pub cached_input: Option<f64>,
    pub cache_write: Option<f64>,
}

impl Price {
    /// Returns the cost of one request. The tier depends on the prompt's length, so `usage` must not be a sum.
    pub(crate) fn cost_of(&self, usage: Usage) -> Money {
        let tier = self.tiers.iter().filter(|tier| usage.input > tier.above).max_by_key(|tier| tier.above);
        let rates = tier.copied().unwrap_or_else(|| self.base_tier());
        let rise = if self.input > 0.0 { rates.input / self.input } else { 1.0 };
        let cached_input = rates.cached_input.or(self.cached_input.map(|rate| rate * rise));
        let cache_write = rates.cache_write.or(self.cache_write.map(|rate| rate * rise));
        let uncached = usage.input.saturating_sub(usage.cached).saturating_sub(usage.cache_writes);
        let parts = [
            (uncached, rates.input),
            (usage.cached, cached_input.unwrap_or(rates.input)),
            (usage.cache_writes, cache_write.unwrap_or(rates.input * CACHE_WRITE_FACTOR)),
            (usage.output, rates.output),
        ];
        Money::from_dollars(parts.into_iter().map(|(tokens, rate)| tokens as f64 * rate).sum::<f64>() / 1e6)
    }

    /// Returns whether every rate is a finite number that is not negative.
    pub(crate) fn is_valid(&self) -> bool {
        let rates =
            |tier: &PriceTier| [Some(tier.input), Some(tier.output), tier.cached_input, tier.cache_write];
        self.tiers
            .iter()
            .chain([&self.base_tier()])
            .flat_map(rates)
            .flatten()
            .all(|rate| rate.is_finite() && rate >= 0.0)
    }

    fn base_tier(&self) -> PriceTier {
        let Self { input, output, cached_input, cache_write, .. } = *self;
        PriceTier { above: 0, input, output, cached_input, cache_write }
    }
}

fn threshold<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u64, D::Error> {
    let text = match Value::deserialize(deserializer)? {
        Value::String(text) => text,
        other => other.to_string(),
    };
    read_tokens(text.trim()).ok_or_else(|| {
        de::Error::custom(format!("`{text}` is not a number of tokens; write it like 200000 or 200k"))
    })
}
