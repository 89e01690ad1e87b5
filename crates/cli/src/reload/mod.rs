//! Settings without a restart.
//!
//! `tenax reload`, `/reload` and SIGHUP all put a request in one queue, which the [`Reloader`] works through. For each
//! request it reads the files again and finds what has changed. It makes the new models, tools and adapters before it
//! replaces any of the old ones, so settings that can't work change nothing.

mod command;
mod faults;
mod reading;
mod reloader;

pub use command::run;
pub use reloader::{Platforms, Reloader};
