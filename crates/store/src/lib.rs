//! Everything that outlives the process, in SQLite or PostgreSQL.
//!
//! All changes go through [`Store::write`], which runs whole operations one after another and
//! commits them in groups. Each public module holds the queries of one subject, as functions. Those
//! that take a [`Tx`] run inside an operation, and those that take a [`Store`] read from a pool.
//! Each query is written once, and only `database` calls the two drivers.
//! A [`Location`] can be copied, backed up and restored. This crate depends only on `tenax-core` and `tenax-disk`.

pub mod access;
pub mod allowances;
pub mod bookmarks;
pub mod checkpoints;
pub mod daily_spending;
pub mod goals;
pub mod history;
pub mod images;
pub mod imports;
pub mod incidents;
pub mod ingress;
pub mod jobs;
pub mod line;
pub mod memory;
pub mod outbox;
pub mod owners;
pub mod pruning;
pub mod queue;
pub mod search;
pub mod sessions;
pub mod signals;
pub mod usage;

mod database;
mod error;
mod fault;
mod open;
mod overview;
mod query;
mod records;
mod sign_ins;
mod thread;
mod tx;
mod writer;

pub use access::PairingRequest;
pub use database::Location;
pub use error::{OpenError, Result, StoreError};
pub use incidents::Incident;
pub use open::Store;
pub use outbox::{Delivery, LOG_PAGE, Unsent};
pub use overview::{Applicant, Census, FailedSend, Overview, PairedUser};
pub use records::{
    Child, Content, DailyUsage, Entry, GoalRecord, Listed, Page, QueuedMessage, Records, Selection,
};
pub use sessions::SessionSummary;
pub use sign_ins::{SignIn, SignIns};
pub use tx::Tx;
pub use usage::{Purpose, UsageTotal};
