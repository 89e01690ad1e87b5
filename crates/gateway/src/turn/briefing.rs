//! Giving a session its system prompt.

use tenax_agent::Briefing;
use tenax_core::surroundings::Surroundings;
use tenax_core::transcript::Message;
use tenax_store::{Result, history};
use tenax_tools::{READ_FILE, SHELL};

use crate::memory;
use crate::session::SessionTx;

/// Writes the system prompt, stores it before the session's other messages, and returns it.
pub async fn brief(
    tx: &mut SessionTx<'_>,
    mut surroundings: Surroundings,
    instructions: &str,
) -> Result<Message> {
    let (terms, now) = (tx.terms(), tx.now());
    if !(terms.allow(READ_FILE) || terms.allow(SHELL)) {
        (surroundings.conventions, surroundings.skills) = Default::default();
    }
    let memories = memory::entries(tx).await?;
    let local_time = now.to_zoned_datetime(tx.services().settings.timezone.clone());
    let (db, session) = tx.db();
    let briefing =
        Briefing { platform: session.chat.platform(), now: local_time, surroundings, memories, instructions };
    let system = Message::System { text: briefing.write() };
    history::prepend(db, session.id, &system, now).await?;
    Ok(system)
}
