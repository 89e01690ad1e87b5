//! What has happened in a session, or in one of its goals.

use jiff::Timestamp;
use tenax_core::goal::{Action, LogEntry};
use tenax_core::ids::{GoalId, PersonId, SessionId};
use tenax_core::outbound::{Kind, NoticeKind};
use tenax_core::transcript::{Message, Origin};

use crate::query::{fetch, from_json, to_json, to_time};
use crate::{Incident, Page, Records, Result, StoreError, history};

/// One thing that happened.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub id: i64,
    pub at: Timestamp,
    pub goal: Option<GoalId>,
    pub content: Content,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Content {
    Message(Message, Origin),
    Verdict(LogEntry),
    /// What was done to a goal, and by whom if it was a person.
    Action(Action, Option<PersonId>),
    Incident(Incident),
    /// The gateway's words. Only a local chat keeps them.
    Notice(NoticeKind, String),
    /// The name of a file that the agent sent to a local chat. The entry's id is its piece's.
    File(String),
}

/// A row's id, time, goal, text, and one more column that depends on its table.
type Row = (i64, i64, Option<i64>, String, Option<String>);

/// Selects a page of rows of the session `$1`, and only those of the goal `$2` unless that is NULL.
macro_rules! page_of {
    ($columns:literal, $table:literal, $condition:literal) => {
        concat!(
            "SELECT id, created_at, goal_id, ",
            $columns,
            " FROM ",
            $table,
            " WHERE session_id = $1 AND ($2 IS NULL OR goal_id = $2) AND id < $3 AND ",
            $condition,
            " ORDER BY id DESC LIMIT $4"
        )
    };
}

impl Records<'_> {
    /// Returns a page of the session's history, newest first, without the messages that `/undo` or
    /// `/retry` has withdrawn. With `goal`, it returns only what belongs to that goal.
    pub async fn history(self, session: SessionId, goal: Option<GoalId>, page: Page) -> Result<Vec<Entry>> {
        let Page { before, limit } = page;
        let messages = fetch!(
            self.0,
            page_of!("body, origin", "messages", "NOT withdrawn"),
            session,
            goal,
            before,
            limit
        );
        let verdicts = fetch!(
            self.0,
            page_of!("body, CAST(NULL AS TEXT)", "verdicts", "TRUE"),
            session,
            goal,
            before,
            limit
        );
        let actions =
            fetch!(self.0, page_of!("body, person", "goal_actions", "TRUE"), session, goal, before, limit);
        let incidents = fetch!(
            self.0,
            page_of!("body, CAST(NULL AS TEXT)", "incidents", "TRUE"),
            session,
            goal,
            before,
            limit
        );
        let pieces = fetch!(
            self.0,
            page_of!(
                "text, kind",
                "outbox",
                "state = 'logged' AND kind <> $5 AND kind NOT LIKE '{\"request\"%'"
            ),
            session,
            goal,
            before,
            limit,
            to_json(&Kind::Reply)?,
        );
        let mut entries = [
            decode(messages, message)?,
            decode(verdicts, verdict)?,
            decode(actions, action)?,
            decode(incidents, incident)?,
            decode(pieces, piece)?,
        ]
        .concat();
        entries.sort_by_key(|entry| -entry.id);
        entries.truncate(limit.try_into().unwrap_or(0));
        Ok(entries)
    }

    /// Returns a page of the goal's verdicts, newest first.
    pub async fn goal_log(self, goal: GoalId, page: Page) -> Result<Vec<Entry>> {
        let rows = fetch!(
            self.0,
            "SELECT id, created_at, goal_id, body, CAST(NULL AS TEXT) FROM verdicts WHERE goal_id = $1 AND id < $2
             ORDER BY id DESC LIMIT $3",
            goal,
            page.before,
            page.limit,
        );
        decode(rows, verdict)
    }
}

fn decode(rows: Vec<Row>, read: fn(String, Option<String>) -> Result<Content>) -> Result<Vec<Entry>> {
    let entry = |(id, at, goal, text, more): Row| {
        Ok(Entry { id, at: to_time(at)?, goal: goal.map(GoalId), content: read(text, more)? })
    };
    rows.into_iter().map(entry).collect()
}

fn message(body: String, origin: Option<String>) -> Result<Content> {
    history::decode(&body, origin.as_deref()).map(|(message, origin)| Content::Message(message, origin))
}

fn verdict(body: String, _: Option<String>) -> Result<Content> {
    from_json(&body).map(Content::Verdict)
}

fn action(body: String, person: Option<String>) -> Result<Content> {
    Ok(Content::Action(from_json(&body)?, person.map(PersonId::from_stored)))
}

fn incident(body: String, _: Option<String>) -> Result<Content> {
    from_json(&body).map(Content::Incident)
}

fn piece(text: String, kind: Option<String>) -> Result<Content> {
    match from_json(&kind.unwrap_or_default())? {
        Kind::Notice(kind) | Kind::Urgent(kind) => Ok(Content::Notice(kind, text)),
        Kind::File => Ok(Content::File(text)),
        Kind::Reply | Kind::Request(_) => Err(StoreError::unreadable("a piece's kind is misspelt")),
    }
}
