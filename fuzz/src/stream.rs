//! Reading a provider's answer.

use std::collections::HashSet;
use std::sync::Mutex;

use tenax_core::transcript::Reply;
use tenax_core::usage::Usage;
use tenax_llm::{ApiMode, Delta, fake};

pub const MODES: [ApiMode; 3] = [ApiMode::ChatCompletions, ApiMode::Messages, ApiMode::Responses];

/// Panics on an outcome that breaks a promise to the rest of Tenax.
pub fn assemble(mode: ApiMode, body: &[u8], chunk_bytes: usize) -> Result<(Reply, Option<Usage>), String> {
    let shown = Mutex::new(String::new());
    let show = |delta| match (delta, &mut *shown.lock().unwrap()) {
        (Delta::Text(more), shown) => *shown += &more,
        (Delta::Discarded, shown) => shown.clear(),
    };
    let outcome = crate::block_on(fake::assemble(mode, body, chunk_bytes, &show));
    match &outcome {
        Ok((Reply { text, calls, .. }, usage)) => {
            assert_eq!(*text, *shown.lock().unwrap(), "the preview is the reply");
            assert!(!text.trim().is_empty() || !calls.is_empty(), "a reply has text or calls");
            let ids: HashSet<_> = calls.iter().map(|call| &call.id).filter(|id| !id.is_empty()).collect();
            assert_eq!(ids.len(), calls.len(), "each call has an id of its own: {calls:?}");
            assert!(usage.is_none_or(|usage| usage.cached + usage.cache_writes <= usage.input), "{usage:?}");
        }
        Err(message) => assert!(!message.contains('\n') && message.chars().count() < 1000, "{message}"),
    }
    outcome
}
