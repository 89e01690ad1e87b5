//! Each session's messages that wait for a turn.

use tenax_core::author::Author;
use tenax_core::ids::{ChatKey, SessionId};
use tenax_core::transcript::Origin;
use tenax_core::turn::Prompt;

use crate::query::{execute, fetch, from_json, to_author, to_json, within};
use crate::{QueuedMessage, Result, Tx, records};

pub async fn push(tx: &mut Tx, session: SessionId, post: &str, prompt: &Prompt, steers: bool) -> Result<()> {
    let id = tx.next_id();
    execute!(
        tx,
        "INSERT INTO queue (id, session_id, post_id, text, files, album, scheduled, steers, author, heading)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)",
        id,
        session,
        post,
        prompt.text.as_str(),
        to_json(&prompt.files)?,
        prompt.album.as_deref(),
        prompt.origin == Origin::Job,
        steers,
        to_json(&prompt.author)?,
        prompt.heading.as_deref(),
    );
    Ok(())
}

/// Returns whether a message waits that has `name` as its post's id or as its album.
pub async fn has(tx: &mut Tx, session: SessionId, name: &str) -> Result<bool> {
    let rows: Vec<(i64,)> =
        fetch!(tx, "SELECT id FROM queue WHERE session_id = $1 AND $2 IN (post_id, album)", session, name);
    Ok(!rows.is_empty())
}

/// Replaces the text of a message, if it still waits.
pub async fn replace(tx: &mut Tx, session: SessionId, post: &str, text: &str) -> Result<()> {
    execute!(tx, "UPDATE queue SET text = $3 WHERE session_id = $1 AND post_id = $2", session, post, text);
    Ok(())
}

/// Takes the message that has waited longest, if it is part of `album` or none is given.
pub async fn pop(tx: &mut Tx, session: SessionId, album: Option<&str>) -> Result<Option<Prompt>> {
    type Row = (String, String, Option<String>, bool, Option<String>, Option<String>);
    let mut rows: Vec<Row> = fetch!(
        tx,
        "DELETE FROM queue
         WHERE id = (SELECT MIN(id) FROM queue WHERE session_id = $1) AND ($2 IS NULL OR album = $2)
         RETURNING text, files, album, scheduled, author, heading",
        session,
        album,
    );
    rows.pop()
        .map(|(text, files, album, is_scheduled, author, heading)| {
            let origin = if is_scheduled { Origin::Job } else { Origin::Person };
            Ok(Prompt { text, files: from_json(&files)?, album, origin, author: to_author(author)?, heading })
        })
        .transpose()
}

/// Who wrote a waiting message, and how.
pub struct Waiting {
    pub id: i64,
    pub author: Author,
    /// It may join a running turn.
    pub steers: bool,
}

/// Lists the session's waiting messages, oldest first.
pub async fn list(tx: &mut Tx, session: SessionId) -> Result<Vec<Waiting>> {
    let rows: Vec<(i64, Option<String>, bool)> =
        fetch!(tx, "SELECT id, author, steers FROM queue WHERE session_id = $1 ORDER BY id", session);
    rows.into_iter()
        .map(|(id, author, steers)| Ok(Waiting { id, author: to_author(author)?, steers }))
        .collect()
}

/// Returns the session's waiting messages whole, oldest first.
pub async fn messages(tx: &mut Tx, session: SessionId) -> Result<Vec<QueuedMessage>> {
    records::queue::decode(fetch!(tx, records::queue::SELECT, session))
}

/// Takes one message out, and returns its text.
pub async fn take(tx: &mut Tx, id: i64) -> Result<Option<String>> {
    let mut rows: Vec<(String,)> = fetch!(tx, "DELETE FROM queue WHERE id = $1 RETURNING text", id);
    Ok(rows.pop().map(|(text,)| text))
}

/// Counts the messages in `chat`, and in the chats within it, that have not yet had a worker.
pub async fn backlog(tx: &mut Tx, chat: &ChatKey) -> Result<u64> {
    let (after, before) = within(chat);
    // CROSS JOIN makes SQLite start from what waits, which is little, and not from the sessions.
    let rows: Vec<(i64,)> = fetch!(
        tx,
        "SELECT COUNT(*) FROM (
             SELECT session_id FROM queue
             UNION ALL SELECT session_id FROM turns WHERE ended_at IS NULL AND began_at IS NULL
         ) AS waiting CROSS JOIN sessions s
         WHERE s.id = waiting.session_id AND (s.chat = $1 OR s.chat > $2 AND s.chat < $3)",
        chat,
        after.as_str(),
        before.as_str(),
    );
    Ok(rows.first().map_or(0, |(count,)| count.unsigned_abs()))
}

/// Gives one session's waiting messages to another, and returns how many there were.
pub async fn move_all(tx: &mut Tx, from: SessionId, to: SessionId) -> Result<u32> {
    let moved: Vec<(i64,)> =
        fetch!(tx, "UPDATE queue SET session_id = $2 WHERE session_id = $1 RETURNING id", from, to);
    Ok(moved.len() as u32)
}

pub async fn clear(tx: &mut Tx, session: SessionId) -> Result<()> {
    execute!(tx, "DELETE FROM queue WHERE session_id = $1", session);
    Ok(())
}
