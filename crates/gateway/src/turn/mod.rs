//! A turn, from the worker's side (`worker`, `tools`) and in the store (`steps`, `review`). A
//! session's `briefing`, a message's `uploads` and a `compaction` come before the model is called.

mod briefing;
mod compaction;
mod review;
mod steps;
mod tools;
mod uploads;
mod worker;

pub use tools::CHAT_TOOLS;
pub(crate) use tools::goal_tool_spec;
pub(crate) use worker::work;
