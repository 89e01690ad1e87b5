//! Reading a database without changing it or making anything beside it.
//!
//! A database in today's format is read in place. One that would first have to be created, migrated or
//! recovered from its log is copied to a private temporary folder, and that is done to the copy.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::location::Kind;
use super::lock::Lock;
use super::schema::SCHEMA;
use super::sqlite::Access;
use super::{Location, sqlite};
use crate::OpenError;

/// A database's contents in today's format, which can be read for as long as this value lives.
pub(crate) struct View {
    pub location: Location,
    _lock: Option<Lock>,
    _copy: Option<TempDir>,
}

impl View {
    /// Opens a view of `original`. A SQLite file that another Tenax is using is refused.
    pub async fn of(original: &Location) -> Result<Self, OpenError> {
        let Kind::Sqlite(path) = &original.kind else { return Self::unlocked(original).await };
        let lock = Lock::take_if_present(path)?;
        if lock.as_ref().is_some_and(Lock::was_emptied) {
            return Err(original.emptied());
        }
        if !fs::metadata(sqlite::log_of(path)).is_ok_and(|log| log.len() > 0) {
            return Ok(Self { _lock: lock, ..Self::unlocked(&original.immutable()).await? });
        }
        // Even a read-only connection would write an index of the log beside it.
        let (folder, copy) = temporary_database()?;
        let copied =
            fs::copy(path, &copy).and_then(|_| fs::copy(sqlite::log_of(path), sqlite::log_of(&copy)));
        copied.map_err(|cause| OpenError::Inaccessible { path: copy.clone(), cause })?;
        Self::of_copy(original, folder, &copy).await
    }

    /// Opens a view of a database that needs no lock and no recovery.
    pub(super) async fn unlocked(original: &Location) -> Result<Self, OpenError> {
        let version = match original.version().await {
            Err(OpenError::Missing(_)) => 0,
            version => version?,
        };
        if version == SCHEMA.newest() {
            return Ok(Self { location: original.clone(), _lock: None, _copy: None });
        }
        let (folder, copy) = temporary_database()?;
        if version > 0 {
            original.snapshot(&copy).await?;
        }
        Self::of_copy(original, folder, &copy).await
    }

    /// Migrates the copy. An error names the original, which is the one that users know.
    async fn of_copy(original: &Location, folder: TempDir, copy: &Path) -> Result<Self, OpenError> {
        let explain = |error| original.explain(error);
        let mut connection = sqlite::connect(copy, Access::Write).await.map_err(explain)?;
        SCHEMA.version_of(&mut connection, original).await?;
        SCHEMA.migrate(&mut connection, SCHEMA.newest()).await.map_err(explain)?;
        connection.close().await.map_err(explain)?;
        Ok(Self { location: Location::sqlite(copy), _lock: None, _copy: Some(folder) })
    }
}

/// Makes a private folder, and returns it with the path for a database in it.
fn temporary_database() -> Result<(TempDir, PathBuf), OpenError> {
    let inaccessible = |cause: io::Error| OpenError::Inaccessible { path: std::env::temp_dir(), cause };
    let folder = tempfile::Builder::new()
        .permissions(Permissions::from_mode(0o700))
        .tempdir()
        .map_err(inaccessible)?;
    let file = folder.path().join("tenax.db");
    Ok((folder, file))
}
