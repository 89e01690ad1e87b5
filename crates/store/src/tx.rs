//! An operation's view of the database, inside a transaction.

use sqlx::{SqlSafeStr, SqlStr};

use crate::Result;
use crate::batch::Batch;
use crate::database::{Hold, Row, Value, in_time};
use crate::open::Ids;

/// The transaction that an operation is given. The queries are functions on it, in a module for each subject. A write that
/// fails may say so only at the next query, or when the operation ends.
pub struct Tx {
    pub(crate) hold: Hold,
    pub(crate) hooks: Vec<Box<dyn FnOnce() + Send>>,
    /// Text has been deleted that should not linger in SQLite's log.
    pub(crate) wants_scrub: bool,
    unsent: Batch,
    ids: Ids,
}

impl Tx {
    pub(crate) fn new(hold: Hold, ids: Ids) -> Self {
        Self { hold, hooks: Vec::new(), wants_scrub: false, unsent: Batch::default(), ids }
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

    pub(crate) async fn execute(&mut self, sql: SqlStr, values: Vec<Value>) -> Result<()> {
        self.unsent.push(sql, values);
        if self.is_remote() || self.unsent.is_full() {
            self.flush().await?;
        }
        Ok(())
    }

    pub(crate) async fn flush(&mut self) -> Result<()> {
        let Some((sql, values)) = self.unsent.pop() else { return Ok(()) };
        self.changes(sql, values).await.map(drop)
    }

    pub(crate) async fn changes(&mut self, sql: SqlStr, values: Vec<Value>) -> Result<u64> {
        let (sql, values) = self.unsent.end_with(sql, values);
        watched(self.is_remote(), self.hold.connection.execute(sql, values)).await
    }

    pub(crate) async fn fetch(&mut self, sql: SqlStr, values: Vec<Value>) -> Result<Vec<Row>> {
        let (sql, values) = self.unsent.end_with(sql, values);
        watched(self.is_remote(), self.hold.connection.fetch(sql, values)).await
    }

    pub(crate) async fn script(&mut self, sql: &'static str) -> Result<()> {
        if self.is_remote() {
            return in_time(self.hold.connection.script(sql)).await;
        }
        self.changes(sql.into_sql_str(), Vec::new()).await.map(drop)
    }

    /// Rolls back as far as the statement `rollback` says.
    pub(crate) async fn undo(&mut self, rollback: &'static str) -> Result<()> {
        self.unsent = Batch::default();
        self.script(rollback).await
    }
}

/// Awaits a statement. A slow disk is waited for, and a silent server is not.
async fn watched<T>(is_remote: bool, statement: impl Future<Output = Result<T>>) -> Result<T> {
    if is_remote { in_time(statement).await } else { statement.await }
}
