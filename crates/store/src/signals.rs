//! The signals that came just before a goal began to wait for them.

use tenax_core::ids::TurnId;
use tenax_core::inbound::Signal;

use crate::query::{all_from_json, execute, fetch, to_json};
use crate::{Result, Tx};

/// The most signals that are kept of one source, while a turn stays open for long.
const KEPT_SIGNALS: u64 = 1000;

/// Stores `signal` for the turns that are open, and deletes the signals that came before the oldest of those
/// began.
pub async fn keep(tx: &mut Tx, signal: &Signal) -> Result<()> {
    let (id, source) = (tx.next_id(), signal.source.as_str());
    execute!(tx, "INSERT INTO signals (id, source, body) VALUES ($1, $2, $3)", id, source, to_json(signal)?);
    // `+ 0` makes SQLite search the open turns rather than walk all of them by id.
    execute!(
        tx,
        "DELETE FROM signals
         WHERE id <= COALESCE((SELECT MIN(id + 0) FROM turns WHERE ended_at IS NULL), $1)
         OR source = $2 AND id <= (SELECT id FROM signals WHERE source = $2 ORDER BY id DESC LIMIT 1 OFFSET $3)",
        id,
        source,
        KEPT_SIGNALS,
    );
    Ok(())
}

/// Returns the signals from `source` that came after `turn` opened, newest first.
pub async fn since(tx: &mut Tx, source: &str, turn: TurnId) -> Result<Vec<Signal>> {
    all_from_json(fetch!(
        tx,
        "SELECT body FROM signals WHERE source = $1 AND id > $2 ORDER BY id DESC",
        source,
        turn
    ))
}
