//! What the agent remembers about each person.

use tenax_core::ids::PersonId;

use crate::query::{execute, fetch};
use crate::{Result, Tx};

/// Returns the person's entries, oldest first.
pub async fn list(tx: &mut Tx, person: &PersonId) -> Result<Vec<String>> {
    let rows: Vec<(String,)> = fetch!(tx, "SELECT text FROM memories WHERE person = $1 ORDER BY id", person);
    Ok(rows.into_iter().map(|(text,)| text).collect())
}

pub async fn add(tx: &mut Tx, person: &PersonId, text: &str) -> Result<()> {
    let id = tx.next_id();
    execute!(tx, "INSERT INTO memories (id, person, text) VALUES ($1, $2, $3)", id, person, text);
    Ok(())
}

pub async fn remove(tx: &mut Tx, person: &PersonId, text: &str) -> Result<()> {
    execute!(tx, "DELETE FROM memories WHERE person = $1 AND text = $2", person, text);
    Ok(())
}
