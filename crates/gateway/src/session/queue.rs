//! The messages that wait for a turn. These functions keep the session's count of them true.

use tenax_core::outbound::Progress;
use tenax_core::session::TITLE_CHARS;
use tenax_core::text::headline;
use tenax_core::turn::Prompt;
use tenax_store::{Result, queue};

use super::tx::SessionTx;
use crate::refusal::{Outcome, Refusal};

const MAX_QUEUED: u32 = 100;

/// Adds a message under `post_id`, by which an edit finds it. One that `steers` may join the running turn.
pub async fn push(tx: &mut SessionTx<'_>, post_id: &str, prompt: &Prompt, steers: bool) -> Outcome {
    let (db, session) = tx.db();
    if session.queued >= MAX_QUEUED {
        let beginning = headline(&prompt.text, TITLE_CHARS);
        return Err(Refusal::QueueFull { waiting: MAX_QUEUED, beginning }.into());
    }
    queue::push(db, session.id, post_id, prompt, steers).await?;
    tx.session_mut().queued += 1;
    tx.show(Progress::Queued);
    Ok(())
}

/// Takes the message that has waited longest, if it is part of `album` or no album is given.
pub async fn pop(tx: &mut SessionTx<'_>, album: Option<&str>) -> Result<Option<Prompt>> {
    let (db, session) = tx.db();
    if session.queued == 0 {
        return Ok(None);
    }
    let prompt = queue::pop(db, session.id, album).await?;
    tx.session_mut().queued -= u32::from(prompt.is_some());
    Ok(prompt)
}

/// Takes the texts of all messages that may join the running turn, oldest first.
pub async fn pop_steering(tx: &mut SessionTx<'_>) -> Result<Vec<String>> {
    let (db, session) = tx.db();
    if session.queued == 0 {
        return Ok(Vec::new());
    }
    let texts = queue::pop_steering(db, session.id).await?;
    tx.session_mut().queued -= texts.len() as u32;
    Ok(texts)
}

/// Cancels all waiting messages, and returns how many there were.
pub async fn clear(tx: &mut SessionTx<'_>) -> Result<u32> {
    let (db, session) = tx.db();
    if session.queued > 0 {
        queue::clear(db, session.id).await?;
    }
    Ok(std::mem::take(&mut tx.session_mut().queued))
}
