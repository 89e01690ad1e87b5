//! What a gateway is made from.

use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::Duration;

use jiff::tz::TimeZone;
use tenax_adapter::Adapter;
use tenax_core::budget::Budget;
use tenax_core::ids::ChatKey;
use tenax_core::terms::Terms;
use tenax_llm::{Model, Transcriber};
use tenax_store::Store;
use tenax_tools::Tools;

use crate::Clock;

/// A gateway runs only the chats of its `adapters` and its `local_chats`. Whatever else is in the
/// store is left as it is, for a gateway that has those.
pub struct Parts {
    pub store: Store,
    pub model: Arc<dyn Model>,
    pub judge: Arc<dyn Model>,
    pub transcriber: Option<Transcriber>,
    pub tools: Tools,
    pub adapters: Vec<Arc<dyn Adapter>>,
    pub local_chats: LocalChats,
    pub settings: Settings,
    pub clock: Clock,
}

/// The terms of each chat that is served through the [`Gateway`](crate::Gateway) handle, as the
/// terminal's is, and `None` for any other.
pub type LocalChats = Box<dyn Fn(&ChatKey) -> Option<Terms> + Send + Sync>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Settings {
    /// For the parts that a new goal does not name.
    pub budget: Budget,
    pub judge_timeout: Duration,
    /// The model calls in one turn.
    pub max_steps: u32,
    pub max_concurrent_turns: u32,
    pub timezone: TimeZone,
}

impl Settings {
    pub const DEFAULT_TURNS: NonZeroU32 = NonZeroU32::new(20).unwrap();
    pub const DEFAULT_STEPS: NonZeroU32 = NonZeroU32::new(90).unwrap();
    pub const DEFAULT_CONCURRENT_TURNS: NonZeroU32 = NonZeroU32::new(64).unwrap();
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            budget: Budget::of_turns(Self::DEFAULT_TURNS.get()),
            judge_timeout: Duration::from_secs(30),
            max_steps: Self::DEFAULT_STEPS.get(),
            max_concurrent_turns: Self::DEFAULT_CONCURRENT_TURNS.get(),
            timezone: TimeZone::UTC,
        }
    }
}
