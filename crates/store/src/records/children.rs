//! The reviewers and child agents that a session has started.

use std::ops::Range;

use jiff::Timestamp;
use tenax_core::ids::SessionId;
use tenax_core::session::Assignment;
use tenax_core::transcript::Message;

use crate::query::{fetch, from_json, readable, to_time};
use crate::{Records, Result};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Child {
    pub id: SessionId,
    pub assignment: Assignment,
    /// The message that opened its turn.
    pub task: String,
    pub created_at: Timestamp,
}

impl Records<'_> {
    /// Returns the children of `parent` whose ids are among `ids`, oldest first.
    pub async fn children(self, parent: SessionId, ids: Range<i64>) -> Result<Vec<Child>> {
        let rows: Vec<(i64, String, Option<String>, i64)> = fetch!(
            self.0,
            "SELECT s.id, s.assignment, (
                 SELECT body FROM messages WHERE session_id = s.id AND opens = 'turn' ORDER BY id LIMIT 1
             ), s.created_at FROM sessions s WHERE s.parent_id = $1 AND s.id >= $2 AND s.id < $3 ORDER BY s.id",
            parent,
            ids.start,
            ids.end,
        );
        Ok(readable(rows.into_iter().map(|(id, assignment, prompt, at)| {
            let task = match prompt.as_deref().map(from_json).transpose()? {
                Some(Message::User { text }) => text,
                _ => String::new(),
            };
            Ok(Child {
                id: SessionId(id),
                assignment: from_json(&assignment)?,
                task,
                created_at: to_time(at)?,
            })
        })))
    }
}
