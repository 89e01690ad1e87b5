//! Opening and closing the database.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use jiff::Timestamp;
use sqlx::SqlStr;

use crate::database::{Connection, Hold, Patience, Readers, Row, Value, in_time};
use crate::fault::Fault;
use crate::query::fetch;
use crate::writer::Writer;
use crate::{Location, OpenError, Result, StoreError};

/// A handle on the database. Clones share one writer and one pool of readers.
#[derive(Clone)]
pub struct Store {
    pub(crate) writer: Writer,
    pub(crate) fault: Fault,
    pub(crate) readers: Readers,
    ids: Ids,
}

impl Store {
    /// Opens a SQLite file, as [`open_at`](Self::open_at) does.
    pub async fn open(path: &Path) -> Result<Self, OpenError> {
        Self::open_at(&Location::sqlite(path)).await
    }

    /// Creates and migrates the database as needed. Only one process at a time can have it open.
    pub async fn open_at(location: &Location) -> Result<Self, OpenError> {
        Self::on(Hold::take(location, Patience::Refuse).await?, location).await
    }

    /// Opens the database, and if it is [taken](OpenError::Taken) waits until its holder is gone.
    pub async fn take_over(location: &Location) -> Result<Self, OpenError> {
        Self::on(Hold::take(location, Patience::Wait).await?, location).await
    }

    /// Opens a store that can't write. The database is not created or migrated, and nothing is made beside it:
    /// one that is missing reads as empty, and an older one is read through a temporary copy.
    pub async fn open_read_only(location: &Location) -> Result<Self, OpenError> {
        let (hold, location) = Hold::read_only(location).await?;
        Self::on(hold, &location).await
    }

    async fn on(mut hold: Hold, location: &Location) -> Result<Self, OpenError> {
        let ids = Ids::after_those_in(&mut hold.connection).await.map_err(|error| location.explain(error))?;
        let fault = Fault::default();
        let writer = Writer::spawn(hold, ids.clone(), fault.clone());
        Ok(Self {
            writer: writer
                .map_err(|cause| OpenError::Inaccessible { path: location.to_string().into(), cause })?,
            fault,
            readers: location.readers(),
            ids,
        })
    }

    /// Finishes the operations that are queued, then lets go of the database.
    pub async fn close(&self) {
        let readers_closed = async {
            self.readers.close().await;
            Ok(())
        };
        // A server that has been lost would not answer the readers' goodbyes either.
        if !matches!(self.fault(), Some(StoreError::Lost(_))) {
            in_time(readers_closed).await.ok();
        }
        self.writer.close().await;
    }

    /// Returns a number above every id so far.
    pub fn next_id(&self) -> i64 {
        self.ids.next()
    }

    pub(crate) fn is_remote(&self) -> bool {
        matches!(self.readers, Readers::Postgres(_))
    }

    pub(crate) fn executor(&self) -> &Self {
        self
    }

    pub(crate) async fn fetch(&self, sql: SqlStr, values: Vec<Value>) -> Result<Vec<Row>> {
        let rows = self.readers.fetch(sql, values).await;
        if let Err(damage @ StoreError::Damaged(_)) = &rows {
            self.fault.set(damage.clone());
        }
        rows
    }
}

/// The one sequence behind every id.
#[derive(Clone)]
pub(crate) struct Ids(Arc<AtomicI64>);

impl Ids {
    /// Begins the sequence. Starting at the time keeps ids that platforms have seen from coming back with a new or
    /// restored database. Starting past the rows keeps them rising when the clock is set back.
    async fn after_those_in(connection: &mut Connection) -> Result<Self> {
        let highest: Vec<(i64,)> = fetch!(
            connection,
            "SELECT COALESCE(MAX(id), 0) FROM (
                 SELECT MAX(revision) AS id FROM sessions UNION ALL SELECT MAX(id) FROM queue
                 UNION ALL SELECT MAX(id) FROM turns UNION ALL SELECT MAX(id) FROM messages
                 UNION ALL SELECT MAX(id) FROM model_calls UNION ALL SELECT MAX(id) FROM outbox
                 UNION ALL SELECT MAX(id) FROM verdicts UNION ALL SELECT MAX(id) FROM signals
                 UNION ALL SELECT MAX(id) FROM jobs UNION ALL SELECT MAX(id) FROM memories
                 UNION ALL SELECT MAX(id) FROM goals UNION ALL SELECT MAX(id) FROM goal_actions
                 UNION ALL SELECT MAX(id) FROM incidents UNION ALL SELECT MAX(id) FROM image_parts
                 UNION ALL SELECT MAX(id) FROM checkpoints
             ) AS ids",
        );
        let first = Timestamp::now().as_microsecond().max(highest.first().map_or(0, |(id,)| id + 1));
        Ok(Self(Arc::new(AtomicI64::new(first))))
    }

    pub(crate) fn next(&self) -> i64 {
        self.0.fetch_add(1, Ordering::Relaxed)
    }
}
