//! Sessions, with their standing goals and their open turns.

use std::collections::HashSet;

use jiff::Timestamp;
use tenax_core::effort::Effort;
use tenax_core::folder::Folders;
use tenax_core::ids::{ChatKey, PersonId, SessionId};
use tenax_core::session::{Assignment, Parent, Session};

use crate::database::{FromRow, Row};
use crate::query::{execute, fetch, from_json, readable, to_chat, to_json, to_time};
use crate::{Result, Store, StoreError, Tx, goals, line};

macro_rules! select_sessions {
    ($condition:expr) => {
        concat!(
            "SELECT s.id, s.chat, s.revision, s.created_at, s.used_at, s.left_at, s.title, s.model, s.person, s.approved, s.paste,
                    s.notes, s.parent_id, s.folders, s.repository, s.unrecorded, s.assignment, s.effort, g.body AS goal,
                    t.state AS turn, l.body AS line, (SELECT COUNT(*) FROM queue q WHERE q.session_id = s.id) AS queued
             FROM sessions s LEFT JOIN goals g ON g.session_id = s.id AND g.closed_at IS NULL
             LEFT JOIN turns t ON t.session_id = s.id AND t.ended_at IS NULL
             LEFT JOIN lines l ON l.chat = s.chat AND s.left_at IS NULL
             WHERE ",
            $condition
        )
    };
}
pub(crate) use select_sessions;

/// Selects the ids of the sessions that [need a person](Session::needs_person).
macro_rules! needing_person {
    () => {
        "SELECT id FROM sessions WHERE asks UNION SELECT session_id FROM goals WHERE needs_person AND closed_at IS NULL
         UNION SELECT c.id FROM lines n CROSS JOIN sessions c WHERE n.needs_person AND c.chat = n.chat AND c.left_at IS NULL"
    };
}
pub(crate) use needing_person;

macro_rules! busy_ids {
    () => {
        "SELECT session_id FROM turns WHERE ended_at IS NULL UNION ALL SELECT session_id FROM queue
         UNION ALL SELECT session_id FROM goals WHERE state = 'active' AND closed_at IS NULL"
    };
}

/// A row of [`select_sessions`].
pub(crate) struct SessionRow {
    id: i64,
    chat: String,
    pub revision: i64,
    pub created_at: i64,
    pub used_at: i64,
    left_at: Option<i64>,
    title: Option<String>,
    model: Option<String>,
    person: Option<String>,
    goal: Option<String>,
    approved: String,
    paste: Option<String>,
    notes: Option<String>,
    parent_id: Option<i64>,
    folders: Option<String>,
    repository: Option<String>,
    unrecorded: Option<String>,
    assignment: Option<String>,
    effort: Option<String>,
    turn: Option<String>,
    line: Option<String>,
    queued: i64,
}

impl FromRow for SessionRow {
    fn from_row(row: &mut Row) -> Result<Self> {
        Ok(Self {
            id: row.read()?,
            chat: row.read()?,
            revision: row.read()?,
            created_at: row.read()?,
            used_at: row.read()?,
            left_at: row.read()?,
            title: row.read()?,
            model: row.read()?,
            person: row.read()?,
            approved: row.read()?,
            paste: row.read()?,
            notes: row.read()?,
            parent_id: row.read()?,
            folders: row.read()?,
            repository: row.read()?,
            unrecorded: row.read()?,
            assignment: row.read()?,
            effort: row.read()?,
            goal: row.read()?,
            turn: row.read()?,
            line: row.read()?,
            queued: row.read()?,
        })
    }
}

impl SessionRow {
    /// Reads the row. If its state can't be read, the session has only its name and its [damage](Session::damage).
    pub fn decode(self) -> Session {
        let (id, chat) = (SessionId(self.id), to_chat(self.chat.clone()));
        let named = |chat| Session {
            parent: self.parent(),
            effort: self.effort.as_deref().and_then(|name| name.parse().ok()),
            is_current: self.left_at.is_none(),
            repository: self.repository.clone(),
            unrecorded: self.unrecorded.clone(),
            title: self.title.clone(),
            model: self.model.clone(),
            person: self.person.clone().map(PersonId::from_stored),
            ..Session::new(id, chat)
        };
        chat.clone().and_then(|chat| self.with_state(named(chat))).unwrap_or_else(|error| {
            let damage = if let StoreError::Unreadable(cause) = error { cause } else { error.to_string() };
            Session { damage: Some(damage), ..named(chat.unwrap_or_else(|_| ChatKey::new("unknown", id))) }
        })
    }

    /// Returns its parent. If its assignment can't be read it is taken for a reviewer, which has the fewest rights.
    fn parent(&self) -> Option<Parent> {
        let assignment = self.assignment.as_deref().and_then(|json| from_json(json).ok());
        Some(Parent {
            session: SessionId(self.parent_id?),
            assignment: assignment.unwrap_or(Assignment::Review),
        })
    }

    fn with_state(&self, session: Session) -> Result<Session> {
        Ok(Session {
            paste: self.paste.as_deref().map(from_json).transpose()?,
            notes: self.notes.as_deref().map(from_json).transpose()?.unwrap_or_default(),
            folders: self.folders.as_deref().map(from_json).transpose()?.unwrap_or_default(),
            goal: self.goal.as_deref().map(from_json).transpose()?,
            line: self.line.as_deref().map(from_json).transpose()?.unwrap_or_default(),
            turn: self.turn.as_deref().map(from_json).transpose()?,
            queued: self.queued.try_into().unwrap_or(u32::MAX),
            approved: from_json(&self.approved)?,
            ..session
        })
    }
}

fn only(mut rows: Vec<SessionRow>) -> Option<Session> {
    rows.pop().map(SessionRow::decode)
}

/// A line of `/sessions`.
#[derive(Clone, Debug, PartialEq)]
pub struct SessionSummary {
    pub id: SessionId,
    pub title: String,
    pub goal_state: Option<String>,
    pub created_at: Timestamp,
    /// The time at which it last stopped being current. It is `None` while it is current.
    pub left_at: Option<Timestamp>,
}

pub async fn get(tx: &mut Tx, id: SessionId) -> Result<Option<Session>> {
    Ok(only(fetch!(tx, select_sessions!("s.id = $1"), id)))
}

pub async fn current(tx: &mut Tx, chat: &ChatKey) -> Result<Option<Session>> {
    Ok(only(fetch!(tx, select_sessions!("s.chat = $1 AND s.left_at IS NULL"), chat)))
}

/// Returns the platform's sessions in which `person` may have work: those with any, and their private chats' current ones.
pub async fn with_work_of(tx: &mut Tx, platform: &str, person: &PersonId) -> Result<Vec<Session>> {
    let rows: Vec<SessionRow> = fetch!(
        tx,
        select_sessions!(
            "s.platform = $1 AND s.parent_id IS NULL AND (g.state <> 'achieved' OR t.id IS NOT NULL
             OR s.id IN (SELECT session_id FROM queue) OR s.left_at IS NULL AND s.person = $2)"
        ),
        platform,
        person
    );
    Ok(rows.into_iter().map(SessionRow::decode).collect())
}

/// Returns every private chat with its person.
pub async fn private_chats(tx: &mut Tx) -> Result<Vec<(ChatKey, PersonId)>> {
    let rows: Vec<(String, String)> =
        fetch!(tx, "SELECT chat, person FROM sessions WHERE left_at IS NULL AND person IS NOT NULL");
    Ok(readable(rows.into_iter().map(|(chat, person)| Ok((to_chat(chat)?, PersonId::from_stored(person))))))
}

/// Returns the id of every session.
pub async fn ids(store: &Store) -> Result<HashSet<SessionId>> {
    let rows: Vec<(i64,)> = fetch!(store, "SELECT id FROM sessions");
    Ok(rows.into_iter().map(|(id,)| SessionId(id)).collect())
}

/// Creates the chat's current session. The chat must have none.
pub async fn create(tx: &mut Tx, chat: &ChatKey, now: Timestamp) -> Result<Session> {
    let line = line::of_chat(tx, chat).await?;
    let session = Session { line, ..Session::new(SessionId(tx.next_id()), chat.clone()) };
    execute!(
        tx,
        "INSERT INTO sessions (id, revision, chat, platform, asks, approved, created_at, used_at)
         VALUES ($1, $1, $2, $3, FALSE, $4, $5, $5)",
        session.id,
        chat,
        chat.platform(),
        to_json(&session.approved)?,
        now,
    );
    Ok(session)
}

/// Creates a child of `parent`.
pub async fn create_child(
    tx: &mut Tx,
    parent: &Session,
    assignment: Assignment,
    now: Timestamp,
) -> Result<Session> {
    let (id, link) = (SessionId(tx.next_id()), Parent { session: parent.id, assignment });
    let child = Session { parent: Some(link), is_current: false, ..Session::new(id, parent.chat.clone()) };
    execute!(
        tx,
        "INSERT INTO sessions (id, revision, chat, platform, asks, approved, created_at, left_at, parent_id, assignment)
         VALUES ($1, $1, $2, $3, FALSE, $4, $5, $5, $6, $7)",
        id,
        &child.chat,
        child.chat.platform(),
        to_json(&child.approved)?,
        now,
        parent.id,
        to_json(&assignment)?,
    );
    Ok(child)
}

/// Returns the session whose goal has the git repository to itself.
pub async fn holding(tx: &mut Tx, repository: &str) -> Result<Option<Session>> {
    Ok(only(fetch!(tx, select_sessions!("s.repository = $1"), repository)))
}

/// Takes a git repository from whichever session holds it.
pub async fn free_repository(tx: &mut Tx, repository: &str) -> Result<()> {
    execute!(tx, "UPDATE sessions SET repository = NULL WHERE repository = $1", repository);
    Ok(())
}

/// Writes what differs between the session as it was loaded and as it is now. `queued` is
/// left out: it follows from the queue.
pub async fn save(tx: &mut Tx, before: &Session, after: &Session, now: Timestamp) -> Result<()> {
    if after.differs_outwardly_from(before) {
        let revision = tx.next_id();
        execute!(
            tx,
            "UPDATE sessions SET revision = $2, title = $3, model = $4, person = $5, approved = $6, paste = $7,
                                 deadline = $8, asks = $9, notes = $12, folders = $13, repository = $14, unrecorded = $15,
                                 effort = $16, goal_state = $17,
                                 left_at = CASE WHEN $10 THEN NULL ELSE COALESCE(left_at, $11) END
             WHERE id = $1",
            after.id,
            revision,
            after.title.as_deref(),
            after.model.as_deref(),
            after.person.as_ref(),
            to_json(&after.approved)?,
            after.paste.as_ref().map(to_json).transpose()?,
            after.deadline(),
            after.approval().is_some(),
            after.is_current,
            now,
            Some(&after.notes).filter(|notes| !notes.is_empty()).map(to_json).transpose()?,
            Some(&after.folders).filter(|folders| **folders != Folders::default()).map(to_json).transpose()?,
            after.repository.as_deref(),
            after.unrecorded.as_deref(),
            after.effort.map(Effort::name),
            after.goal.as_ref().map(|goal| goal.state().name()),
        );
        goals::save(tx, before.goal.as_ref(), after, now).await?;
        if after.line != before.line {
            line::save(tx, &after.chat, &after.line).await?;
        }
    }
    if let Some(old) = &before.turn
        && after.turn.as_ref().is_none_or(|new| new.id() != old.id())
    {
        execute!(tx, "UPDATE turns SET ended_at = $2 WHERE id = $1", old.id(), now);
    }
    if after.turn.as_ref().is_some_and(|new| before.turn.as_ref().is_none_or(|old| old.id() != new.id())) {
        execute!(tx, "UPDATE sessions SET used_at = $2 WHERE id = $1", after.id, now);
    }
    if let Some(turn) = &after.turn
        && before.turn != after.turn
    {
        execute!(
            tx,
            "INSERT INTO turns (id, session_id, state, began_at, goal_id) VALUES ($1, $2, $3, $4, $5)
             ON CONFLICT (id) DO UPDATE
             SET state = excluded.state, goal_id = excluded.goal_id,
                 began_at = COALESCE(turns.began_at, excluded.began_at)",
            turn.id(),
            after.id,
            to_json(turn)?,
            turn.has_begun().then_some(now),
            turn.goal(),
        );
    }
    Ok(())
}

/// Takes a [damaged](Session::damage) session out of use, and leaves what can't be read as it is.
pub async fn set_aside(tx: &mut Tx, id: SessionId, now: Timestamp) -> Result<()> {
    let revision = tx.next_id();
    execute!(
        tx,
        "UPDATE sessions SET revision = $2, left_at = COALESCE(left_at, $3), deadline = NULL, asks = FALSE,
                             repository = NULL
         WHERE id = $1",
        id,
        revision,
        now,
    );
    execute!(tx, "UPDATE turns SET ended_at = $2 WHERE session_id = $1 AND ended_at IS NULL", id, now);
    Ok(())
}

/// Returns the chat's sessions that are not empty, newest first.
pub async fn list(tx: &mut Tx, chat: &ChatKey) -> Result<Vec<SessionSummary>> {
    type Row = (i64, String, Option<String>, i64, Option<i64>);
    let rows: Vec<Row> = fetch!(
        tx,
        "SELECT id, title, goal_state, created_at, left_at FROM sessions
         WHERE chat = $1 AND title IS NOT NULL ORDER BY id DESC",
        chat,
    );
    let decode = |(id, title, goal_state, created_at, left_at): Row| {
        let (created_at, left_at) = (to_time(created_at)?, left_at.map(to_time).transpose()?);
        Ok(SessionSummary { id: SessionId(id), title, goal_state, created_at, left_at })
    };
    rows.into_iter().map(decode).collect()
}

/// Gives a chat's sessions, goals and jobs to another, of which at most one may have a current session.
pub async fn move_all(tx: &mut Tx, from: &ChatKey, to: &ChatKey) -> Result<()> {
    crate::search::move_chat(tx, from, to).await?;
    execute!(tx, "UPDATE sessions SET chat = $2 WHERE chat = $1", from, to);
    execute!(tx, "UPDATE goals SET chat = $2 WHERE chat = $1", from, to);
    execute!(tx, "UPDATE jobs SET chat = $2 WHERE chat = $1", from, to);
    Ok(())
}

/// Returns the sessions that have an open turn, a queue or an active goal, oldest first.
pub async fn busy(store: &Store) -> Result<Vec<(SessionId, ChatKey)>> {
    Ok(with_chats(fetch!(
        store,
        concat!("SELECT id, chat FROM sessions WHERE id IN (", busy_ids!(), ") ORDER BY id")
    )))
}

/// Returns the sessions that a start has to take up: the [`busy`] ones, and those that wait for a
/// process, a repository or the rest of a paste, or have a line.
pub async fn unfinished(store: &Store) -> Result<Vec<(SessionId, ChatKey)>> {
    Ok(with_chats(fetch!(
        store,
        concat!(
            "SELECT id, chat FROM sessions WHERE id IN (",
            busy_ids!(),
            " UNION ALL SELECT session_id FROM goals WHERE awaits = 'process' OR awaits LIKE 'repository:%'
              UNION ALL SELECT id FROM sessions WHERE deadline IS NOT NULL AND paste IS NOT NULL
              UNION ALL SELECT s.id FROM lines l CROSS JOIN sessions s WHERE s.chat = l.chat AND s.left_at IS NULL
            ) ORDER BY id"
        )
    )))
}

fn with_chats(rows: Vec<(i64, String)>) -> Vec<(SessionId, ChatKey)> {
    readable(rows.into_iter().map(|(id, chat)| Ok((SessionId(id), to_chat(chat)?))))
}

/// Returns every session's [deadline](Session::deadline).
pub async fn deadlines(store: &Store) -> Result<Vec<(SessionId, ChatKey, Timestamp)>> {
    let rows: Vec<(i64, String, i64)> =
        fetch!(store, "SELECT id, chat, deadline FROM sessions WHERE deadline IS NOT NULL");
    Ok(readable(rows.into_iter().map(|(id, chat, at)| Ok((SessionId(id), to_chat(chat)?, to_time(at)?)))))
}
