//! The two drivers behind one face. Values and rows are enums, so a query is compiled only once.

use std::sync::Arc;

use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt};
use sqlx::{Connection as _, PgConnection, PgPool, SqlStr};

use super::sqlite::{self, Sqlite};
use super::{Row, postgres};
use crate::Result;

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

pub(crate) enum Connection {
    Sqlite(Sqlite),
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

    /// Says whether the caller will be on a thread for blocking work, where SQLite can be called directly.
    pub fn set_may_block(&mut self, may_block: bool) {
        if let Self::Sqlite(sqlite) = self {
            sqlite.may_block = may_block;
        }
    }

    /// Runs a statement, and returns the number of rows that it changed.
    pub async fn execute(&mut self, sql: SqlStr, values: Vec<Value>) -> Result<u64> {
        match self {
            Self::Sqlite(sqlite) => sqlite.execute(sql, values).await,
            Self::Postgres(server) => Ok(postgres::bound(sql, values).execute(server).await?.rows_affected()),
        }
    }

    pub async fn fetch(&mut self, sql: SqlStr, values: Vec<Value>) -> Result<Vec<Row>> {
        match self {
            Self::Sqlite(sqlite) => sqlite.fetch(sql, values).await,
            Self::Postgres(server) => {
                Ok(postgres::bound(sql, values).fetch(server).map_ok(Row::from).try_collect().await?)
            }
        }
    }

    /// Runs a query whose rows may not all fit in memory.
    pub fn stream(&mut self, sql: SqlStr) -> BoxStream<'_, Result<Row>> {
        match self {
            Self::Sqlite(sqlite) => sqlite.stream(sql),
            Self::Postgres(server) => sqlx::query(sql).fetch(server).map_ok(Row::from).err_into().boxed(),
        }
    }

    /// Runs several statements in one round trip.
    pub async fn script(&mut self, sql: &'static str) -> Result<()> {
        match self {
            Self::Sqlite(sqlite) => sqlite.script(sql).await,
            Self::Postgres(server) => Ok(sqlx::raw_sql(sql).execute(server).await.map(drop)?),
        }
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
        match self {
            Self::Sqlite(sqlite) => sqlite.close().await,
            Self::Postgres(server) => Ok(server.close().await?),
        }
    }
}

#[derive(Clone)]
pub(crate) enum Readers {
    Sqlite(Arc<sqlite::Pool>),
    Postgres(PgPool),
}

impl Readers {
    pub async fn fetch(&self, sql: SqlStr, values: Vec<Value>) -> Result<Vec<Row>> {
        match self {
            Self::Sqlite(pool) => pool.clone().fetch(sql, values).await,
            Self::Postgres(pool) => Ok(postgres::read(pool, postgres::bound(sql, values))
                .await?
                .into_iter()
                .map(Row::from)
                .collect()),
        }
    }

    pub async fn close(&self) {
        match self {
            Self::Sqlite(pool) => pool.close().await,
            Self::Postgres(pool) => pool.close().await,
        }
    }
}
