//! Setting a goal. Every source of goals comes through here.

use tenax_core::budget::Budget;
use tenax_core::goal::{Criteria, Goal, Notice};
use tenax_core::ids::GoalId;
use tenax_core::outbound::Progress;
use tenax_core::turn::Prompt;
use tenax_tools::SHELL;

use crate::refusal::{Outcome, Refusal};
use crate::session::{SessionTx, effects};

/// Sets or replaces the session's goal, and opens its first turn with `prompt`.
pub async fn set(tx: &mut SessionTx<'_>, criteria: Criteria, budget: Budget, prompt: Prompt) -> Outcome {
    tx.ensure_idle("set a new goal")?;
    ensure_possible(tx, &criteria.checks, &budget).map_err(|cause| Refusal::GoalNotSet(cause.into()))?;
    tx.set_title(&criteria.text);
    let id = GoalId(tx.next_id());
    let replaces = tx.session().unfinished_goal().map(|old| old.criteria().text.clone());
    effects::install_goal(tx, Goal::new(id, criteria.clone(), budget)).await?;
    tx.show(Progress::Queued);
    effects::announce(tx, &Notice::Set { criteria, budget, replaces }).await?;
    Ok(effects::open_turn(tx, prompt, true, Some(id)).await?)
}

/// Refuses a goal whose checks can't be run in this chat, or whose budget can't be kept.
pub fn ensure_possible(tx: &SessionTx<'_>, checks: &[String], budget: &Budget) -> Result<(), Refusal> {
    if !checks.is_empty() {
        ensure_shell(tx)?;
    }
    budget.cost.map_or(Ok(()), |_| ensure_prices(tx))
}

pub(super) fn ensure_shell(tx: &SessionTx<'_>) -> Result<(), Refusal> {
    tx.terms().allow(SHELL).then_some(()).ok_or(Refusal::NoShell)
}

/// Refuses a money budget unless the prices of the agent's model and the judge's are known.
pub(super) fn ensure_prices(tx: &SessionTx<'_>) -> Result<(), Refusal> {
    let models = &tx.services().models;
    let agent = models.of(tx.session());
    let settings = [(&*agent, "model.price"), (models.judge(), "auxiliary.goal_judge.price")];
    match settings.into_iter().find(|(model, _)| !model.is_priced()) {
        Some((model, setting)) => Err(Refusal::NoPrice { model: model.name().to_owned(), setting }),
        None => Ok(()),
    }
}
