//! Where a database is, and how to connect to it.

use std::path::{Path, PathBuf};
use std::{fmt, io};

use sqlx::postgres::PgConnectOptions;

use super::sqlite::Access;
use super::{Connection, Readers, postgres, sqlite};
use crate::{OpenError, StoreError};

/// The address of a database. It is shown without its password.
#[derive(Clone)]
pub struct Location {
    pub(super) kind: Kind,
    /// For the copies that are made before a migration or a restore.
    pub(super) backups: PathBuf,
    /// The way in which readers open a SQLite file.
    reading: Access,
}

#[derive(Clone)]
pub(super) enum Kind {
    Sqlite(PathBuf),
    Postgres(Box<PgConnectOptions>),
}

impl Location {
    pub fn sqlite(path: &Path) -> Self {
        Self {
            kind: Kind::Sqlite(path.into()),
            backups: path.with_file_name("backups"),
            reading: Access::Read,
        }
    }

    /// Reads `sqlite:PATH`, where the path may be relative to `home`, or `postgres://…`.
    pub fn parse(url: &str, home: &Path) -> Result<Self, OpenError> {
        let bad = |cause: &str| OpenError::BadAddress(format!("the database's address {cause}"));
        let url = url.trim();
        let kind = match url.split_once(':').map(|(scheme, rest)| (scheme.to_lowercase(), rest)) {
            Some((scheme, path)) if scheme == "sqlite" => {
                let file = home.join(path.strip_prefix("//").unwrap_or(path));
                if (path.contains('?') || path.ends_with(":memory:")) && !file.exists() {
                    return Err(bad("must name just a file, without options"));
                }
                Kind::Sqlite(file)
            }
            // The parser's own message may repeat a part of the password.
            Some((scheme, _)) if scheme == "postgres" || scheme == "postgresql" => {
                Kind::Postgres(postgres::options(url).ok_or_else(|| bad("can't be read"))?.into())
            }
            _ => return Err(bad("is neither SQLite's nor PostgreSQL's")),
        };
        Ok(Self { kind, backups: home.join("backups"), reading: Access::Read })
    }

    /// Returns the same location for a caller who holds its lock and knows that its log is empty.
    pub(super) fn immutable(&self) -> Self {
        Self { reading: Access::ReadImmutable, ..self.clone() }
    }

    pub(super) async fn reader(&self) -> Result<Connection, OpenError> {
        match &self.kind {
            Kind::Sqlite(path) if !path.exists() => return Err(OpenError::Missing(self.name())),
            Kind::Sqlite(path) => sqlite::connect(path, self.reading).await,
            Kind::Postgres(options) => postgres::connect(options).await,
        }
        .map_err(|error| self.explain(error))
    }

    pub(crate) fn readers(&self) -> Readers {
        match &self.kind {
            Kind::Sqlite(path) => Readers::Sqlite(sqlite::Pool::new(path, self.reading)),
            Kind::Postgres(options) => Readers::Postgres(postgres::readers(*options.clone())),
        }
    }

    pub(super) fn name(&self) -> PathBuf {
        self.to_string().into()
    }

    pub(super) fn emptied(&self) -> OpenError {
        self.explain(StoreError::Damaged("the file has been emptied".into()))
    }

    /// Words `error` for somebody who wanted to open the database.
    pub(crate) fn explain(&self, error: StoreError) -> OpenError {
        let path = self.name();
        match (&self.kind, error) {
            (_, StoreError::Full(cause)) => OpenError::Inaccessible { path, cause: io::Error::other(cause) },
            (_, StoreError::Lost(cause)) => OpenError::Unreachable { path, cause },
            (_, StoreError::Damaged(cause) | StoreError::Unreadable(cause)) => {
                OpenError::Unusable { path, cause }
            }
            (Kind::Sqlite(_), StoreError::Database(cause)) => OpenError::Unusable { path, cause },
            (Kind::Postgres(_), StoreError::Database(cause)) => OpenError::Refused { path, cause },
            (_, other) => OpenError::Unusable { path, cause: other.to_string() },
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.kind {
            Kind::Sqlite(path) => path.display().fmt(f),
            Kind::Postgres(it) => {
                let (user, database) = (it.get_username(), it.get_database().unwrap_or_default());
                write!(f, "postgres://{user}@{}:{}/{database}", it.get_host(), it.get_port())
            }
        }
    }
}
