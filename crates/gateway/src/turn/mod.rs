//! A turn, from its worker's side. The turn's state machine is in `tenax-core`.
//!
//! `run` has a session's next piece of work `claim`ed, and hands it to the module of its stage:
//! `receive`, `work`, `compact`, `verdict`, `inspection` or `errand`. Each commits its steps through the `worker`.

pub mod approval;
pub mod briefing;
pub mod claim;
mod compact;
mod documents;
mod errand;
mod failure;
mod images;
mod inspection;
mod receive;
mod run;
mod tools;
mod verdict;
mod work;
mod worker;

pub use run::Runner;
pub use tools::CHAT_TOOLS;
