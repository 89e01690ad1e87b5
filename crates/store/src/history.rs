//! Each session's transcript and its goals' log. No message is ever rewritten.

use jiff::Timestamp;
use tenax_core::goal::LogEntry;
use tenax_core::ids::{GoalId, SessionId, TurnId};
use tenax_core::transcript::Message;

use crate::query::{all_from_json, execute, fetch, from_json, to_json};
use crate::{Result, Store, Tx};

impl Tx {
    /// A system message begins the session's [context](Store::context) afresh.
    pub async fn append(&mut self, session: SessionId, message: &Message, now: Timestamp) -> Result<()> {
        let opens = matches!(message, Message::System { .. }).then_some("context");
        self.add_message(self.next_id(), session, message, opens, now).await
    }

    pub async fn append_prompt(&mut self, session: SessionId, text: String, now: Timestamp) -> Result<()> {
        self.add_message(self.next_id(), session, &Message::User { text }, Some("turn"), now).await
    }

    /// Puts a session's first system prompt before all its messages, by giving it the session's id.
    pub async fn prepend(&mut self, session: SessionId, system: &Message, now: Timestamp) -> Result<()> {
        self.add_message(session.0, session, system, Some("context"), now).await
    }

    async fn add_message(
        &mut self,
        id: i64,
        session: SessionId,
        message: &Message,
        opens: Option<&str>,
        now: Timestamp,
    ) -> Result<()> {
        execute!(
            self,
            "INSERT INTO messages (id, session_id, body, opens, created_at) VALUES ($1, $2, $3, $4, $5)",
            id,
            session,
            to_json(message)?,
            opens,
            now,
        );
        Ok(())
    }

    /// Takes the last turn out of the context, with any compaction since, and gives its messages.
    pub async fn withdraw_turn(&mut self, session: SessionId) -> Result<Vec<Message>> {
        let mut rows: Vec<(i64, String)> = fetch!(
            self,
            "UPDATE messages SET withdrawn = TRUE WHERE session_id = $1 AND NOT withdrawn AND id >= (
                 SELECT id FROM messages WHERE session_id = $1 AND opens = 'turn' AND NOT withdrawn
                 ORDER BY id DESC LIMIT 1
             ) RETURNING id, body",
            session,
        );
        rows.sort();
        rows.iter().map(|(_, body)| from_json(body)).collect()
    }

    /// What has been appended since `turn` opened.
    pub async fn history_since(&mut self, session: SessionId, turn: TurnId) -> Result<Vec<Message>> {
        all_from_json(fetch!(
            self,
            "SELECT body FROM messages WHERE session_id = $1 AND id > $2 ORDER BY id",
            session,
            turn
        ))
    }

    pub async fn log_turn(&mut self, session: SessionId, entry: &LogEntry, now: Timestamp) -> Result<()> {
        let id = self.next_id();
        execute!(
            self,
            "INSERT INTO goal_log (id, session_id, body, created_at) VALUES ($1, $2, $3, $4)",
            id,
            session,
            to_json(entry)?,
            now,
        );
        Ok(())
    }

    /// The last `limit` entries since `goal` was set, oldest first.
    pub async fn goal_log(&mut self, session: SessionId, goal: GoalId, limit: u64) -> Result<Vec<LogEntry>> {
        all_from_json(fetch!(
            self,
            "SELECT body FROM (
                 SELECT id, body FROM goal_log WHERE session_id = $1 AND id > $2 ORDER BY id DESC LIMIT $3
             ) AS newest ORDER BY id",
            session,
            goal,
            limit,
        ))
    }
}

impl Store {
    /// What a model is sent: the newest system message and what follows it, less what is withdrawn.
    pub async fn context(&self, session: SessionId) -> Result<Vec<Message>> {
        all_from_json(fetch!(
            self,
            "SELECT body FROM messages WHERE session_id = $1 AND NOT withdrawn AND id >= COALESCE((
                 SELECT id FROM messages WHERE session_id = $1 AND opens = 'context' AND NOT withdrawn
                 ORDER BY id DESC LIMIT 1
             ), 0) ORDER BY id",
            session
        ))
    }

    /// The last `limit` messages since `goal` was set, oldest first.
    pub async fn history_of_goal(
        &self,
        session: SessionId,
        goal: GoalId,
        limit: u64,
    ) -> Result<Vec<Message>> {
        all_from_json(fetch!(
            self,
            "SELECT body FROM (
                 SELECT id, body FROM messages WHERE session_id = $1 AND id > $2 ORDER BY id DESC LIMIT $3
             ) AS newest ORDER BY id",
            session,
            goal,
            limit,
        ))
    }
}
