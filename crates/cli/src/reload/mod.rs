//! Settings without a restart.
//!
//! `tenax reload` (in `command`), `/reload` and SIGHUP all end up in one queue, which the `reloader` works through.
//! It reads the files anew as a `reading`, compares that with the last, and makes every part before it replaces any.

mod command;
mod faults;
mod reading;
mod reloader;

pub use command::run;
pub use reloader::{Platforms, Reloader};
