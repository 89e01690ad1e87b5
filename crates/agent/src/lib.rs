//! All that calls a model: a [turn](Agent::run) between it and its tools, the [judge](judge()),
//! the [`review`], [`trimming`] and [`compaction`].
//!
//! Storage comes in as a [`Journal`] and tools as a `Toolbox`, so it depends only on `tenax-core`
//! and `tenax-llm`.

mod briefing;
mod call_as_text;
mod caller;
pub mod compaction;
pub mod evidence;
mod fence;
mod judge;
pub mod prompt;
pub mod review;
pub mod trimming;
mod turn;
mod verdict;

pub use briefing::{Briefing, folder_news, knows_folder};
pub use caller::Caller;
pub use judge::{Case, Judgement, judge};
pub use turn::{Agent, Ending, Journal, Permission, StepEnd};
