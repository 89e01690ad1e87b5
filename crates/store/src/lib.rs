//! Everything that outlives the process, in SQLite or PostgreSQL.
//!
//! All changes go through [`Store::write`], which runs whole operations one after another and
//! commits them in groups. Reads that decide nothing use a pool, through the other methods of
//! [`Store`]. Each query is written once, and only `database` calls the two drivers.
//! A [`Location`] can be copied, backed up and restored. It depends only on `tenax-core`.

mod access;
mod allowances;
mod batch;
mod database;
mod error;
mod fault;
mod files;
mod history;
mod ingress;
mod jobs;
mod memory;
mod open;
mod outbox;
mod pruning;
mod query;
mod queue;
mod records;
mod sessions;
mod sign_ins;
mod tx;
mod usage;
mod waits;
mod writer;

pub use access::PairingRequest;
pub use database::Location;
pub use error::{OpenError, Result, StoreError};
pub use open::Store;
pub use outbox::{Delivery, LOG_PAGE, Unsent};
pub use records::{
    Applicant, Census, DailyUsage, Entry, FailedSend, Happening, Listed, Member, Page, Records, Selection,
};
pub use sessions::SessionSummary;
pub use sign_ins::{SignIn, SignIns};
pub use tx::Tx;
pub use usage::{Purpose, UsageTotal};
