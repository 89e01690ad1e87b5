//! Deciding what a session's worker does next.

use tenax_agent::prompt;
use tenax_core::goal::{self, Goal, State};
use tenax_core::ids::GoalId;
use tenax_core::session::Session;
use tenax_core::transcript::Origin;
use tenax_core::turn::{self, Prompt};
use tenax_store::Result;

use crate::goal::set::company;
use crate::session::effects::{open_turn, tell_goal, tell_turn};
use crate::session::{SessionTx, queue, repository};

/// Takes up the open turn, else the oldest message, else the goal's continuation. Returns the session
/// as it then stands, unless it has no work.
pub(super) async fn claim(tx: &mut SessionTx<'_>) -> Result<Option<Session>> {
    if !tx.session().needs_worker() {
        return Ok(None);
    }
    repository::take_or_wait(tx).await?;
    if tx.session().turn.is_none() {
        match queue::pop(tx, None).await? {
            Some(prompt) if prompt.origin == Origin::Job => {
                open_turn(tx, prompt, false, active_goal(tx)).await?
            }
            Some(prompt) => open_for_person(tx, prompt).await?,
            None => continue_goal(tx).await?,
        }
    }
    tell_turn(tx, turn::Event::Claimed).await?;
    Ok(Some(tx.session().clone()))
}

/// Opens a turn that a person asked for. It sets a blocked goal going again, and that goal pays for
/// it even if it has to pause at once because its budget is spent.
pub async fn open_for_person(tx: &mut SessionTx<'_>, prompt: Prompt) -> Result<()> {
    let pays = |goal: &&Goal| matches!(goal.state(), State::Active | State::Blocked);
    let goal = tx.session().goal.as_ref().filter(pays).map(Goal::id);
    tell_goal(tx, goal::Event::UserSpoke).await?;
    repository::take_or_wait(tx).await?;
    open_turn(tx, prompt, false, goal.filter(|_| tx.session().wait().is_none())).await?;
    if tx.session().is_over_budget() {
        tell_turn(tx, turn::Event::BudgetSpent).await?;
    }
    Ok(())
}

async fn continue_goal(tx: &mut SessionTx<'_>) -> Result<()> {
    let Some(goal) = tx.session().active_goal().cloned() else { return Ok(()) };
    let text = prompt::continuation(&goal, &company(tx, goal.folder()).await?);
    tell_goal(tx, goal::Event::Continued).await?;
    match active_goal(tx) {
        Some(goal) => open_turn(tx, Prompt::of_text(text, Origin::Continuation), true, Some(goal)).await,
        None => Ok(()),
    }
}

fn active_goal(tx: &SessionTx<'_>) -> Option<GoalId> {
    tx.session().active_goal().map(Goal::id)
}
