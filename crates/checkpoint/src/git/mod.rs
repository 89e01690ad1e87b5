//! The few things that are read from a repository: where it is, what it tracks, its HEAD and its reflog.
//!
//! The agent can write these files, and the daemon that reads them is not sandboxed. Git libraries open
//! them by path, which follows links and waits on FIFOs, so they are read through
//! [`Dir`](crate::dir::Dir) instead. A file that is missing, oversized or malformed counts as empty.

mod head;
mod index;
mod reflog;
mod repository;

pub(crate) use self::head::moved_heads;
pub use self::head::{Head, MovedHead};
pub(crate) use self::index::Tracked;
pub use self::reflog::Commit;
pub(crate) use self::reflog::commits;
pub(crate) use self::repository::GitDirs;
pub use self::repository::Repository;
