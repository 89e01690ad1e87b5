//! What is done to a database as a whole. A backup of either kind is a SQLite file.

use std::fs::{self, DirBuilder};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;
use tenax_core::text::counted;

use super::hold::moment;
use super::location::Kind;
use super::lock::Lock;
use super::schema::SCHEMA;
use super::sqlite::Access;
use super::transfer::Layout;
use super::view::View;
use super::{Connection, Hold, Location, Patience, sqlite};
use crate::query::{execute, fetch};
use crate::{OpenError, Result, StoreError};

impl Location {
    /// Looks it over without writing, beside a running daemon too, and describes it in a line.
    pub async fn examine(&self) -> Result<String, OpenError> {
        match self.verify().await {
            Ok(sessions) => Ok(format!("{self} is sound, with {}", counted(sessions, "session"))),
            Err(OpenError::Missing(_)) => Ok(format!("{self} is new, and is set up at the first start")),
            Err(error) => Err(error),
        }
    }

    /// Verifies that this is a whole database of Tenax's, and returns the number of its sessions.
    pub async fn verify(&self) -> Result<u64, OpenError> {
        let (mut reader, _) = self.read().await?;
        let sessions = async {
            if !reader.is_remote() {
                sqlite::check(&mut reader).await?;
            }
            let counts: Vec<(i64,)> = fetch!(reader, "SELECT COUNT(*) FROM sessions");
            Ok(counts.first().map_or(0, |(sessions,)| sessions.unsigned_abs()))
        };
        let sessions = sessions.await.map_err(|error| self.explain(error));
        reader.close().await.ok();
        sessions
    }

    /// Writes all that it holds at one moment to a SQLite file. A running daemon is not held up.
    pub async fn snapshot(&self, file: &Path) -> Result<(), OpenError> {
        let (mut reader, version) = self.read().await?;
        let unwritable = |cause| OpenError::Inaccessible { path: file.into(), cause };
        let folder = file.parent().unwrap_or(file);
        DirBuilder::new().recursive(true).mode(0o700).create(folder).map_err(unwritable)?;
        let draft = NamedTempFile::new_in(folder).map_err(unwritable)?;
        write_snapshot(&mut reader, version, draft.path()).await.map_err(|error| match error {
            StoreError::Full(cause) => unwritable(io::Error::other(cause)),
            error => self.explain(error),
        })?;
        reader.close().await.ok();
        tenax_disk::persist(draft, file).map_err(unwritable)
    }

    /// Copies all of it into an empty database, and gives the number of rows. Neither may be in use.
    /// An older database stays in its format, and only the copy is migrated.
    pub async fn copy_to(&self, target: &Self) -> Result<u64, OpenError> {
        self.version().await?;
        let mut source = Hold::lock(self, Patience::Refuse).await?;
        let mut hold = Hold::take(target, Patience::Refuse).await?;
        if target.has_rows(&mut hold).await? {
            hold.release().await;
            source.release().await;
            return Err(OpenError::NotEmpty(target.name()));
        }
        let view = source.during(self, hold.during(target, View::unlocked(self))).await?;
        let rows = source.during(self, view.location.pour_into(target, hold)).await?;
        source.release().await;
        Ok(rows)
    }

    /// Replaces what it holds with a [snapshot](Self::snapshot), which may be migrated on the way
    /// and loses its sign-ins. If it held anything, this gives the file where that is kept.
    pub async fn restore(&self, snapshot: &Path) -> Result<Option<PathBuf>, OpenError> {
        let source = Self::sqlite(snapshot);
        source.delete_sign_ins().await?;
        let Kind::Sqlite(path) = &self.kind else {
            let mut hold = Hold::take(self, Patience::Refuse).await?;
            let kept = match self.has_rows(&mut hold).await? {
                true => Some(hold.keep_copy(self, "before-restore").await?),
                false => None,
            };
            return source.pour_into(self, hold).await.map(|_| kept);
        };
        // The file is not opened, since it may be damaged, and stays until its successor is whole.
        let (_lock, successor) = (Lock::take(path)?, path.with_added_extension("restored"));
        source.snapshot(&successor).await?;
        let swap = || {
            let kept = set_aside(path)?;
            fs::rename(&successor, path)?;
            tenax_disk::sync_parent(path).map(|()| kept)
        };
        swap().map_err(|cause| OpenError::Inaccessible { path: path.into(), cause })
    }

    /// Opens the database for reading, and returns the connection with the format's version.
    async fn read(&self) -> Result<(Connection, i64), OpenError> {
        let mut reader = self.reader().await?;
        match SCHEMA.version_of(&mut reader, self).await? {
            0 => Err(OpenError::Missing(self.name())),
            version => Ok((reader, version)),
        }
    }

    /// Returns the number of its last migration, or [`OpenError::Missing`] if it has had none.
    pub(super) async fn version(&self) -> Result<i64, OpenError> {
        let (reader, version) = self.read().await?;
        reader.close().await.ok();
        Ok(version)
    }

    /// Deletes a snapshot's sign-ins, since the owner may have ended any of them after it was taken.
    async fn delete_sign_ins(&self) -> Result<(), OpenError> {
        self.version().await?;
        let mut hold = Hold::take(self, Patience::Refuse).await?;
        let deleted = hold.connection.script("DELETE FROM sign_ins").await;
        hold.release().await;
        deleted.map_err(|error| self.explain(error))
    }

    async fn has_rows(&self, hold: &mut Hold) -> Result<bool, OpenError> {
        let rows = async { Layout::of(SCHEMA.newest()).await?.count_rows(&mut hold.connection).await };
        Ok(rows.await.map_err(|error| self.explain(error))? > 0)
    }

    async fn pour_into(&self, target: &Self, mut hold: Hold) -> Result<u64, OpenError> {
        let (mut reader, version) = self.read().await?;
        let rows = async { Layout::of(version).await?.transfer(&mut reader, &mut hold.connection).await };
        let rows = rows.await.map_err(|error| target.explain(error))?;
        reader.close().await.ok();
        hold.release().await;
        Ok(rows)
    }
}

async fn write_snapshot(reader: &mut Connection, version: i64, file: &Path) -> Result<()> {
    if !reader.is_remote() {
        execute!(reader, "VACUUM INTO $1", &*file.to_string_lossy());
        return Ok(());
    }
    let mut copy = sqlite::connect(file, Access::Write).await?;
    SCHEMA.migrate(&mut copy, version).await?;
    Layout::of(version).await?.transfer(reader, &mut copy).await?;
    // A close that can't fold the log into the file would not say so.
    copy.script("PRAGMA journal_mode = DELETE").await?;
    copy.close().await
}

/// Renames it, and its log even if that is all there is: SQLite would replay it into any successor.
fn set_aside(database: &Path) -> io::Result<Option<PathBuf>> {
    let kept = database.with_extension(format!("before-restore-{}.db", moment()));
    let existed = database.try_exists()?;
    if existed {
        fs::rename(database, &kept)?;
    }
    if sqlite::log_of(database).try_exists()? {
        fs::rename(sqlite::log_of(database), sqlite::log_of(&kept))?;
    }
    Ok(existed.then_some(kept))
}
