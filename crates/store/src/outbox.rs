//! What goes out, a row for each piece.

use std::collections::BTreeSet;

use jiff::Timestamp;
use tenax_core::file::Document;
use tenax_core::ids::{ChatKey, GoalId, PieceId};
use tenax_core::outbound::{Kind, Piece};
use tenax_core::session::Scope;

use crate::query::{execute, fetch, from_json, readable, to_chat, to_json, to_time};
use crate::{Result, Store, Tx};

pub const LOG_PAGE: usize = 256;

/// How far a piece has got.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Delivery {
    /// It is being sent, or is in a log for its reader.
    UnderWay {
        since: Timestamp,
    },
    /// It, or a piece in front of it, has failed to go out.
    Stuck,
    Sent {
        at: Timestamp,
        post: String,
        text: String,
    },
}

/// A chat's pieces that have met an error and not been sent since.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Unsent {
    pub retrying: usize,
    pub failed: usize,
    pub last_error: Option<String>,
    /// The reason why a piece is held, and how many wait in all.
    pub held: Option<(String, u64)>,
}

/// The columns `id, chat, text, kind, silent`.
type PieceRow = (i64, String, String, String, bool);

fn decode(rows: Vec<PieceRow>) -> Vec<(ChatKey, Piece)> {
    let decode = |(id, chat, text, kind, silent): PieceRow| {
        Ok((to_chat(chat)?, Piece { id: PieceId(id), text, kind: from_json(&kind)?, silent }))
    };
    readable(rows.into_iter().map(decode))
}

/// Adds a piece that an adapter has to send. `gist` is how people are shown it if it gets stuck.
pub async fn add_pending(
    tx: &mut Tx,
    chat: &ChatKey,
    scope: Option<Scope>,
    piece: &Piece,
    gist: &str,
    now: Timestamp,
) -> Result<()> {
    add_piece(tx, chat, scope, piece, "pending", Some(gist), now).await
}

/// Adds a piece that its surface will [read](log_after).
pub async fn add_logged(
    tx: &mut Tx,
    chat: &ChatKey,
    scope: Option<Scope>,
    piece: &Piece,
    now: Timestamp,
) -> Result<()> {
    add_piece(tx, chat, scope, piece, "logged", None, now).await
}

async fn add_piece(
    tx: &mut Tx,
    chat: &ChatKey,
    scope: Option<Scope>,
    piece: &Piece,
    state: &str,
    gist: Option<&str>,
    now: Timestamp,
) -> Result<()> {
    execute!(
        tx,
        "INSERT INTO outbox (id, chat, text, kind, silent, state, created_at, session_id, goal_id, gist)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)",
        piece.id,
        chat,
        piece.text.as_str(),
        to_json(&piece.kind)?,
        piece.silent,
        state,
        now,
        scope.map(|scope| scope.session),
        scope.and_then(|scope| scope.goal),
        gist,
    );
    Ok(())
}

/// Marks the chat's pending pieces after `first` as the rest of the reply that it begins.
pub async fn mark_rest_of_reply(tx: &mut Tx, chat: &ChatKey, first: PieceId) -> Result<()> {
    execute!(
        tx,
        "UPDATE outbox SET continues = TRUE WHERE chat = $1 AND state = 'pending' AND id > $2",
        chat,
        first
    );
    Ok(())
}

/// Deletes the chat's unsent pieces that are the rest of a reply, and returns their ids.
pub async fn drop_rest_of_replies(tx: &mut Tx, chat: &ChatKey) -> Result<BTreeSet<PieceId>> {
    let rows: Vec<(i64,)> = fetch!(
        tx,
        "DELETE FROM outbox WHERE chat = $1 AND state = 'pending' AND continues RETURNING id",
        chat
    );
    Ok(rows.into_iter().map(|(id,)| PieceId(id)).collect())
}

/// Marks a piece as sent, unless it has failed already.
pub async fn mark_sent(tx: &mut Tx, piece: PieceId, post: &str, at: Timestamp) -> Result<()> {
    execute!(
        tx,
        "UPDATE outbox SET state = 'sent', error = NULL, held = FALSE, post_id = $2, sent_at = $3
         WHERE id = $1 AND state = 'pending'",
        piece,
        post,
        at,
    );
    Ok(())
}

/// Returns the latest time at which the chat was sent a piece that is older than `goal`. To stay quick, it looks only
/// at the 500 pieces of all chats that were stored just before the goal.
pub async fn last_sent_before(tx: &mut Tx, chat: &ChatKey, goal: GoalId) -> Result<Option<Timestamp>> {
    let mut rows: Vec<(Option<i64>,)> = fetch!(
        tx,
        "SELECT MAX(sent_at) FROM (SELECT chat, sent_at FROM outbox WHERE id < $2 ORDER BY id DESC LIMIT 500) AS newest
         WHERE chat = $1",
        chat,
        goal,
    );
    rows.pop().and_then(|(at,)| at).map(to_time).transpose()
}

/// Records the error of a piece that will be tried again.
pub async fn mark_delayed(tx: &mut Tx, piece: PieceId, error: &str) -> Result<()> {
    execute!(tx, "UPDATE outbox SET error = $2, held = FALSE WHERE id = $1", piece, error);
    Ok(())
}

/// Marks a piece as held. It is then still to be sent, even if the platform had taken it before.
pub async fn mark_held(tx: &mut Tx, piece: PieceId, reason: &str) -> Result<()> {
    execute!(
        tx,
        "UPDATE outbox SET state = 'pending', error = $2, held = TRUE, sent_at = NULL WHERE id = $1",
        piece,
        reason,
    );
    Ok(())
}

/// Ends a piece's hold, if it has one.
pub async fn release(tx: &mut Tx, piece: PieceId) -> Result<()> {
    execute!(tx, "UPDATE outbox SET error = NULL, held = FALSE WHERE id = $1 AND held", piece);
    Ok(())
}

pub async fn is_held(tx: &mut Tx, piece: PieceId) -> Result<bool> {
    let rows: Vec<(bool,)> = fetch!(tx, "SELECT held FROM outbox WHERE id = $1", piece);
    Ok(rows == [(true,)])
}

pub async fn mark_failed(tx: &mut Tx, piece: PieceId, error: &str) -> Result<()> {
    execute!(tx, "UPDATE outbox SET state = 'failed', error = $2, held = FALSE WHERE id = $1", piece, error);
    Ok(())
}

/// Returns a piece that was given to `chat`'s platform, and when that took it.
pub async fn posted(tx: &mut Tx, chat: &ChatKey, id: PieceId) -> Result<Option<(Piece, Option<Timestamp>)>> {
    let mut rows: Vec<(String, String, bool, Option<i64>)> = fetch!(
        tx,
        "SELECT text, kind, silent, sent_at FROM outbox WHERE id = $1 AND chat = $2 AND state <> 'logged'",
        id,
        chat,
    );
    let Some((text, kind, silent, sent_at)) = rows.pop() else { return Ok(None) };
    Ok(Some((Piece { id, text, kind: from_json(&kind)?, silent }, sent_at.map(to_time).transpose()?)))
}

/// Returns the goal's newest reply, if it went only into the log.
pub async fn unshown_reply(tx: &mut Tx, goal: GoalId) -> Result<Option<String>> {
    // The bound on `id` changes no result, but ends the search where the goal began.
    let mut rows: Vec<(String, bool)> = fetch!(
        tx,
        "SELECT text, state = 'logged' FROM outbox WHERE goal_id = $1 AND id > $1 AND kind = $2
         ORDER BY id DESC LIMIT 1",
        goal,
        to_json(&Kind::Reply)?,
    );
    Ok(rows.pop().and_then(|(text, is_unshown)| is_unshown.then_some(text)))
}

pub async fn delivery(tx: &mut Tx, piece: PieceId) -> Result<Delivery> {
    type Row = (String, i64, Option<i64>, Option<String>, bool);
    let mut rows: Vec<Row> = fetch!(
        tx,
        "SELECT text, created_at, sent_at, post_id, error IS NOT NULL OR EXISTS (
             SELECT 1 FROM outbox ahead WHERE ahead.chat = piece.chat AND ahead.id < piece.id
             AND ahead.state = 'pending' AND ahead.error IS NOT NULL
         ) FROM outbox piece WHERE id = $1",
        piece,
    );
    Ok(match rows.pop() {
        Some((text, _, Some(at), Some(post), _)) => Delivery::Sent { at: to_time(at)?, post, text },
        Some((_, since, _, _, false)) => Delivery::UnderWay { since: to_time(since)? },
        _ => Delivery::Stuck,
    })
}

pub async fn unsent(tx: &mut Tx, chat: &ChatKey) -> Result<Unsent> {
    let mut rows: Vec<(bool, String)> = fetch!(
        tx,
        "SELECT state = 'failed', error FROM outbox
         WHERE chat = $1 AND error IS NOT NULL AND NOT held ORDER BY id",
        chat,
    );
    let mut holds: Vec<(String, i64)> = fetch!(
        tx,
        "SELECT error, (SELECT COUNT(*) FROM outbox WHERE chat = $1 AND state = 'pending')
         FROM outbox WHERE chat = $1 AND error IS NOT NULL AND held ORDER BY id LIMIT 1",
        chat,
    );
    let held = holds.pop().map(|(reason, waiting)| (reason, waiting.unsigned_abs()));
    let failed = rows.iter().filter(|(failed, _)| *failed).count();
    let retrying = rows.len() - failed;
    Ok(Unsent { retrying, failed, last_error: rows.pop().map(|(_, error)| error), held })
}

/// Returns every piece that is still to be sent, each chat's in order.
pub async fn pending(store: &Store) -> Result<Vec<(ChatKey, Piece)>> {
    Ok(decode(fetch!(
        store,
        "SELECT id, chat, text, kind, silent FROM outbox
         WHERE state = 'pending' ORDER BY chat, id",
    )))
}

/// Returns a chat's log from just after `cursor`, in order, at most [`LOG_PAGE`] pieces of it.
pub async fn log_after(store: &Store, chat: &ChatKey, cursor: PieceId) -> Result<Vec<Piece>> {
    let rows = fetch!(
        store,
        "SELECT id, chat, text, kind, silent FROM outbox
         WHERE chat = $1 AND state = 'logged' AND id > $2 ORDER BY id LIMIT $3",
        chat,
        cursor,
        LOG_PAGE as u64,
    );
    Ok(decode(rows).into_iter().map(|(_, piece)| piece).collect())
}

/// Stores the content of a piece that is a file.
pub async fn attach(tx: &mut Tx, piece: PieceId, content: Vec<u8>) -> Result<()> {
    execute!(tx, "INSERT INTO outbox_files (piece_id, content) VALUES ($1, $2)", piece, content);
    Ok(())
}

pub async fn detach(tx: &mut Tx, piece: PieceId) -> Result<()> {
    execute!(tx, "DELETE FROM outbox_files WHERE piece_id = $1", piece);
    Ok(())
}

pub async fn file(store: &Store, piece: PieceId) -> Result<Option<Document>> {
    let mut rows: Vec<(String, Vec<u8>)> = fetch!(
        store,
        "SELECT o.text, f.content FROM outbox_files f JOIN outbox o ON o.id = f.piece_id WHERE f.piece_id = $1",
        piece,
    );
    Ok(rows.pop().map(|(name, content)| Document { name, content }))
}
