//! PostgreSQL, where several daemons may want one database.
//!
//! The active one holds an advisory lock on the only connection that it writes with, so it can't
//! lose the one and keep the other. The lock is free the moment that its process dies. If it is
//! frozen or cut off its heartbeat stops instead, and whoever waits has the server end its connection.

use std::io;
use std::time::Duration;

use sqlx::postgres::{PgArguments, PgConnectOptions, PgPoolOptions, PgRow};
use sqlx::query::Query;
use sqlx::{ConnectOptions, Connection as _, PgPool, Postgres, SqlStr};
use tokio::time::timeout;

use super::{Connection, Value};
use crate::query::{execute, fetch};
use crate::{Result, StoreError};

pub(crate) const HEARTBEAT: Duration = Duration::from_secs(3);
/// The silence after which either side takes the other for gone.
pub(crate) const SILENCE: Duration = Duration::from_secs(15);
const IDLE_FOR_LONG: Duration = Duration::from_secs(1);
const CLOSE_IDLE_AFTER: Duration = Duration::from_secs(60);
const READERS: u32 = 4;
const LONGEST_READ: Duration = Duration::from_secs(60);
/// The first half of the lock's key, "tenx" in ASCII. The other half is the schema, so bots can share a database.
const LOCK: i64 = 0x7465_6e78;

pub(super) fn options(url: &str) -> Option<PgConnectOptions> {
    Some(url.parse::<PgConnectOptions>().ok()?.application_name("tenax").disable_statement_logging())
}

pub(super) async fn connect(options: &PgConnectOptions) -> Result<Connection> {
    in_time(async {
        let mut connection = Connection::Postgres(options.connect().await?);
        // What has been acknowledged must be on the disk, whatever the server's default.
        execute!(
            connection,
            "SELECT set_config('synchronous_commit', 'on', FALSE) WHERE current_setting('synchronous_commit') = 'off'"
        );
        Ok(connection)
    })
    .await
}

/// Tries to take the lock, and returns whether it did. If its holder has fallen silent, it will be free next time.
pub(super) async fn try_lock(connection: &mut Connection) -> Result<bool> {
    in_time(async {
        // A server that takes no writes would give out the lock all the same.
        let read_only: Vec<(String,)> = fetch!(connection, "SELECT current_setting('transaction_read_only')");
        if read_only.iter().any(|(setting,)| setting == "on") {
            return Err(StoreError::Lost("it is read-only".into()));
        }
        let locked: Vec<(bool,)> = fetch!(
            connection,
            "SELECT pg_try_advisory_lock($1::int, oid::int) FROM pg_namespace WHERE nspname = current_schema()",
            LOCK,
        );
        match locked[..] {
            [(true,)] => return Ok(true),
            [(false,)] => {}
            _ => return Err(StoreError::Database("no schema in its search_path exists".into())),
        }
        let ended = execute!(
            connection,
            "SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid)
             WHERE locktype = 'advisory' AND granted AND datname = current_database() AND classid = $1::oid
             AND objid = (SELECT oid FROM pg_namespace WHERE nspname = current_schema())
             AND wait_event_type = 'Client' AND state_change < clock_timestamp() - $2 * INTERVAL '1 second'",
            LOCK,
            SILENCE.as_secs(),
        );
        if ended > 0 {
            tracing::warn!("the active Tenax had been silent for {SILENCE:?}, so its connection was ended");
        }
        Ok(false)
    })
    .await
}

/// Puts a time limit on `exchange`. A connection whose packets are dropped gives no error of its own for many
/// minutes.
pub(crate) async fn in_time<T>(exchange: impl Future<Output = Result<T>>) -> Result<T> {
    let silent = |_| StoreError::Lost(format!("the server did not answer within {SILENCE:?}"));
    timeout(SILENCE, exchange).await.map_err(silent)?
}

/// Makes the pool of readers. A connection that has lain idle may have been dropped by a firewall or a proxy.
pub(super) fn readers(options: PgConnectOptions) -> PgPool {
    let pool = PgPoolOptions::new()
        .max_connections(READERS)
        .idle_timeout(CLOSE_IDLE_AFTER)
        .test_before_acquire(false);
    let pool = pool.before_acquire(|connection, it| {
        Box::pin(async move {
            if it.idle_for > IDLE_FOR_LONG {
                timeout(HEARTBEAT, connection.ping()).await.map_err(io::Error::from)??;
            }
            Ok(true)
        })
    });
    pool.connect_lazy_with(options)
}

pub(super) async fn read(pool: &PgPool, query: Query<'_, Postgres, PgArguments>) -> sqlx::Result<Vec<PgRow>> {
    let mut connection = pool.acquire().await?;
    timeout(LONGEST_READ, query.fetch_all(&mut *connection)).await.unwrap_or_else(|late| {
        // The pool would wait for it to answer.
        drop(connection.detach());
        Err(io::Error::from(late).into())
    })
}

pub(super) fn bound(sql: SqlStr, values: Vec<Value>) -> Query<'static, Postgres, PgArguments> {
    values.into_iter().fold(sqlx::query(sql), |query, value| match value {
        Value::Flag(flag) => query.bind(flag),
        Value::Number(number) => query.bind(number),
        Value::Text(text) => query.bind(text),
        Value::Bytes(bytes) => query.bind(bytes),
    })
}

impl From<sqlx::Error> for StoreError {
    fn from(error: sqlx::Error) -> Self {
        let refusal = match error {
            sqlx::Error::Database(refusal) => refusal,
            sqlx::Error::Io(_) => return Self::Lost(error.to_string()),
            _ => return Self::Database(error.to_string()),
        };
        let cause = refusal.message().to_owned();
        match refusal.code().as_deref() {
            Some("53100" | "58030") => Self::Full(cause),
            Some("XX001" | "XX002") => Self::Damaged(cause),
            // It is stopping or starting, has no connection to spare, or has become a replica.
            Some("57P01" | "57P02" | "57P03" | "53300" | "25006") => Self::Lost(cause),
            _ => Self::Database(cause),
        }
    }
}
