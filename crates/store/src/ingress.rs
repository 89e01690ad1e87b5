//! What has come in: deduplication keys and adapters' cursors.

use std::collections::HashMap;

use jiff::Timestamp;

use crate::query::{changes, execute, fetch};
use crate::{Result, Store, Tx};

impl Tx {
    /// Records an event's key, and says whether this is the first time.
    pub async fn first_sight(&mut self, platform: &str, key: &str, now: Timestamp) -> Result<bool> {
        Ok(changes!(
            self,
            "INSERT INTO seen_events (platform, key, seen_at) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
            platform,
            key,
            now,
        ))
    }

    pub async fn has_seen(&mut self, platform: &str, key: &str) -> Result<bool> {
        let rows: Vec<(i64,)> =
            fetch!(self, "SELECT seen_at FROM seen_events WHERE platform = $1 AND key = $2", platform, key);
        Ok(!rows.is_empty())
    }

    /// An empty value forgets it.
    pub async fn set_cursor(&mut self, platform: &str, name: &str, value: &str) -> Result<()> {
        if value.is_empty() {
            execute!(self, "DELETE FROM cursors WHERE platform = $1 AND name = $2", platform, name);
            return Ok(());
        }
        execute!(
            self,
            "INSERT INTO cursors (platform, name, value) VALUES ($1, $2, $3)
             ON CONFLICT (platform, name) DO UPDATE SET value = excluded.value",
            platform,
            name,
            value,
        );
        Ok(())
    }

    /// Forgets it, and gives the value that it had.
    pub async fn take_cursor(&mut self, platform: &str, name: &str) -> Result<Option<String>> {
        let mut rows: Vec<(String,)> = fetch!(
            self,
            "DELETE FROM cursors WHERE platform = $1 AND name = $2 RETURNING value",
            platform,
            name
        );
        Ok(rows.pop().map(|(value,)| value))
    }
}

impl Store {
    pub async fn cursors(&self, platform: &str) -> Result<HashMap<String, String>> {
        let rows: Vec<(String, String)> =
            fetch!(self, "SELECT name, value FROM cursors WHERE platform = $1", platform);
        Ok(rows.into_iter().collect())
    }
}
