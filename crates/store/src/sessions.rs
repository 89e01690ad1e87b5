//! Sessions, with their goals and their open turns.

use jiff::Timestamp;
use tenax_core::goal::Goal;
use tenax_core::ids::{ChatKey, SessionId};
use tenax_core::session::Session;

use crate::query::{execute, fetch, from_json, to_chat, to_json, to_time, within};
use crate::waits::awaits;
use crate::{Result, Store, Tx};

macro_rules! select_sessions {
    ($condition:literal) => {
        concat!(
            "SELECT s.id, s.chat, s.revision, s.created_at, s.left_at, s.title, s.model, s.person, s.goal, s.approved,
                    t.state AS turn, (SELECT COUNT(*) FROM queue q WHERE q.session_id = s.id) AS queued
             FROM sessions s LEFT JOIN turns t ON t.session_id = s.id AND t.ended_at IS NULL
             WHERE ",
            $condition
        )
    };
}
pub(crate) use select_sessions;

#[derive(sqlx::FromRow)]
pub(crate) struct SessionRow {
    id: i64,
    chat: String,
    pub revision: i64,
    pub created_at: i64,
    left_at: Option<i64>,
    title: Option<String>,
    model: Option<String>,
    person: Option<String>,
    goal: Option<String>,
    approved: String,
    turn: Option<String>,
    queued: i64,
}

impl SessionRow {
    pub fn decode(self) -> Result<Session> {
        Ok(Session {
            id: SessionId(self.id),
            chat: to_chat(self.chat)?,
            is_current: self.left_at.is_none(),
            title: self.title,
            model: self.model,
            person: self.person,
            goal: self.goal.as_deref().map(from_json).transpose()?,
            turn: self.turn.as_deref().map(from_json).transpose()?,
            queued: self.queued.try_into().unwrap_or(u32::MAX),
            approved: from_json(&self.approved)?,
        })
    }
}

fn only(mut rows: Vec<SessionRow>) -> Result<Option<Session>> {
    rows.pop().map(SessionRow::decode).transpose()
}

/// A line of `/sessions`.
#[derive(Clone, Debug, PartialEq)]
pub struct SessionSummary {
    pub id: SessionId,
    pub title: String,
    pub goal_state: Option<String>,
    pub created_at: Timestamp,
    /// When it last stopped being current. `None` while it is.
    pub left_at: Option<Timestamp>,
}

impl Tx {
    pub async fn session(&mut self, id: SessionId) -> Result<Option<Session>> {
        only(fetch!(self, select_sessions!("s.id = $1"), id))
    }

    pub async fn current_session(&mut self, chat: &ChatKey) -> Result<Option<Session>> {
        only(fetch!(self, select_sessions!("s.chat = $1 AND s.left_at IS NULL"), chat))
    }

    /// The current sessions of a person's private chats.
    pub async fn sessions_of(&mut self, platform: &str, person: &str) -> Result<Vec<Session>> {
        let rows: Vec<SessionRow> = fetch!(
            self,
            select_sessions!("s.platform = $1 AND s.person = $2 AND s.left_at IS NULL"),
            platform,
            person
        );
        rows.into_iter().map(SessionRow::decode).collect()
    }

    /// The chat must have no current session.
    pub async fn create_session(&mut self, chat: &ChatKey, now: Timestamp) -> Result<Session> {
        let session = Session::new(SessionId(self.next_id()), chat.clone());
        execute!(
            self,
            "INSERT INTO sessions (id, revision, chat, platform, asks, approved, created_at)
             VALUES ($1, $1, $2, $3, FALSE, $4, $5)",
            session.id,
            chat,
            chat.platform(),
            to_json(&session.approved)?,
            now,
        );
        Ok(session)
    }

    /// Writes what differs between the session as it was loaded and as it is now. `queued` is
    /// left out: it follows from the queue.
    pub async fn save_session(&mut self, before: &Session, after: &Session, now: Timestamp) -> Result<()> {
        if after.differs_outwardly_from(before) {
            let revision = self.next_id();
            execute!(
                self,
                "UPDATE sessions SET title = $2, goal = $3, goal_state = $4, approved = $5, deadline = $6,
                                     awaits = $7, asks = $8, revision = $9, model = $12, person = $13,
                                     left_at = CASE WHEN $10 THEN NULL ELSE COALESCE(left_at, $11) END
                 WHERE id = $1",
                after.id,
                after.title.as_deref(),
                after.goal.as_ref().map(to_json).transpose()?,
                after.goal.as_ref().map(|goal| goal.state().name()),
                to_json(&after.approved)?,
                after.deadline(),
                after.wait().map(|wait| awaits(&wait.awaited)).as_deref(),
                after.approval().is_some(),
                revision,
                after.is_current,
                now,
                after.model.as_deref(),
                after.person.as_deref(),
            );
        }
        if let Some(old) = &before.turn
            && after.turn.as_ref().is_none_or(|new| new.id != old.id)
        {
            execute!(self, "UPDATE turns SET ended_at = $2 WHERE id = $1", old.id, now);
        }
        if let Some(turn) = &after.turn
            && before.turn != after.turn
        {
            execute!(
                self,
                "INSERT INTO turns (id, session_id, state, began_at) VALUES ($1, $2, $3, $4)
                 ON CONFLICT (id) DO UPDATE
                 SET state = excluded.state, began_at = COALESCE(turns.began_at, excluded.began_at)",
                turn.id,
                after.id,
                to_json(turn)?,
                turn.begun.then_some(now),
            );
        }
        Ok(())
    }

    /// The chat's sessions that are not empty, newest first.
    pub async fn list_sessions(&mut self, chat: &ChatKey) -> Result<Vec<SessionSummary>> {
        type Row = (i64, String, Option<String>, i64, Option<i64>);
        let rows: Vec<Row> = fetch!(
            self,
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

    /// The goals of the chats within `chat` that are not achieved, newest first.
    pub async fn goals_within(&mut self, chat: &ChatKey, limit: u64) -> Result<Vec<(ChatKey, Goal)>> {
        let (after, before) = within(chat);
        let rows: Vec<(String, String)> = fetch!(
            self,
            "SELECT chat, goal FROM sessions
             WHERE chat > $1 AND chat < $2 AND left_at IS NULL AND goal_state <> 'achieved'
             ORDER BY id DESC LIMIT $3",
            after.as_str(),
            before.as_str(),
            limit,
        );
        rows.into_iter().map(|(chat, goal)| Ok((to_chat(chat)?, from_json(&goal)?))).collect()
    }

    /// Gives a chat's sessions and jobs to another, of which at most one may have a current session.
    pub async fn move_sessions(&mut self, from: &ChatKey, to: &ChatKey) -> Result<()> {
        execute!(self, "UPDATE sessions SET chat = $2 WHERE chat = $1", from, to);
        execute!(self, "UPDATE jobs SET chat = $2 WHERE chat = $1", from, to);
        Ok(())
    }
}

impl Store {
    pub async fn current_session(&self, chat: &ChatKey) -> Result<Option<Session>> {
        Ok(self.records().current_session(chat).await?.map(|listed| listed.session))
    }

    /// The sessions that have an open turn, a queue or an active goal, oldest first.
    pub async fn busy_sessions(&self) -> Result<Vec<(SessionId, ChatKey)>> {
        let rows: Vec<(i64, String)> = fetch!(
            self,
            "SELECT id, chat FROM sessions WHERE id IN (
                 SELECT session_id FROM turns WHERE ended_at IS NULL
                 UNION ALL SELECT session_id FROM queue
                 UNION ALL SELECT id FROM sessions WHERE goal_state = 'active'
             ) ORDER BY id",
        );
        rows.into_iter().map(|(id, chat)| Ok((SessionId(id), to_chat(chat)?))).collect()
    }

    /// Every session's [deadline](Session::deadline).
    pub async fn deadlines(&self) -> Result<Vec<(SessionId, ChatKey, Timestamp)>> {
        let rows: Vec<(i64, String, i64)> =
            fetch!(self, "SELECT id, chat, deadline FROM sessions WHERE deadline IS NOT NULL");
        rows.into_iter().map(|(id, chat, at)| Ok((SessionId(id), to_chat(chat)?, to_time(at)?))).collect()
    }
}
