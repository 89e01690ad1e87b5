//! The messages that wait for a turn, as people are shown them.

use tenax_core::author::Author;
use tenax_core::file::Attachment;
use tenax_core::ids::SessionId;

use crate::query::{fetch, from_json, to_author};
use crate::{Records, Result};

#[derive(Clone, Debug, PartialEq)]
pub struct QueuedMessage {
    pub id: i64,
    pub text: String,
    pub files: Vec<Attachment>,
    /// Who wrote it. A job's message has none.
    pub writer: Option<Author>,
}

impl Records<'_> {
    /// Returns the session's waiting messages, oldest first.
    pub async fn queued(self, session: SessionId) -> Result<Vec<QueuedMessage>> {
        decode(fetch!(self.0, SELECT, session))
    }
}

pub(crate) const SELECT: &str =
    "SELECT id, text, files, scheduled, author FROM queue WHERE session_id = $1 ORDER BY id";

pub(crate) fn decode(rows: Vec<(i64, String, String, bool, Option<String>)>) -> Result<Vec<QueuedMessage>> {
    let message = |(id, text, files, is_scheduled, author): (i64, String, String, bool, _)| {
        let writer = Some(to_author(author)?).filter(|_| !is_scheduled);
        Ok(QueuedMessage { id, text, files: from_json(&files)?, writer })
    };
    rows.into_iter().map(message).collect()
}
