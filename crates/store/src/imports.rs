//! The record of what has been imported from another program, so that nothing is imported twice.

use std::collections::HashMap;

use crate::query::{execute, fetch};
use crate::{Result, Store, Tx};

/// Returns the version in which each thing was imported.
pub async fn all(store: &Store) -> Result<HashMap<String, String>> {
    let rows: Vec<(String, String)> = fetch!(store, "SELECT thing, version FROM imports");
    Ok(rows.into_iter().collect())
}

pub async fn record(tx: &mut Tx, thing: &str, version: &str) -> Result<()> {
    execute!(
        tx,
        "INSERT INTO imports (thing, version) VALUES ($1, $2) ON CONFLICT (thing) DO UPDATE SET version = excluded.version",
        thing,
        version,
    );
    Ok(())
}
