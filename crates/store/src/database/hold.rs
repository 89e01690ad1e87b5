//! The right to write a database, which one process has at a time.

use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::Timestamp;

use super::location::Kind;
use super::lock::Lock;
use super::schema::{SCHEMA, Schema};
use super::sqlite::Access;
use super::view::View;
use super::{Connection, HEARTBEAT, Location, postgres, sqlite};
use crate::{OpenError, Result};

const ASK_EVERY: Duration = Duration::from_millis(500);

/// What to do about a PostgreSQL database that somebody else holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Patience {
    Refuse,
    Wait,
}

pub(crate) struct Hold {
    pub connection: Connection,
    /// PostgreSQL's is on the connection.
    lock: Option<Lock>,
    /// What a read-only connection reads.
    _view: Option<View>,
}

impl Hold {
    /// Locks the database, refuses it untouched if it is not fit to use, and brings it up to date.
    pub async fn take(location: &Location, patience: Patience) -> Result<Self, OpenError> {
        let mut hold = Self::lock(location, patience).await?;
        hold.upgrade(location, &SCHEMA).await?;
        Ok(hold)
    }

    /// Connects in a way that can change nothing, and returns the location for further readers too.
    pub async fn read_only(original: &Location) -> Result<(Self, Location), OpenError> {
        let view = View::of(original).await?;
        let (mut connection, location) = (view.location.reader().await?, view.location.clone());
        if connection.is_remote() {
            let set = connection.script("SET default_transaction_read_only = on").await;
            set.map_err(|error| original.explain(error))?;
        }
        Ok((Self { connection, lock: None, _view: Some(view) }, location))
    }

    /// Locks the database, and leaves it in the format that it has.
    pub(super) async fn lock(location: &Location, patience: Patience) -> Result<Self, OpenError> {
        match &location.kind {
            Kind::Sqlite(path) => Self::of_file(location, path).await,
            Kind::Postgres(options) => {
                let locked = async {
                    let mut connection = postgres::connect(options).await?;
                    while !postgres::try_lock(&mut connection).await? {
                        if patience == Patience::Refuse {
                            return Ok(None);
                        }
                        tokio::time::sleep(ASK_EVERY).await;
                    }
                    Ok(Some(Self { connection, lock: None, _view: None }))
                };
                let locked = locked.await.map_err(|error| location.explain(error))?;
                locked.ok_or_else(|| OpenError::Taken(location.name()))
            }
        }
    }

    async fn of_file(location: &Location, path: &Path) -> Result<Self, OpenError> {
        let lock = Lock::take(path)?;
        if lock.was_emptied() {
            return Err(location.emptied());
        }
        if path.exists() {
            // Only a connection that can't write is sure to leave the file as it is.
            let mut reader = location.reader().await?;
            let is_fit = async {
                SCHEMA.version_of(&mut reader, location).await?;
                if lock.is_as_closed() {
                    return Ok(());
                }
                sqlite::check(&mut reader).await.map_err(|error| location.explain(error))
            };
            let is_fit = is_fit.await;
            reader.close().await.ok();
            is_fit?;
        }
        let connection =
            sqlite::connect(path, Access::Write).await.map_err(|error| location.explain(error))?;
        lock.note_opening();
        Ok(Self { connection, lock: Some(lock), _view: None })
    }

    async fn upgrade(&mut self, location: &Location, schema: &Schema<'_>) -> Result<(), OpenError> {
        let version = schema.version_of(&mut self.connection, location).await?;
        if version == schema.newest() {
            return Ok(());
        }
        if version > 0 {
            let copy = self.keep_copy(location, &format!("before-version-{}", schema.newest())).await?;
            tracing::info!("the database is being upgraded; a copy of it as it was is in {}", copy.display());
        }
        schema.migrate(&mut self.connection, schema.newest()).await.map_err(|error| location.explain(error))
    }

    /// Puts a copy among the backups.
    pub(super) async fn keep_copy(
        &mut self,
        location: &Location,
        occasion: &str,
    ) -> Result<PathBuf, OpenError> {
        let path = location.backups.join(format!("{occasion}-{}.db", moment()));
        self.during(location, location.snapshot(&path)).await.map(|()| path)
    }

    /// Keeps up the heartbeat while `work` is done on other connections.
    pub(super) async fn during<T>(
        &mut self,
        location: &Location,
        work: impl Future<Output = Result<T, OpenError>>,
    ) -> Result<T, OpenError> {
        let mut work = std::pin::pin!(work);
        loop {
            match tokio::time::timeout(HEARTBEAT, &mut work).await {
                Ok(done) => return done,
                Err(_) => {
                    self.connection.script("SELECT 1").await.map_err(|error| location.explain(error))?
                }
            }
        }
    }

    /// Lets go of a database that is sound. If the hold is dropped instead, the next start checks the database.
    pub async fn release(mut self) {
        let closed = async {
            if self.connection.is_remote() {
                // The server would free it only a moment after the close.
                self.connection.script("SELECT pg_advisory_unlock_all()").await?;
            }
            self.connection.close().await
        };
        match (postgres::in_time(closed).await, &self.lock) {
            (Ok(()), Some(lock)) => lock.note_closing(),
            (Ok(()), None) => {}
            (Err(error), _) => tracing::warn!("the database did not close cleanly: {error}"),
        }
    }
}

/// Writes the present time for a file's name.
pub(super) fn moment() -> String {
    Timestamp::now().strftime("%Y%m%d-%H%M%S%.3f").to_string()
}

#[cfg(test)]
mod tests {
    use super::super::schema::Migration;
    use super::*;

    async fn a_migration_leaves_a_copy_that_the_old_release_opens(url: &str) {
        let home = tempfile::tempdir().unwrap();
        let location = Location::parse(url, home.path()).unwrap();
        let mut hold = Hold::take(&location, Patience::Refuse).await.unwrap();
        assert!(!location.backups.exists(), "a new database has nothing to lose");
        hold.connection.script("INSERT INTO cursors VALUES ('test', 'name', 'kept')").await.unwrap();
        let sql = "DELETE FROM cursors";
        let next_release = [SCHEMA.0, &[Migration { name: "next", sqlite: sql, postgres: sql }]].concat();
        hold.upgrade(&location, &Schema(&next_release)).await.unwrap();
        hold.release().await;

        assert!(matches!(Hold::take(&location, Patience::Wait).await, Err(OpenError::TooNew(_))));
        let copy = location.backups.read_dir().unwrap().next().unwrap().unwrap().path();
        let store = crate::Store::open(&copy).await.unwrap();
        assert_eq!(crate::ingress::cursors(&store, "test").await.unwrap()["name"], "kept");
    }

    #[tokio::test]
    async fn sqlite_is_copied_before_a_migration() {
        a_migration_leaves_a_copy_that_the_old_release_opens("sqlite:tenax.db").await;
    }

    #[tokio::test]
    #[ignore = "needs PostgreSQL"]
    async fn postgres_is_copied_before_a_migration() {
        let server = tenax_testkit::Postgres::start().await;
        a_migration_leaves_a_copy_that_the_old_release_opens(&server.url()).await;
    }
}
