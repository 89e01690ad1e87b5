//! Goals, their verdicts, and what people did to them.

use jiff::Timestamp;
use tenax_core::folder::Folder;
use tenax_core::goal::{Action, Goal, LogEntry};
use tenax_core::ids::{ChatKey, GoalId, PersonId, SessionId};
use tenax_core::inbound::Signal;
use tenax_core::wait::Awaited;

use crate::query::{all_from_json, execute, fetch, from_json, readable, to_chat, to_json, within};
use crate::{Result, Tx};

/// Writes the change of a session's standing goal. One that is no longer standing is closed, and kept.
pub(crate) async fn save(
    tx: &mut Tx,
    session: SessionId,
    before: Option<&Goal>,
    after: Option<&Goal>,
    now: Timestamp,
) -> Result<()> {
    if let Some(old) = before.filter(|old| after.map(Goal::id) != Some(old.id())) {
        execute!(tx, "UPDATE goals SET closed_at = $2, awaits = NULL WHERE id = $1", old.id(), now);
    }
    if let Some(goal) = after.filter(|_| before != after) {
        execute!(
            tx,
            "INSERT INTO goals (id, session_id, body, state, awaits, created_at, folder) VALUES ($1, $2, $3, $4, $5, $6, $7)
             ON CONFLICT (id) DO UPDATE SET body = excluded.body, state = excluded.state, awaits = excluded.awaits",
            goal.id(),
            session,
            to_json(goal)?,
            goal.state().name(),
            goal.wait().map(|wait| awaits(&wait.awaited)).as_deref(),
            now,
            goal.folder().map(with_slash).as_deref(),
        );
    }
    Ok(())
}

/// Returns the value of the `awaits` column.
fn awaits(awaited: &Awaited) -> String {
    match awaited {
        Awaited::Timer => "timer".to_owned(),
        Awaited::Webhook { route, .. } => awaits_webhook(route),
        Awaited::Process { .. } => "process".to_owned(),
        Awaited::Repository { path, .. } => awaits_repository(path),
    }
}

fn awaits_webhook(route: &str) -> String {
    format!("webhook:{route}")
}

fn awaits_repository(path: &str) -> String {
    format!("repository:{path}")
}

fn with_slash(folder: &Folder) -> String {
    format!("{}/", folder.path)
}

/// Returns the current sessions whose goals wait for the git repository at `path`, oldest goal first.
pub async fn waiting_for_repository(tx: &mut Tx, path: &str) -> Result<Vec<SessionId>> {
    let rows: Vec<(i64,)> = fetch!(
        tx,
        "SELECT s.id FROM goals g JOIN sessions s ON s.id = g.session_id WHERE g.awaits = $1 AND s.left_at IS NULL
         ORDER BY g.id",
        awaits_repository(path).as_str()
    );
    Ok(rows.into_iter().map(|(id,)| SessionId(id)).collect())
}

/// Returns up to `limit` active goals of other sessions that work in `folder`, or in one around or within it.
pub async fn sharing(tx: &mut Tx, session: SessionId, folder: &Folder, limit: u64) -> Result<Vec<Goal>> {
    let rows: Vec<(String,)> = fetch!(
        tx,
        "SELECT g.body FROM goals g JOIN sessions s ON s.id = g.session_id
         WHERE g.state = 'active' AND g.closed_at IS NULL AND g.session_id <> $1 AND s.left_at IS NULL
         AND (substr($2, 1, length(g.folder)) = g.folder OR substr(g.folder, 1, length($2)) = $2) LIMIT $3",
        session,
        with_slash(folder).as_str(),
        limit,
    );
    Ok(readable(rows.iter().map(|(goal,)| from_json(goal))))
}

/// Returns the id of the session's newest goal, even if that was cleared.
pub async fn newest(tx: &mut Tx, session: SessionId) -> Result<Option<GoalId>> {
    let rows: Vec<(Option<i64>,)> = fetch!(tx, "SELECT MAX(id) FROM goals WHERE session_id = $1", session);
    Ok(rows.first().and_then(|(id,)| id.map(GoalId)))
}

/// Returns the sessions whose goals wait for just this signal.
pub async fn waiting_for(tx: &mut Tx, signal: &Signal) -> Result<Vec<SessionId>> {
    let awaits = awaits_webhook(&signal.source);
    let rows: Vec<(i64, String)> = fetch!(
        tx,
        "SELECT session_id, body FROM goals WHERE awaits = $1 ORDER BY session_id",
        awaits.as_str()
    );
    // One goal that can't be read must not keep the others asleep.
    let is_met = |goal: Goal| goal.wait().is_some_and(|wait| wait.awaited.is_met_by(signal));
    let met = rows.into_iter().filter(|(_, goal)| from_json(goal).is_ok_and(is_met));
    Ok(met.map(|(id, _)| SessionId(id)).collect())
}

/// Returns the unfinished goals of the threads within `chat`, newest first.
pub async fn in_threads(tx: &mut Tx, chat: &ChatKey, limit: u64) -> Result<Vec<(ChatKey, Goal)>> {
    let (after, before) = within(chat);
    let rows: Vec<(String, String)> = fetch!(
        tx,
        "SELECT s.chat, g.body FROM sessions s JOIN goals g ON g.session_id = s.id AND g.closed_at IS NULL
         WHERE s.chat > $1 AND s.chat < $2 AND s.left_at IS NULL AND g.state <> 'achieved'
         ORDER BY s.id DESC LIMIT $3",
        after.as_str(),
        before.as_str(),
        limit,
    );
    Ok(readable(rows.into_iter().map(|(chat, goal)| Ok((to_chat(chat)?, from_json(&goal)?)))))
}

pub async fn log_turn(
    tx: &mut Tx,
    session: SessionId,
    goal: GoalId,
    entry: &LogEntry,
    now: Timestamp,
) -> Result<()> {
    let id = tx.next_id();
    execute!(
        tx,
        "INSERT INTO verdicts (id, session_id, goal_id, body, created_at) VALUES ($1, $2, $3, $4, $5)",
        id,
        session,
        goal,
        to_json(entry)?,
        now,
    );
    Ok(())
}

/// Returns the goal's last `limit` turns, oldest first.
pub async fn log(tx: &mut Tx, goal: GoalId, limit: u64) -> Result<Vec<LogEntry>> {
    all_from_json(fetch!(
        tx,
        "SELECT body FROM (SELECT id, body FROM verdicts WHERE goal_id = $1 ORDER BY id DESC LIMIT $2) AS newest
         ORDER BY id",
        goal,
        limit,
    ))
}

/// Records what `person` did to the goal. The agent and jobs are no person.
pub async fn record_action(
    tx: &mut Tx,
    session: SessionId,
    goal: GoalId,
    person: Option<&PersonId>,
    action: &Action,
    now: Timestamp,
) -> Result<()> {
    let id = tx.next_id();
    execute!(
        tx,
        "INSERT INTO goal_actions (id, session_id, goal_id, person, body, created_at) VALUES ($1, $2, $3, $4, $5, $6)",
        id,
        session,
        goal,
        person,
        to_json(action)?,
        now,
    );
    Ok(())
}
