//! The pieces that could not be sent.

use jiff::Timestamp;
use tenax_core::ids::{ChatKey, PieceId};

use crate::query::{fetch, to_chat, to_time};
use crate::{Overview, Page, Result};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FailedSend {
    pub id: PieceId,
    pub chat: ChatKey,
    /// The piece's text, in its platform's markup.
    pub text: String,
    /// The first words of its message, without markup.
    pub gist: String,
    /// The latest cause. A piece that waits behind a stuck one has that one's.
    pub error: String,
    /// The piece is no longer retried.
    pub given_up: bool,
    /// It has not failed, but waits for what `error` says.
    pub held: bool,
    pub created_at: Timestamp,
}

impl Overview<'_> {
    /// Returns a page of the pieces that have met an error, and of those that wait behind them.
    pub async fn failed_sends(self, page: Page) -> Result<Vec<FailedSend>> {
        type Row = (i64, String, String, String, String, bool, bool, i64);
        let rows: Vec<Row> = fetch!(
            self.0,
            // Sorting by an expression keeps SQLite on the small indexes of errors and of pending pieces.
            "SELECT id, chat, text, COALESCE(gist, text), error, state = 'failed', held, created_at FROM (
                 SELECT id, chat, text, gist, error, state, held, created_at FROM outbox WHERE error IS NOT NULL
                 UNION ALL
                 SELECT o.id, o.chat, o.text, o.gist, stuck.error, o.state, stuck.held, o.created_at
                 FROM outbox o CROSS JOIN outbox stuck
                 WHERE o.state = 'pending' AND o.error IS NULL AND stuck.id = (
                     SELECT MAX(id) FROM outbox WHERE chat = o.chat AND error IS NOT NULL AND state = 'pending'
                 )
             ) AS unsent WHERE id + 0 < $1 ORDER BY id + 0 DESC LIMIT $2",
            page.before,
            page.limit,
        );
        let decode = |(id, chat, text, gist, error, given_up, held, at)| {
            Ok(FailedSend {
                id: PieceId(id),
                chat: to_chat(chat)?,
                text,
                gist,
                error,
                given_up,
                held,
                created_at: to_time(at)?,
            })
        };
        rows.into_iter().map(decode).collect()
    }
}
