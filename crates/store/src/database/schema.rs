//! The migrations, and which of them a database has had.

use sha2::{Digest, Sha384};

use super::{Connection, Location};
use crate::query::{execute, fetch};
use crate::{OpenError, Result};

/// The migrations in their order. A database's version is the number of those that it has had.
pub(super) struct Schema<'a>(pub &'a [Migration]);

#[derive(Clone, Copy)]
pub(super) struct Migration {
    pub name: &'static str,
    pub sqlite: &'static str,
    pub postgres: &'static str,
}

macro_rules! migration {
    ($name:literal) => {
        Migration {
            name: $name,
            sqlite: include_str!(concat!("../../../../migrations/sqlite/", $name, ".sql")),
            postgres: include_str!(concat!("../../../../migrations/postgres/", $name, ".sql")),
        }
    };
}

pub(super) static SCHEMA: Schema<'_> = Schema(&[migration!("0001_initial"), migration!("0002_goals")]);

/// The table of the migrations that a database has had. Its name and its columns are a part of the format.
pub(super) const LEDGER: &str = "_sqlx_migrations";
const CREATE_LEDGER: &str = "CREATE TABLE IF NOT EXISTS _sqlx_migrations (
    version BIGINT PRIMARY KEY, description TEXT NOT NULL, installed_on TIMESTAMPTZ NOT NULL DEFAULT CURRENT_TIMESTAMP,
    success BOOLEAN NOT NULL, checksum BYTEA NOT NULL, execution_time BIGINT NOT NULL
)";

impl Migration {
    fn script(&self, connection: &Connection) -> &'static str {
        if connection.is_remote() { self.postgres } else { self.sqlite }
    }

    fn checksum(&self, connection: &Connection) -> Vec<u8> {
        Sha384::digest(self.script(connection)).to_vec()
    }
}

impl Schema<'_> {
    pub fn newest(&self) -> i64 {
        self.0.len() as i64
    }

    /// Returns the format's version, which is 0 for an empty database. It writes nothing, and refuses a database that
    /// this Tenax must not touch.
    pub async fn version_of(&self, connection: &mut Connection, at: &Location) -> Result<i64, OpenError> {
        let (tables, applied) = contents(connection).await.map_err(|error| at.explain(error))?;
        let ours = self.0.first().map(|first| first.checksum(connection));
        match (applied.first(), applied.last()) {
            (None, _) if tables.iter().all(|name| name == LEDGER) => Ok(0),
            (Some((_, checksum)), Some(&(version, _))) if ours.as_ref() == Some(checksum) => {
                if version > self.newest() { Err(OpenError::TooNew(at.name())) } else { Ok(version) }
            }
            _ => Err(OpenError::Foreign(at.name())),
        }
    }

    /// Applies the migrations up to the version `to` that the database lacks, each in a transaction of its own.
    /// After an error the connection must be dropped, which rolls that transaction back.
    pub async fn migrate(&self, connection: &mut Connection, to: i64) -> Result<()> {
        connection.script(CREATE_LEDGER).await?;
        let had = contents(connection).await?.1.len();
        for (migration, version) in self.0.iter().zip(1..=to).skip(had) {
            let checksum = migration.checksum(connection);
            connection.script("BEGIN").await?;
            connection.script(migration.script(connection)).await?;
            execute!(
                connection,
                "INSERT INTO _sqlx_migrations (version, description, success, checksum, execution_time)
                 VALUES ($1, $2, TRUE, $3, 0)",
                version,
                migration.name,
                checksum,
            );
            connection.script("COMMIT").await?;
        }
        Ok(())
    }
}

/// Returns the tables, and each applied migration's version and checksum.
async fn contents(connection: &mut Connection) -> Result<(Vec<String>, Vec<(i64, Vec<u8>)>)> {
    let tables = tables(connection).await?;
    if !tables.iter().any(|name| name == LEDGER) {
        return Ok((tables, Vec::new()));
    }
    Ok((tables, fetch!(connection, "SELECT version, checksum FROM _sqlx_migrations ORDER BY version")))
}

/// Returns the names of the tables. SQLite's come in the order in which they were made, and without those
/// that its full-text index keeps for itself.
pub(super) async fn tables(connection: &mut Connection) -> Result<Vec<String>> {
    let sql = match connection {
        Connection::Sqlite(_) => {
            "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB 'search_index*' ORDER BY rowid"
        }
        Connection::Postgres(_) => {
            "SELECT tablename::text FROM pg_tables WHERE schemaname = current_schema()"
        }
    };
    let rows: Vec<(String,)> = fetch!(connection, sql);
    Ok(rows.into_iter().map(|(name,)| name).collect())
}
