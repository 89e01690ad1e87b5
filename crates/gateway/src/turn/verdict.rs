//! The stage in which the judge gives its verdict on a goal's turn.

use futures::FutureExt;
use tenax_agent::{Case, Judgement, evidence};
use tenax_core::goal::{Criteria, Event, Goal};
use tenax_store::{Purpose, Result, history};

use super::worker::{Halt, Worker};
use crate::changes::comparison;
use crate::changes::recording::Site;
use crate::session::SessionTx;
use crate::session::effects::{bill_call, tell_goal};

pub(super) async fn judge(worker: &Worker<'_>, site: &Site, goal: &Goal, reply: &str) -> Result<(), Halt> {
    let services = worker.services();
    let history = history::of_goal(&services.store, goal.id(), evidence::MESSAGES).await?;
    let changes = match goal.has_written() {
        true => Some(comparison::of_goal(services, site, goal.criteria().checks.clone()).await?.changes),
        false => None,
    };
    let case = Case {
        changes,
        is_reviewed: services.settings().review,
        criteria: goal.criteria().clone(),
        last_reason: goal.last_reason().map(str::to_owned),
        evidence: Some(evidence::digest(history.iter().map(|(session, message)| (*session, message)))),
        reply: reply.to_owned(),
    };
    worker.authorize_model_call().await?;
    let (metering, timeout) = (worker.metering(Purpose::Judge), services.settings().judge_timeout);
    let judgement = tenax_agent::judge(worker.models().judge(), metering.meter(), &case, timeout).await;
    if judgement.was_down {
        worker.discard_time();
    }
    worker.step(|tx| record_judgement(tx, case.criteria, judgement).boxed()).await
}

async fn record_judgement(tx: &mut SessionTx<'_>, asked: Criteria, judgement: Judgement) -> Result<()> {
    if let Some(usage) = judgement.usage {
        bill_call(tx, Purpose::Judge, judgement.stand_in.as_ref(), usage).await?;
    }
    if is_unchanged(tx, &asked) {
        tell_goal(tx, Event::Judged(judgement.verdict)).await?;
    }
    Ok(())
}

/// Returns whether the goal still has the criteria that were `asked` about. If not, the turn stays as
/// it is, and the next claim judges it again.
pub(super) fn is_unchanged(tx: &SessionTx<'_>, asked: &Criteria) -> bool {
    tx.session().goal.as_ref().is_some_and(|goal| goal.criteria() == asked)
}
