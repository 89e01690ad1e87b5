//! The words that every other crate uses: ids, what comes in and goes out, the transcript, the
//! commands, and the state machines of the goal and the turn.
//!
//! Nothing here does I/O or reads a clock, and it depends on no other Tenax crate.

pub mod arguments;
pub mod author;
pub mod budget;
pub mod changes;
pub mod cjk;
pub mod command;
pub mod daily_limit;
pub mod duration;
pub mod effort;
pub mod file;
pub mod folder;
pub mod goal;
pub mod ids;
pub mod image;
pub mod inbound;
pub mod line;
pub mod markdown;
pub mod memory;
pub mod outbound;
pub mod principal;
pub mod rollback;
pub mod schedule;
pub mod session;
pub mod surroundings;
pub mod terms;
pub mod text;
pub mod thread_history;
pub mod tool;
pub mod transcript;
pub mod turn;
pub mod usage;
pub mod wait;
