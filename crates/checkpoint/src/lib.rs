//! Recording a folder, comparing two records, and putting files back. Of Tenax it depends only on
//! `tenax-disk`. It runs no program, and blocks the calling thread.
//!
//! [`Checkpoints::record`] scans a folder's metadata, refuses it if it is past the [`Limits`], reads
//! the files that changed, and returns a [`SnapshotId`]. The caller keeps the ids from before and
//! after each call as a [`Span`]. Spans give the [`Change`]s to show, and a [`Plan`] to undo them.
//! The caller stores the plan before [`Checkpoints::restore`] carries it out, and after a crash
//! restores the same plan again.
//!
//! Other processes may be changing the folder all the while. The folder is therefore named by its
//! canonical path, and everything is opened one name at a time, without following a link.

mod batch;
mod caches;
mod checkpoints;
mod compare;
mod context;
mod coverage;
mod diff;
mod digests;
mod dir;
mod disk;
mod entry;
mod error;
mod git;
mod hash;
mod ignores;
mod item;
mod limits;
mod name;
mod patch;
mod plan;
mod planner;
mod protected;
mod prune;
mod record;
mod restore;
mod rules;
mod scan;
mod snapshot;
mod stat;
mod store;

pub use crate::caches::is_known_cache;
pub use crate::checkpoints::{Checkpoints, Scope};
pub use crate::compare::{Change, Span};
pub use crate::diff::{DiffKind, FileDiff};
pub use crate::digests::{Digests, ProtectedChanges};
pub use crate::entry::{Entry, EntryKind};
pub use crate::error::Error;
pub use crate::git::{Commit, Head, MovedHead, Repository};
pub use crate::hash::SnapshotId;
pub use crate::limits::Limits;
pub use crate::plan::{Left, Plan, Reason};
pub use crate::protected::Protected;
pub use crate::restore::Restored;
