//! Working out a call's usage and cost, when the provider reports only part of them or nothing.

use tenax_core::usage::Usage;

use crate::price::Price;

const BYTES_PER_TOKEN: usize = 4;

pub(crate) fn estimate(request_bytes: usize, reply_bytes: usize) -> Usage {
    let tokens = |bytes: usize| bytes.div_ceil(BYTES_PER_TOKEN) as u64;
    Usage { input: tokens(request_bytes), output: tokens(reply_bytes), estimated: true, ..Usage::default() }
}

/// Returns `usage` with the cost that `price` gives, unless the provider reported its own.
pub(crate) fn priced(usage: Usage, price: Option<&Price>) -> Usage {
    Usage { cost: usage.cost.or(price.map(|price| price.cost_of(usage))), ..usage }
}

/// Adds the usage of an attempt to what earlier attempts were billed.
pub(crate) fn total(earlier: Option<Usage>, usage: Usage) -> Usage {
    earlier.map_or(usage, |earlier| earlier + usage)
}

/// Returns the usage that a provider reported, with its cache counts cut down to fit in the prompt.
pub(crate) fn reported(input: u64, cached: u64, cache_writes: u64, output: u64) -> Usage {
    let cached = cached.min(input);
    Usage { input, cached, cache_writes: cache_writes.min(input - cached), output, ..Usage::default() }
}
