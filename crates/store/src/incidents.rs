//! What has happened in a session that no model is told of. It is kept for the people who read its history.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tenax_core::session::Scope;

use crate::query::{execute, to_json};
use crate::{Result, Tx};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Incident {
    /// Somebody typed this command.
    Command(String),
    /// A turn failed, for this reason.
    Failure(String),
}

pub async fn record(tx: &mut Tx, scope: Scope, incident: &Incident, now: Timestamp) -> Result<()> {
    let id = tx.next_id();
    execute!(
        tx,
        "INSERT INTO incidents (id, session_id, goal_id, body, created_at) VALUES ($1, $2, $3, $4, $5)",
        id,
        scope.session,
        scope.goal,
        to_json(incident)?,
        now,
    );
    Ok(())
}
