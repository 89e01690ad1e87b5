//! What a long goal costs in tokens, at the cache prices of Anthropic and of OpenAI.
//!
//! Every request is priced, including the judge's, the reviewer's and those for summaries. A token is four bytes of JSON,
//! and no cache entry expires.

use std::collections::HashSet;
use std::future::ready;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::json;
use tenax_llm::fake::{Answer, Call, FakeProvider};

use crate::rig::Rig;

const STEPS: usize = 200;
const STEPS_PER_TURN: usize = 20;
const OUTPUT_BYTES: usize = 20_000;

/// US dollars per million tokens. Claude Sonnet 5.5 and GPT-6.2 Sol have the same rates.
const INPUT: f64 = 2.0;
const CACHE_READ: f64 = 0.1;
const CACHE_WRITE: f64 = 2.5;
const OUTPUT: f64 = 10.0;
/// Each reply counts as this many tokens.
const REPLY_TOKENS: f64 = 100.0;
/// OpenAI doubles its rates for input above this many tokens.
const OPENAI_TIER: usize = 272_000;
/// OpenAI caches no shorter prefix.
const OPENAI_SHORTEST_PREFIX: usize = 1024;
/// Anthropic looks for a cached prefix among this many of a request's last blocks.
const ANTHROPIC_LOOKBACK: usize = 20;

pub async fn measure() {
    println!("Cost: a goal of {STEPS} steps, each with {OUTPUT_BYTES} bytes of output");
    let state = Arc::new(Mutex::new((Script::default(), Ledger::default())));
    let shared = state.clone();
    let provider = FakeProvider::start(move |call| {
        let (script, ledger) = &mut *shared.lock();
        ledger.add(&call);
        ready(script.answer(&call))
    });
    let mut rig = Rig::with_provider(provider.await).await;
    rig.config["model"]["context_length"] = 1_000_000.into();
    let _daemon = rig.start().await;
    rig.ask_patiently(1, "/goal Work through every step", "✓ Goal achieved").await;

    let (script, ledger) = &*state.lock();
    assert_eq!(script.steps, STEPS);
    println!("  {:32} {} ({} for the review)", "model calls", ledger.calls, script.reviews);
    println!("  {:32} {} tokens", "longest request", ledger.longest);
    println!("  {:32} ${:.2}", "as Anthropic prices it", ledger.anthropic / 1e6);
    println!("  {:32} ${:.2}", "as OpenAI prices it", ledger.openai / 1e6);
}

/// The parts of the agent, the judge and the reviewer.
#[derive(Default)]
struct Script {
    steps: usize,
    reviews: usize,
}

impl Script {
    fn answer(&mut self, call: &Call) -> Answer {
        match (call.model(), call.body.get("tools").is_some()) {
            ("judge", false) => {
                Answer::text(&json!({"done": self.steps == STEPS, "reason": "So it stands."}).to_string())
            }
            ("judge", true) => {
                self.reviews += 1;
                match self.reviews {
                    1..=3 => Answer::call("read_file", json!({"path": "output.txt"})),
                    _ => Answer::text(r#"{"done": true, "reason": "Every step is there."}"#),
                }
            }
            (_, false) => Answer::text(&"These are the notes. ".repeat(200)),
            _ if call.after_tool() && self.steps.is_multiple_of(STEPS_PER_TURN) => {
                Answer::text(&format!("{} steps are done.", self.steps))
            }
            _ => {
                self.steps += 1;
                let line =
                    format!("Step {} has written this line of its output, much like the others.", self.steps);
                let command = format!("yes '{line}' | head -c {OUTPUT_BYTES} | tee output.txt");
                Answer::call("shell", json!({"command": command}))
            }
        }
    }
}

/// The two providers' caches, and what each has charged in millionths of a dollar.
#[derive(Default)]
struct Ledger {
    /// Anthropic caches the whole of each request that asks for it, as those with tools do.
    whole_requests: HashSet<u64>,
    /// OpenAI caches every prefix of every request.
    prefixes: HashSet<u64>,
    anthropic: f64,
    openai: f64,
    calls: usize,
    longest: usize,
}

/// A request up to the end of one of its messages.
#[derive(Clone, Copy)]
struct Prefix {
    hash: u64,
    tokens: usize,
}

impl Ledger {
    fn add(&mut self, call: &Call) {
        let prefixes = prefixes_of(call);
        let whole = *prefixes.last().unwrap();
        let cached = |cache: &HashSet<u64>, lookback| {
            prefixes.iter().rev().take(lookback).find(|it| cache.contains(&it.hash)).map_or(0, |it| it.tokens)
        };
        let price = |cached: usize| cached as f64 * CACHE_READ + (whole.tokens - cached) as f64 * CACHE_WRITE;

        self.anthropic += REPLY_TOKENS * OUTPUT;
        if call.body.get("tools").is_some() {
            self.anthropic += price(cached(&self.whole_requests, ANTHROPIC_LOOKBACK));
            self.whole_requests.insert(whole.hash);
        } else {
            self.anthropic += whole.tokens as f64 * INPUT;
        }

        let read =
            Some(cached(&self.prefixes, usize::MAX)).filter(|tokens| *tokens >= OPENAI_SHORTEST_PREFIX);
        let rise = if whole.tokens > OPENAI_TIER { 2.0 } else { 1.0 };
        self.openai += price(read.unwrap_or(0)) * rise + REPLY_TOKENS * OUTPUT;
        self.prefixes.extend(prefixes.iter().map(|prefix| prefix.hash));

        (self.calls, self.longest) = (self.calls + 1, self.longest.max(whole.tokens));
    }
}

fn prefixes_of(call: &Call) -> Vec<Prefix> {
    let (mut hasher, mut bytes) = (DefaultHasher::new(), 0);
    let blocks = [&call.body["model"], &call.body["tools"]].into_iter().chain(call.messages());
    let extend = |block: String| {
        block.hash(&mut hasher);
        bytes += block.len();
        Prefix { hash: hasher.finish(), tokens: bytes / 4 }
    };
    blocks.map(ToString::to_string).map(extend).collect()
}
