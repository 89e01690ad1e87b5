//! An operation's view of the database, inside a transaction.

use sqlx::SqlStr;

use crate::Result;
use crate::database::{Hold, Row, Value, in_time};
use crate::open::Ids;

/// The transaction that an operation is given. The queries are functions on it, in a module for each subject.
pub struct Tx {
    pub(crate) hold: Hold,
    pub(crate) hooks: Vec<Box<dyn FnOnce() + Send>>,
    /// Text has been deleted that should not linger in SQLite's log.
    pub(crate) wants_scrub: bool,
    ids: Ids,
}

impl Tx {
    pub(crate) fn new(hold: Hold, ids: Ids) -> Self {
        Self { hold, hooks: Vec::new(), wants_scrub: false, ids }
    }

    /// Returns a number above every id so far.
    pub fn next_id(&self) -> i64 {
        self.ids.next()
    }

    /// Runs `hook` once this operation is durable, and never if it fails. It must not block.
    pub fn after_commit(&mut self, hook: impl FnOnce() + Send + 'static) {
        self.hooks.push(Box::new(hook));
    }

    pub(crate) fn executor(&mut self) -> &mut Self {
        self
    }

    pub(crate) fn is_remote(&self) -> bool {
        self.hold.connection.is_remote()
    }

    /// Runs a statement, and returns the number of rows that it changed.
    pub(crate) async fn execute(&mut self, sql: SqlStr, values: Vec<Value>) -> Result<u64> {
        watched(self.is_remote(), self.hold.connection.execute(sql, values)).await
    }

    pub(crate) async fn fetch(&mut self, sql: SqlStr, values: Vec<Value>) -> Result<Vec<Row>> {
        watched(self.is_remote(), self.hold.connection.fetch(sql, values)).await
    }

    pub(crate) async fn script(&mut self, sql: &'static str) -> Result<()> {
        watched(self.is_remote(), self.hold.connection.script(sql)).await
    }
}

/// Awaits a statement. A slow disk is waited for, and a silent server is not.
async fn watched<T>(is_remote: bool, statement: impl Future<Output = Result<T>>) -> Result<T> {
    if is_remote { in_time(statement).await } else { statement.await }
}
