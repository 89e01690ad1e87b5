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
    pub error: String,
    /// The piece is no longer retried.
    pub given_up: bool,
    /// It has not failed, but waits for what `error` says.
    pub held: bool,
    pub created_at: Timestamp,
}

impl Overview<'_> {
    pub async fn failed_sends(self, page: Page) -> Result<Vec<FailedSend>> {
        let rows: Vec<(i64, String, String, String, bool, bool, i64)> = fetch!(
            self.0,
            // Sorting by an expression keeps SQLite on the small index of errors.
            "SELECT id, chat, text, error, state = 'failed', held, created_at FROM outbox
             WHERE error IS NOT NULL AND id + 0 < $1 ORDER BY id + 0 DESC LIMIT $2",
            page.before,
            page.limit,
        );
        let decode = |(id, chat, text, error, given_up, held, at)| {
            Ok(FailedSend {
                id: PieceId(id),
                chat: to_chat(chat)?,
                text,
                error,
                given_up,
                held,
                created_at: to_time(at)?,
            })
        };
        rows.into_iter().map(decode).collect()
    }
}
