//! Storing what a model call has used.

use tenax_core::session::Assignment;
use tenax_core::turn::{Outage, Turn};
use tenax_core::usage::Usage;
use tenax_llm::StandIn;
use tenax_store::{Purpose, Result, daily_spending, sessions, usage};

use crate::session::tx::SessionTx;

/// Stores a call, with the goal that pays for it, and adds it to its author's day. A child's call is stored with its parent.
pub(super) async fn store(
    tx: &mut SessionTx<'_>,
    purpose: Purpose,
    stand_in: Option<&StandIn>,
    usage: Usage,
) -> Result<()> {
    let (models, now) = (tx.models(), tx.now());
    tx.after_commit(move |services| services.metrics.count_call(usage));
    let today = tx.today();
    let (db, session) = tx.db();
    if let Some(author) = session.author() {
        daily_spending::add(db, &author.person, today, usage).await?;
    }
    let agent = models.of(session);
    let asked = if purpose == Purpose::Judge { models.judge() } else { &*agent };
    let model = stand_in.map_or(asked.name(), |stand_in| &stand_in.model);
    let parent = match session.parent {
        Some(parent) => sessions::get(db, parent.session).await?,
        None => None,
    };
    let purpose = match session.assignment() {
        Some(Assignment::Review) => Purpose::Review,
        Some(Assignment::Task { .. }) => Purpose::Delegate,
        None => purpose,
    };
    let payer = parent.as_ref().unwrap_or(session);
    let goal = payer.turn.as_ref().and_then(Turn::goal);
    usage::record_call(db, payer.id, goal, purpose, model, usage, now).await
}

/// Returns whether a call that gave no reply is billed. An estimate counts once for all of a call's retries.
pub(super) fn is_billable(tx: &SessionTx<'_>, usage: &Usage) -> bool {
    !(usage.estimated && tx.session().outage().is_some_and(Outage::was_estimated))
}
