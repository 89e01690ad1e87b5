//! The two drivers behind one face. Values and rows are enums, so a query is compiled only once.

use std::sync::Arc;

use futures::future::ok;
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt};
use sqlx::postgres::{PgDatabaseError, PgRow};
use sqlx::sqlite::SqliteRow;
use sqlx::{Connection as _, Executor, FromRow, PgConnection, PgPool, SqlStr, SqliteConnection, SqlitePool};

use super::{postgres, sqlite};
use crate::{Result, StoreError};

/// The statements that commit. After an error, PostgreSQL would answer a bare COMMIT by rolling back without a
/// complaint.
pub(crate) const COMMIT: &str = "RELEASE operation; COMMIT";

/// The types that both databases have. PostgreSQL wants to know that of a NULL too.
pub(crate) enum Value {
    Flag(Option<bool>),
    Number(Option<i64>),
    Text(Option<String>),
    Bytes(Option<Vec<u8>>),
}

macro_rules! bound {
    ($sql:expr, $values:expr) => {
        $values.into_iter().fold(sqlx::query($sql), |query, value| match value {
            Value::Flag(flag) => query.bind(flag),
            Value::Number(number) => query.bind(number),
            Value::Text(text) => query.bind(text),
            Value::Bytes(bytes) => query.bind(bytes),
        })
    };
}

pub(crate) enum Row {
    Sqlite(SqliteRow),
    Postgres(PgRow),
}

impl Row {
    pub fn decode_all<T>(rows: Vec<Self>) -> Result<Vec<T>>
    where
        T: for<'r> FromRow<'r, SqliteRow> + for<'r> FromRow<'r, PgRow>,
    {
        let decode = |row: &Self| match row {
            Self::Sqlite(row) => T::from_row(row).map_err(StoreError::unreadable),
            Self::Postgres(row) => T::from_row(row).map_err(StoreError::unreadable),
        };
        rows.iter().map(decode).collect()
    }
}

pub(crate) enum Connection {
    Sqlite(SqliteConnection),
    Postgres(PgConnection),
}

impl Connection {
    /// Lets the query macros take a connection as they take a [`Tx`](crate::Tx).
    pub fn executor(&mut self) -> &mut Self {
        self
    }

    pub fn is_remote(&self) -> bool {
        matches!(self, Self::Postgres(_))
    }

    /// Gives the number of rows changed. SQLite takes several statements, and then it is the last one's.
    pub async fn execute(&mut self, sql: SqlStr, values: Vec<Value>) -> Result<u64> {
        Ok(match self {
            Self::Sqlite(sqlite) => {
                let results = sqlite.execute_many(bound!(sql, values));
                results.try_fold(0, |_, result| ok(result.rows_affected())).await?
            }
            Self::Postgres(postgres) => bound!(sql, values).execute(postgres).await?.rows_affected(),
        })
    }

    pub async fn fetch(&mut self, sql: SqlStr, values: Vec<Value>) -> Result<Vec<Row>> {
        Ok(self.stream(sql, values).try_collect().await?)
    }

    pub fn stream(&mut self, sql: SqlStr, values: Vec<Value>) -> BoxStream<'_, sqlx::Result<Row>> {
        match self {
            Self::Sqlite(sqlite) => bound!(sql, values).fetch(sqlite).map_ok(Row::Sqlite).boxed(),
            Self::Postgres(postgres) => bound!(sql, values).fetch(postgres).map_ok(Row::Postgres).boxed(),
        }
    }

    /// Runs several statements in one round trip.
    pub async fn script(&mut self, sql: &'static str) -> Result<()> {
        match self {
            Self::Sqlite(sqlite) => _ = sqlx::query(sql).execute(sqlite).await?,
            Self::Postgres(postgres) => _ = sqlx::raw_sql(sql).execute(postgres).await?,
        }
        Ok(())
    }

    /// Returns the statement that opens a transaction for writing, with a savepoint named `operation`.
    pub fn beginning(&self) -> &'static str {
        match self {
            // A deferred transaction that reads and then writes can fail to get the write lock.
            Self::Sqlite(_) => "BEGIN IMMEDIATE; SAVEPOINT operation",
            Self::Postgres(_) => "BEGIN; SAVEPOINT operation",
        }
    }

    pub async fn close(self) -> Result<()> {
        Ok(match self {
            Self::Sqlite(sqlite) => sqlite.close().await,
            Self::Postgres(postgres) => postgres.close().await,
        }?)
    }
}

#[derive(Clone)]
pub(crate) enum Readers {
    Sqlite(SqlitePool),
    Postgres(PgPool),
}

impl Readers {
    pub async fn fetch(&self, sql: SqlStr, values: Vec<Value>) -> Result<Vec<Row>> {
        Ok(match self {
            Self::Sqlite(pool) => bound!(sql, values).fetch(pool).map_ok(Row::Sqlite).try_collect().await?,
            Self::Postgres(pool) => {
                postgres::read(pool, bound!(sql, values)).await?.into_iter().map(Row::Postgres).collect()
            }
        })
    }

    pub async fn close(&self) {
        match self {
            Self::Sqlite(pool) => pool.close().await,
            Self::Postgres(pool) => pool.close().await,
        }
    }
}

/// Picks out the errors that are the whole database's, and not one statement's.
pub(crate) fn sort(error: sqlx::Error) -> StoreError {
    let sorted = match error.as_database_error() {
        Some(error) => match error.try_downcast_ref::<PgDatabaseError>() {
            Some(error) => postgres::sort(error),
            None => sqlite::sort(error),
        },
        // SQLite reports its own troubles with files as errors of the database.
        None if matches!(error, sqlx::Error::Io(_)) => Some(StoreError::Lost(error.to_string())),
        None => None,
    };
    sorted.unwrap_or_else(|| StoreError::Database(Arc::new(error)))
}
