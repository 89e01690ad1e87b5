//! SQLite, where a file lock keeps a second Tenax out.

use std::fs::{self, File, TryLockError};
use std::io;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};

use sqlx::ConnectOptions;
use sqlx::error::DatabaseError;
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqliteSynchronous};

use super::Connection;
use crate::query::fetch;
use crate::{OpenError, Result, StoreError};

pub(super) fn reading(path: &Path) -> SqliteConnectOptions {
    let options = SqliteConnectOptions::new().filename(path).disable_statement_logging().read_only(true);
    // In KiB, for each connection. The system caches the file too, so more would gain nothing.
    options.pragma("cache_size", "-512")
}

pub(super) fn writing(path: &Path) -> SqliteConnectOptions {
    reading(path)
        .read_only(false)
        .create_if_missing(true)
        .journal_mode(SqliteJournalMode::Wal)
        .synchronous(SqliteSynchronous::Full)
        // Savepoints keep their journals there.
        .pragma("temp_store", "memory")
        // Otherwise a deleted session's words stay in the file.
        .pragma("secure_delete", "on")
}

pub(super) async fn connect(options: &SqliteConnectOptions) -> Result<Connection> {
    Ok(Connection::Sqlite(options.connect().await?))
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

/// The system drops it with the process, however that ends.
///
/// Its file also tells how the database was left. One that is just as Tenax closed it is spared the
/// [`check`], so a start does not get slower with age.
pub(super) struct Lock {
    file: File,
    database: PathBuf,
    left_as: String,
}

impl Lock {
    pub fn take(database: &Path) -> Result<Self, OpenError> {
        let mut options = File::options();
        let file = options.read(true).write(true).create(true).open(database.with_added_extension("lock"));
        Self::on(file, database)
    }

    /// Takes the lock without making its file. A database that has none is not in use.
    pub fn take_if_present(database: &Path) -> Result<Option<Self>, OpenError> {
        match File::open(database.with_added_extension("lock")) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
            file => Self::on(file, database).map(Some),
        }
    }

    fn on(file: io::Result<File>, database: &Path) -> Result<Self, OpenError> {
        let inaccessible = |cause| OpenError::Inaccessible { path: database.into(), cause };
        let file = file.map_err(inaccessible)?;
        match file.try_lock() {
            Ok(()) => {
                let left_as = io::read_to_string(&file).unwrap_or_default();
                Ok(Self { file, database: database.into(), left_as })
            }
            Err(TryLockError::WouldBlock) => Err(OpenError::InUse(database.into())),
            Err(TryLockError::Error(cause)) => Err(inaccessible(cause)),
        }
    }

    pub fn is_as_closed(&self) -> bool {
        self.fingerprint().is_ok_and(|now| now == self.left_as)
    }

    /// Returns whether the file has been emptied. SQLite would take it for a new database.
    pub fn was_emptied(&self) -> bool {
        !self.left_as.is_empty() && fs::metadata(&self.database).is_ok_and(|file| file.len() == 0)
    }

    pub fn note_opening(&self) {
        self.note("open\n");
    }

    pub fn note_closing(&self) {
        self.note(&self.fingerprint().unwrap_or_default());
    }

    /// Notes the database's state in the lock file. A note that can't be written only costs a check.
    fn note(&self, state: &str) {
        self.file.set_len(0).and_then(|()| self.file.write_all_at(state.as_bytes(), 0)).ok();
    }

    fn fingerprint(&self) -> io::Result<String> {
        let file = fs::metadata(&self.database)?;
        let logged = fs::metadata(log_of(&self.database)).map_or(0, |log| log.len());
        Ok(format!("{} {logged} {}.{}\n", file.len(), file.ctime(), file.ctime_nsec()))
    }
}

impl Drop for Lock {
    /// Unlocks the file. Closing it is not enough while a command that was just forked has a copy.
    fn drop(&mut self) {
        self.file.unlock().ok();
    }
}

pub(super) fn sort(error: &dyn DatabaseError) -> Option<StoreError> {
    const IO_ERROR: u8 = 10;
    const CORRUPT: u8 = 11;
    const FULL: u8 = 13;
    const NO_DATABASE: u8 = 26;
    let [primary_code, ..] = error.code()?.parse::<u32>().ok()?.to_le_bytes();
    match primary_code {
        // A quota shows as an I/O error.
        FULL | IO_ERROR => Some(StoreError::Full(error.message().to_owned())),
        CORRUPT | NO_DATABASE => Some(StoreError::Damaged(error.message().to_owned())),
        _ => None,
    }
}
