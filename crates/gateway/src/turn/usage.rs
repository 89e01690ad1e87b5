//! Recording what a model call has used.

use tenax_core::budget::Spending;
use tenax_core::turn::Turn;
use tenax_core::usage::Usage;
use tenax_llm::StandIn;
use tenax_store::{Purpose, Result, usage};

use crate::session::{SessionTx, effects};

/// Stores the call, and bills the turn's goal for it. A call without `usage` was free.
pub(super) async fn record(
    tx: &mut SessionTx<'_>,
    purpose: Purpose,
    stand_in: Option<&StandIn>,
    usage: Option<Usage>,
) -> Result<()> {
    let Some(usage) = usage else { return Ok(()) };
    let (models, now) = (&tx.services().models, tx.now());
    let (db, session) = tx.db();
    let agent = models.of(session);
    let asked = if purpose == Purpose::Judge { models.judge() } else { &*agent };
    let model = stand_in.map_or(asked.name(), |stand_in| &stand_in.model);
    let goal = session.turn.as_ref().and_then(Turn::goal);
    usage::record_call(db, session.id, goal, purpose, model, usage, now).await?;
    tx.after_commit(move |services| services.metrics.count_call(usage));
    effects::bill(tx, Spending::of_call(usage)).await
}
