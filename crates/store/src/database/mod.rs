//! The two databases: where one is, who holds it, its schema, and copies of it.

mod backup;
mod driver;
mod hold;
mod location;
mod lock;
mod postgres;
mod row;
mod schema;
mod sqlite;
mod transfer;
mod view;

pub(crate) use driver::{COMMIT, Connection, Readers, Value};
pub(crate) use hold::{Hold, Patience};
pub use location::Location;
pub(crate) use postgres::{HEARTBEAT, SILENCE, in_time};
pub(crate) use row::{FromRow, Row};
