//! The journal of what each session did to its folders. The snapshots that it names are kept outside the database.
//!
//! The gateway gives the bodies of these rows their meaning.

use jiff::Timestamp;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tenax_core::ids::{GoalId, SessionId, TurnId};

use crate::query::{execute, fetch, from_json, readable, to_json, to_time};
use crate::{Result, Store, Tx};

/// The record of one call that can write. It is open until the folder has been recorded after the call.
#[derive(Clone, Debug, PartialEq)]
pub struct Checkpoint<T> {
    pub id: i64,
    pub session: SessionId,
    pub turn: TurnId,
    pub goal: Option<GoalId>,
    pub at: Timestamp,
    pub body: T,
}

type Row = (i64, i64, i64, Option<i64>, i64, String);

macro_rules! select {
    ($rest:literal) => {
        concat!("SELECT id, session_id, turn_id, goal_id, created_at, body FROM checkpoints ", $rest)
    };
}

/// Matches the rows that may be pruned: those that no unfinished goal and no open turn needs.
macro_rules! unneeded {
    () => {
        "NOT is_open
         AND NOT EXISTS (SELECT 1 FROM goals g WHERE g.id = checkpoints.goal_id AND g.closed_at IS NULL AND g.state <> 'achieved')
         AND NOT EXISTS (SELECT 1 FROM turns t WHERE t.session_id = checkpoints.session_id AND t.ended_at IS NULL
                         AND t.id = checkpoints.turn_id)"
    };
}

/// Decodes rows. One that can't be read is skipped, so a rollback takes its changes for somebody else's.
fn decode<T: DeserializeOwned>(rows: Vec<Row>) -> Vec<Checkpoint<T>> {
    readable(rows.into_iter().map(|(id, session, turn, goal, at, body)| {
        let (session, turn, goal) = (SessionId(session), TurnId(turn), goal.map(GoalId));
        Ok(Checkpoint { id, session, turn, goal, at: to_time(at)?, body: from_json(&body)? })
    }))
}

/// Adds an open checkpoint, unless it is there: child agents that write at the same time share one.
pub async fn open(tx: &mut Tx, checkpoint: &Checkpoint<impl Serialize>) -> Result<()> {
    execute!(
        tx,
        "INSERT INTO checkpoints (id, session_id, turn_id, goal_id, created_at, body, is_open)
         VALUES ($1, $2, $3, $4, $5, $6, TRUE) ON CONFLICT (id) DO NOTHING",
        checkpoint.id,
        checkpoint.session,
        checkpoint.turn,
        checkpoint.goal,
        checkpoint.at,
        to_json(&checkpoint.body)?,
    );
    Ok(())
}

/// Closes a checkpoint with its final body, or without one deletes it. One that is closed already stays as it is.
pub async fn close(tx: &mut Tx, id: i64, body: Option<&impl Serialize>) -> Result<()> {
    match body {
        Some(body) => {
            execute!(
                tx,
                "UPDATE checkpoints SET body = $2, is_open = FALSE WHERE id = $1 AND is_open",
                id,
                to_json(body)?
            )
        }
        None => execute!(tx, "DELETE FROM checkpoints WHERE id = $1 AND is_open", id),
    };
    Ok(())
}

/// Takes the session's open checkpoints out of their goal, which is over.
pub async fn detach_open(tx: &mut Tx, session: SessionId) -> Result<()> {
    execute!(tx, "UPDATE checkpoints SET goal_id = NULL WHERE is_open AND session_id = $1", session);
    Ok(())
}

/// Returns the session's checkpoints, oldest first.
pub async fn of_session<T: DeserializeOwned>(
    store: &Store,
    session: SessionId,
) -> Result<Vec<Checkpoint<T>>> {
    Ok(decode(fetch!(store, select!("WHERE session_id = $1 ORDER BY id"), session)))
}

/// Returns the session's checkpoints, oldest first, from within a transaction.
pub async fn list<T: DeserializeOwned>(tx: &mut Tx, session: SessionId) -> Result<Vec<Checkpoint<T>>> {
    Ok(decode(fetch!(tx, select!("WHERE session_id = $1 ORDER BY id"), session)))
}

/// Returns the open checkpoints of the session, or without one of all sessions, oldest first.
pub async fn still_open<T: DeserializeOwned>(
    store: &Store,
    session: Option<SessionId>,
) -> Result<Vec<Checkpoint<T>>> {
    Ok(decode(fetch!(
        store,
        select!("WHERE is_open AND ($1 IS NULL OR session_id = $1) ORDER BY id"),
        session
    )))
}

/// Returns at most `limit` checkpoints of all sessions whose ids are above `after`, oldest first.
pub async fn page<T: DeserializeOwned>(store: &Store, after: i64, limit: u64) -> Result<Vec<Checkpoint<T>>> {
    Ok(decode(fetch!(store, select!("WHERE id > $1 ORDER BY id LIMIT $2"), after, limit)))
}

/// Stores what a goal's folder was like at the goal's start.
pub async fn set_baseline(
    tx: &mut Tx,
    session: SessionId,
    goal: GoalId,
    body: &impl Serialize,
) -> Result<()> {
    execute!(
        tx,
        "INSERT INTO baselines (goal_id, session_id, body) VALUES ($1, $2, $3)
         ON CONFLICT (goal_id) DO UPDATE SET body = excluded.body",
        goal,
        session,
        to_json(body)?,
    );
    Ok(())
}

/// Gives a goal's checkpoints and its baseline to the goal that replaces it.
pub async fn pass_on(tx: &mut Tx, session: SessionId, from: GoalId, to: GoalId) -> Result<()> {
    execute!(
        tx,
        "UPDATE checkpoints SET goal_id = $3 WHERE session_id = $1 AND goal_id = $2",
        session,
        from,
        to
    );
    execute!(tx, "UPDATE baselines SET goal_id = $2 WHERE goal_id = $1", from, to);
    Ok(())
}

pub async fn baseline<T: DeserializeOwned>(store: &Store, goal: GoalId) -> Result<Option<T>> {
    let rows: Vec<(String,)> = fetch!(store, "SELECT body FROM baselines WHERE goal_id = $1", goal);
    rows.first().map(|(body,)| from_json(body)).transpose()
}

pub async fn baselines<T: DeserializeOwned>(store: &Store) -> Result<Vec<T>> {
    let rows: Vec<(String,)> = fetch!(store, "SELECT body FROM baselines");
    Ok(readable(rows.iter().map(|(body,)| from_json(body))))
}

/// Stores the plan of the rollback that `turn` makes and, once it is over, its report.
pub async fn set_rollback(
    tx: &mut Tx,
    session: SessionId,
    turn: TurnId,
    body: &impl Serialize,
) -> Result<()> {
    execute!(tx, "DELETE FROM rollbacks WHERE session_id = $1", session);
    execute!(
        tx,
        "INSERT INTO rollbacks (session_id, turn_id, body) VALUES ($1, $2, $3)",
        session,
        turn,
        to_json(body)?
    );
    Ok(())
}

/// Returns what is stored of the session's last rollback, if `turn` made it.
pub async fn rollback<T: DeserializeOwned>(
    store: &Store,
    session: SessionId,
    turn: TurnId,
) -> Result<Option<T>> {
    let rows: Vec<(String,)> =
        fetch!(store, "SELECT body FROM rollbacks WHERE session_id = $1 AND turn_id = $2", session, turn);
    rows.first().map(|(body,)| from_json(body)).transpose()
}

/// Returns whether the session has tried a rollback since `goal` was set.
pub async fn has_rollback_after(store: &Store, session: SessionId, goal: GoalId) -> Result<bool> {
    let rows: Vec<(i64,)> =
        fetch!(store, "SELECT turn_id FROM rollbacks WHERE session_id = $1 AND turn_id > $2", session, goal);
    Ok(!rows.is_empty())
}

/// Returns the time before which the oldest quarter of the checkpoints that may be pruned were made, if there are any.
pub async fn oldest_quarter(store: &Store) -> Result<Option<Timestamp>> {
    let rows: Vec<(i64,)> = fetch!(
        store,
        concat!(
            "SELECT created_at FROM checkpoints WHERE ",
            unneeded!(),
            " ORDER BY created_at LIMIT 1 OFFSET (SELECT COUNT(*) / 4 FROM checkpoints WHERE ",
            unneeded!(),
            ")"
        )
    );
    rows.first().map(|(at,)| to_time(at + 1)).transpose()
}

/// Deletes the checkpoints from `before` that nothing unfinished needs, with the rest of their turns
/// and their finished goals. A turn or a goal is thus either there to be rolled back whole, or not at all.
pub async fn prune(tx: &mut Tx, before: Timestamp) -> Result<()> {
    execute!(
        tx,
        concat!(
            "DELETE FROM checkpoints WHERE ",
            unneeded!(),
            " AND (turn_id IN (SELECT turn_id FROM checkpoints WHERE created_at < $1)
                   OR goal_id IN (SELECT goal_id FROM checkpoints WHERE created_at < $1))"
        ),
        before
    );
    execute!(
        tx,
        "DELETE FROM baselines WHERE NOT EXISTS (
             SELECT 1 FROM goals g WHERE g.id = baselines.goal_id AND g.closed_at IS NULL AND g.state <> 'achieved'
         )"
    );
    Ok(())
}
