//! What goes out, a row for each piece.

use jiff::Timestamp;
use tenax_core::ids::{ChatKey, GoalId, PieceId};
use tenax_core::outbound::{Kind, Piece};

use crate::query::{execute, fetch, from_json, to_chat, to_json, to_time};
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
    /// Why a piece is held, and how many wait in all.
    pub held: Option<(String, u64)>,
}

#[derive(sqlx::FromRow)]
struct PieceRow {
    id: i64,
    chat: String,
    text: String,
    kind: String,
    silent: bool,
}

fn decode(rows: Vec<PieceRow>) -> Result<Vec<(ChatKey, Piece)>> {
    let decode = |PieceRow { id, chat, text, kind, silent }| {
        Ok((to_chat(chat)?, Piece { id: PieceId(id), text, kind: from_json(&kind)?, silent }))
    };
    rows.into_iter().map(decode).collect()
}

impl Tx {
    /// Adds a piece that an adapter has to send.
    pub async fn post(&mut self, chat: &ChatKey, piece: &Piece, now: Timestamp) -> Result<()> {
        self.add_piece(chat, piece, "pending", now).await
    }

    /// Adds a piece that its surface will [read](Store::log_after).
    pub async fn log(&mut self, chat: &ChatKey, piece: &Piece, now: Timestamp) -> Result<()> {
        self.add_piece(chat, piece, "logged", now).await
    }

    async fn add_piece(&mut self, chat: &ChatKey, piece: &Piece, state: &str, now: Timestamp) -> Result<()> {
        execute!(
            self,
            "INSERT INTO outbox (id, chat, text, kind, silent, state, created_at)
             VALUES ($1, $2, $3, $4, $5, $6, $7)",
            piece.id,
            chat,
            piece.text.as_str(),
            to_json(&piece.kind)?,
            piece.silent,
            state,
            now,
        );
        Ok(())
    }

    /// Unless it has failed already.
    pub async fn mark_sent(&mut self, piece: PieceId, post: &str, at: Timestamp) -> Result<()> {
        execute!(
            self,
            "UPDATE outbox SET state = 'sent', error = NULL, held = FALSE, post_id = $2, sent_at = $3
             WHERE id = $1 AND state = 'pending'",
            piece,
            post,
            at,
        );
        Ok(())
    }

    /// It will be tried again.
    pub async fn mark_delayed(&mut self, piece: PieceId, error: &str) -> Result<()> {
        execute!(self, "UPDATE outbox SET error = $2, held = FALSE WHERE id = $1", piece, error);
        Ok(())
    }

    /// It is still to be sent, even if the platform had taken it before.
    pub async fn mark_held(&mut self, piece: PieceId, reason: &str) -> Result<()> {
        execute!(
            self,
            "UPDATE outbox SET state = 'pending', error = $2, held = TRUE, sent_at = NULL WHERE id = $1",
            piece,
            reason,
        );
        Ok(())
    }

    pub async fn mark_failed(&mut self, piece: PieceId, error: &str) -> Result<()> {
        execute!(
            self,
            "UPDATE outbox SET state = 'failed', error = $2, held = FALSE WHERE id = $1",
            piece,
            error
        );
        Ok(())
    }

    /// A piece that was given to `chat`'s platform, and when that took it.
    pub async fn posted(
        &mut self,
        chat: &ChatKey,
        id: PieceId,
    ) -> Result<Option<(Piece, Option<Timestamp>)>> {
        let mut rows: Vec<(String, String, bool, Option<i64>)> = fetch!(
            self,
            "SELECT text, kind, silent, sent_at FROM outbox WHERE id = $1 AND chat = $2 AND state <> 'logged'",
            id,
            chat,
        );
        let Some((text, kind, silent, sent_at)) = rows.pop() else { return Ok(None) };
        Ok(Some((Piece { id, text, kind: from_json(&kind)?, silent }, sent_at.map(to_time).transpose()?)))
    }

    /// The newest reply since `goal` was set, if it went only into the log.
    pub async fn unshown_reply(&mut self, chat: &ChatKey, goal: GoalId) -> Result<Option<String>> {
        let mut rows: Vec<(String, bool)> = fetch!(
            self,
            "SELECT text, state = 'logged' FROM outbox
             WHERE id > $2 AND chat = $1 AND kind = $3 ORDER BY id DESC LIMIT 1",
            chat,
            goal,
            to_json(&Kind::Reply)?,
        );
        Ok(rows.pop().and_then(|(text, is_unshown)| is_unshown.then_some(text)))
    }

    pub async fn delivery(&mut self, piece: PieceId) -> Result<Delivery> {
        type Row = (String, i64, Option<i64>, Option<String>, bool);
        let mut rows: Vec<Row> = fetch!(
            self,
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

    pub async fn unsent(&mut self, chat: &ChatKey) -> Result<Unsent> {
        let mut rows: Vec<(bool, String)> = fetch!(
            self,
            "SELECT state = 'failed', error FROM outbox
             WHERE chat = $1 AND error IS NOT NULL AND NOT held ORDER BY id",
            chat,
        );
        let mut holds: Vec<(String, i64)> = fetch!(
            self,
            "SELECT error, (SELECT COUNT(*) FROM outbox WHERE chat = $1 AND state = 'pending')
             FROM outbox WHERE chat = $1 AND error IS NOT NULL AND held ORDER BY id LIMIT 1",
            chat,
        );
        let held = holds.pop().map(|(reason, waiting)| (reason, waiting.unsigned_abs()));
        let failed = rows.iter().filter(|(failed, _)| *failed).count();
        let retrying = rows.len() - failed;
        Ok(Unsent { retrying, failed, last_error: rows.pop().map(|(_, error)| error), held })
    }
}

impl Store {
    /// Every piece that is still to be sent, each chat's in order.
    pub async fn pending_pieces(&self) -> Result<Vec<(ChatKey, Piece)>> {
        decode(fetch!(
            self,
            "SELECT id, chat, text, kind, silent FROM outbox
             WHERE state = 'pending' ORDER BY chat, id",
        ))
    }

    /// A chat's log from just after `cursor`, in order, at most [`LOG_PAGE`] pieces of it.
    pub async fn log_after(&self, chat: &ChatKey, cursor: PieceId) -> Result<Vec<Piece>> {
        let rows = fetch!(
            self,
            "SELECT id, chat, text, kind, silent FROM outbox
             WHERE chat = $1 AND state = 'logged' AND id > $2 ORDER BY id LIMIT $3",
            chat,
            cursor,
            LOG_PAGE as u64,
        );
        Ok(decode(rows)?.into_iter().map(|(_, piece)| piece).collect())
    }
}
