//! SQLite, whose calls block. The writer makes them on its own thread, and everybody else on tokio's blocking pool.

use std::future::ready;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures::StreamExt;
use futures::stream::{self, BoxStream};
use parking_lot::Mutex;
use rusqlite::types::{ToSqlOutput, Value as Column, ValueRef};
use rusqlite::{CachedStatement, ErrorCode, OpenFlags, ToSql};
use sqlx::SqlStr;
use tokio::sync::{Semaphore, mpsc};
use tokio::task::spawn_blocking;
use url::Url;

use super::{Connection, Row, Value};
use crate::query::fetch;
use crate::{Result, StoreError};

/// The most statements that each connection keeps prepared.
const PREPARED: usize = 100;
const READERS: u32 = 2;
/// The size of each connection's cache, in KiB. The system caches the file too, so more would gain nothing.
const SETTINGS: &str = "PRAGMA cache_size = -512";
/// Savepoints keep their journals in the temporary store. Without `secure_delete`, a deleted session's words would
/// stay in the file. Every chat waits while the log is copied into the database, so that is done a megabyte at a time.
const WRITERS_SETTINGS: &str = "
    PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; PRAGMA temp_store = MEMORY;
    PRAGMA secure_delete = ON; PRAGMA wal_autocheckpoint = 250";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Access {
    Write,
    Read,
    /// It reads a file that nobody can write meanwhile, and so needs no files of its own beside it.
    ReadImmutable,
}

pub(crate) struct Sqlite {
    connection: Arc<Mutex<rusqlite::Connection>>,
    /// The caller's thread may block, so statements run directly on it.
    pub may_block: bool,
}

pub(super) async fn connect(path: &Path, access: Access) -> Result<Connection> {
    let path = path.to_owned();
    let connection = blocking(move || open(&path, access)).await?;
    Ok(Connection::Sqlite(Sqlite { connection: Arc::new(Mutex::new(connection)), may_block: false }))
}

impl Sqlite {
    /// Runs a statement, and returns the number of rows that it changed.
    pub async fn execute(&self, sql: SqlStr, values: Vec<Value>) -> Result<u64> {
        self.call(move |connection| {
            for_each_row(connection, &sql, &values, |_| true).map(|()| connection.changes())
        })
        .await
    }

    pub async fn fetch(&self, sql: SqlStr, values: Vec<Value>) -> Result<Vec<Row>> {
        self.call(move |connection| all_rows(connection, &sql, &values)).await
    }

    /// Runs a query whose rows may not all fit in memory.
    pub fn stream(&self, sql: SqlStr) -> BoxStream<'static, Result<Row>> {
        let (connection, (sender, mut rows)) = (self.connection.clone(), mpsc::channel(16));
        let reading = blocking(move || {
            for_each_row(&connection.lock(), &sql, &[], |row| sender.blocking_send(row).is_ok())
        });
        let failure = stream::once(reading).filter_map(|read| ready(read.err().map(Err)));
        stream::select(stream::poll_fn(move |context| rows.poll_recv(context)).map(Ok), failure).boxed()
    }

    pub async fn script(&self, sql: &'static str) -> Result<()> {
        self.call(|connection| connection.execute_batch(sql)).await
    }

    pub async fn close(self) -> Result<()> {
        // A cancelled call may still hold the connection, which then closes when that call ends.
        let connection = Arc::into_inner(self.connection).map(Mutex::into_inner);
        blocking(|| connection.map_or(Ok(()), |it| it.close().map_err(|(_, error)| error))).await
    }

    async fn call<T: Send + 'static>(
        &self,
        call: impl FnOnce(&rusqlite::Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T> {
        if self.may_block {
            return Ok(call(&self.connection.lock())?);
        }
        let connection = self.connection.clone();
        blocking(move || call(&connection.lock())).await
    }
}

/// A few read-only connections, each of which is opened when it is first needed.
pub(crate) struct Pool {
    path: PathBuf,
    access: Access,
    permits: Arc<Semaphore>,
    idle: Mutex<Vec<rusqlite::Connection>>,
}

impl Pool {
    pub(super) fn new(path: &Path, access: Access) -> Arc<Self> {
        let permits = Arc::new(Semaphore::new(READERS as usize));
        Arc::new(Self { path: path.into(), access, permits, idle: Mutex::default() })
    }

    pub async fn fetch(self: Arc<Self>, sql: SqlStr, values: Vec<Value>) -> Result<Vec<Row>> {
        let permit = self.permits.clone().acquire_owned().await.map_err(|_| StoreError::Closed)?;
        let read = move || {
            let idle = self.idle.lock().pop();
            let connection = idle.map_or_else(|| open(&self.path, self.access), Ok)?;
            let rows = all_rows(&connection, &sql, &values);
            self.idle.lock().push(connection);
            drop(permit);
            rows
        };
        blocking(read).await
    }

    /// Waits for the queries that are running, and closes every connection.
    pub async fn close(&self) {
        let _all = self.permits.acquire_many(READERS).await;
        self.permits.close();
        self.idle.lock().clear();
    }
}

async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> rusqlite::Result<T> + Send + 'static,
) -> Result<T> {
    Ok(spawn_blocking(work).await??)
}

fn open(path: &Path, access: Access) -> rusqlite::Result<rusqlite::Connection> {
    let read_only =
        OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX | OpenFlags::SQLITE_OPEN_URI;
    let connection = match access {
        Access::Write => rusqlite::Connection::open(path)?,
        Access::Read => rusqlite::Connection::open_with_flags(path, read_only)?,
        Access::ReadImmutable => {
            let url = std::path::absolute(path).ok().and_then(|path| Url::from_file_path(path).ok());
            let url = url.ok_or_else(|| rusqlite::Error::InvalidPath(path.into()))?;
            rusqlite::Connection::open_with_flags(format!("{url}?immutable=1"), read_only)?
        }
    };
    connection.set_prepared_statement_cache_capacity(PREPARED);
    connection.execute_batch(SETTINGS)?;
    if access == Access::Write {
        switch_to_wal(&connection)?;
        connection.execute_batch(WRITERS_SETTINGS)?;
    }
    Ok(connection)
}

/// Gives a new or restored file a write-ahead log. The switch changes only the file's header, so it needs no journal on
/// the disk. A crash would leave such a journal behind, and the read-only check at the next start could not get past it.
fn switch_to_wal(connection: &rusqlite::Connection) -> rusqlite::Result<()> {
    let mode: String = connection.pragma_query_value(None, "journal_mode", |row| row.get(0))?;
    match mode.as_str() {
        "wal" => Ok(()),
        _ => connection.execute_batch("PRAGMA journal_mode = MEMORY; PRAGMA journal_mode = WAL"),
    }
}

fn all_rows(connection: &rusqlite::Connection, sql: &SqlStr, values: &[Value]) -> rusqlite::Result<Vec<Row>> {
    let mut rows = Vec::new();
    let keep = |row| {
        rows.push(row);
        true
    };
    for_each_row(connection, sql, values, keep)?;
    Ok(rows)
}

/// Runs a statement, and gives `take` each row for as long as it returns true.
fn for_each_row(
    connection: &rusqlite::Connection,
    sql: &SqlStr,
    values: &[Value],
    mut take: impl FnMut(Row) -> bool,
) -> rusqlite::Result<()> {
    let mut statement = connection.prepare_cached(sql.as_str())?;
    bind(&mut statement, values)?;
    let width = statement.column_count();
    let mut rows = statement.raw_query();
    while let Some(row) = rows.next()? {
        let columns = (0..width).map(|index| row.get_ref(index).map(owned));
        if !take(columns.collect::<rusqlite::Result<Vec<_>>>()?.into()) {
            break;
        }
    }
    Ok(())
}

/// Binds each `$n` to the nth of the `values`. To SQLite these are names, which it numbers in the order of their first use.
fn bind(statement: &mut CachedStatement<'_>, values: &[Value]) -> rusqlite::Result<()> {
    for index in 1..=statement.parameter_count() {
        let name = statement.parameter_name(index).unwrap_or_default();
        let number = name.strip_prefix('$').and_then(|digits| digits.parse::<usize>().ok());
        let value = number.and_then(|number| values.get(number.wrapping_sub(1)));
        let value = value.ok_or_else(|| rusqlite::Error::InvalidParameterName(name.to_owned()))?;
        statement.raw_bind_parameter(index, value)?;
    }
    Ok(())
}

/// Copies a column. rusqlite panics on text that is not UTF-8, so such text is kept as bytes, and reading it fails later.
fn owned(column: ValueRef<'_>) -> Column {
    match column {
        ValueRef::Text(bytes) => String::from_utf8(bytes.to_vec())
            .map_or_else(|damaged| Column::Blob(damaged.into_bytes()), Column::Text),
        other => other.into(),
    }
}

impl ToSql for Value {
    fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
        match self {
            Self::Flag(flag) => flag.to_sql(),
            Self::Number(number) => number.to_sql(),
            Self::Text(text) => text.to_sql(),
            Self::Bytes(bytes) => bytes.to_sql(),
        }
    }
}

impl From<rusqlite::Error> for StoreError {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            // A quota shows as an I/O error.
            Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure) => Self::Full(error.to_string()),
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => Self::Damaged(error.to_string()),
            _ => Self::Database(error.to_string()),
        }
    }
}

/// Reads every page.
pub(super) async fn check(connection: &mut Connection) -> Result<()> {
    let findings: Vec<(String,)> = fetch!(connection, "PRAGMA quick_check(1)");
    match findings.into_iter().find(|(finding,)| finding != "ok") {
        Some((finding,)) => Err(StoreError::Damaged(finding.lines().last().unwrap_or_default().to_owned())),
        None => Ok(()),
    }
}

/// Returns the path of the write-ahead log, which is a part of the database.
pub(super) fn log_of(database: &Path) -> PathBuf {
    let mut name = database.as_os_str().to_owned();
    name.push("-wal");
    name.into()
}
