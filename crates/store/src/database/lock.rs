//! The file lock that keeps a second Tenax out of a SQLite database.

use std::fs::{self, File, TryLockError};
use std::io;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};

use super::sqlite::log_of;
use crate::OpenError;

/// A lock on a database. The system drops it with the process, however that ends.
///
/// Its file also tells how the database was left. One that is just as Tenax closed it is spared the
/// [check](super::sqlite::check), so a start does not get slower with age.
pub(super) struct Lock {
    file: File,
    database: PathBuf,
    left_as: String,
}

impl Lock {
    pub fn take(database: &Path) -> Result<Self, OpenError> {
        let mut options = File::options();
        let file = options.read(true).write(true).create(true).open(database.with_added_extension("lock"));
        let lock = Self::on(file, database)?;
        if !database.exists() {
            // The note describes a database that is gone. If it stayed, a crash could make the new one look emptied.
            lock.note("");
        }
        Ok(lock)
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_file_that_a_crash_left_empty_does_not_count_as_emptied() {
        let home = tempfile::tempdir().unwrap();
        let database = home.path().join("tenax.db");
        fs::write(&database, "old").unwrap();
        Lock::take(&database).unwrap().note_closing();
        fs::remove_file(&database).unwrap();

        let before_the_crash = Lock::take(&database).unwrap();
        fs::write(&database, "").unwrap();
        drop(before_the_crash);
        assert!(!Lock::take(&database).unwrap().was_emptied());
    }
}
