//! What has come in: the keys of events and of the API's messages, and adapters' cursors.

use std::collections::HashMap;

use jiff::Timestamp;
use tenax_core::ids::ChatKey;

use crate::query::{execute, fetch};
use crate::{Result, Store, Tx};

/// Records an event's key, and says whether this is the first time.
pub async fn first_sight(tx: &mut Tx, platform: &str, key: &str, now: Timestamp) -> Result<bool> {
    Ok(execute!(
        tx,
        "INSERT INTO seen_events (platform, key, seen_at) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
        platform,
        key,
        now,
    ) > 0)
}

pub async fn has_seen(tx: &mut Tx, platform: &str, key: &str) -> Result<bool> {
    let rows: Vec<(i64,)> =
        fetch!(tx, "SELECT seen_at FROM seen_events WHERE platform = $1 AND key = $2", platform, key);
    Ok(!rows.is_empty())
}

/// Stores an adapter's cursor. An empty value deletes it.
pub async fn set_cursor(tx: &mut Tx, platform: &str, name: &str, value: &str) -> Result<()> {
    if value.is_empty() {
        execute!(tx, "DELETE FROM cursors WHERE platform = $1 AND name = $2", platform, name);
        return Ok(());
    }
    execute!(
        tx,
        "INSERT INTO cursors (platform, name, value) VALUES ($1, $2, $3)
         ON CONFLICT (platform, name) DO UPDATE SET value = excluded.value",
        platform,
        name,
        value,
    );
    Ok(())
}

pub async fn cursors(store: &Store, platform: &str) -> Result<HashMap<String, String>> {
    let rows: Vec<(String, String)> =
        fetch!(store, "SELECT name, value FROM cursors WHERE platform = $1", platform);
    Ok(rows.into_iter().collect())
}

pub async fn has_idempotency_key(tx: &mut Tx, chat: &ChatKey, key: &str) -> Result<bool> {
    let rows: Vec<(i64,)> =
        fetch!(tx, "SELECT seen_at FROM idempotency_keys WHERE chat = $1 AND key = $2", chat, key);
    Ok(!rows.is_empty())
}

pub async fn add_idempotency_key(tx: &mut Tx, chat: &ChatKey, key: &str, now: Timestamp) -> Result<()> {
    execute!(tx, "INSERT INTO idempotency_keys (chat, key, seen_at) VALUES ($1, $2, $3)", chat, key, now);
    Ok(())
}
