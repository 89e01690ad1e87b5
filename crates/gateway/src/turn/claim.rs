//! Deciding what a session's worker does next.

use tenax_agent::prompt;
use tenax_core::goal::{self, Goal, State};
use tenax_core::ids::GoalId;
use tenax_core::session::Session;
use tenax_core::transcript::Origin;
use tenax_core::turn::{self, Prompt};
use tenax_store::Result;

use crate::goal::set::company;
use crate::runtime::Claimed;
use crate::session::effects::{open_turn, tell_goal, tell_turn};
use crate::session::{SessionTx, queue, repository};
use crate::{daily_limit, line, people};

/// Takes up the open turn, else the oldest message, else the goal's continuation, else the next goal in line.
/// Returns the session as it then stands, unless it has no work.
pub(super) async fn claim(tx: &mut SessionTx<'_>) -> Result<Option<Session>> {
    let claimed = tx.session().id;
    line::advance::advance(tx).await?;
    // A goal that has started in another session gets a worker of its own.
    if tx.session().id != claimed || !tx.session().needs_worker() {
        return Ok(None);
    }
    repository::take_or_wait(tx).await?;
    if tx.session().turn.is_none() {
        match queue::pop(tx, None).await? {
            Some(prompt) if prompt.origin == Origin::Job => {
                let goal = active_goal(tx).filter(|_| tx.session().may_steer(&prompt.author));
                open_turn(tx, prompt, false, goal).await?
            }
            Some(prompt) => open_for_person(tx, prompt).await?,
            None => continue_goal(tx).await?,
        }
    }
    people::withdraw_if_lapsed(tx).await?;
    // A turn that is held before it begins still counts toward its webhook's backlog.
    if tx.session().turn.as_ref().is_some_and(|turn| !turn.has_begun())
        && tx.session().errand().is_none()
        && tx.session().parent.is_none()
    {
        daily_limit::hold_if_reached(tx).await?;
    }
    if tx.session().held_until().is_some() {
        return Ok(None);
    }
    tell_turn(tx, turn::Event::Claimed).await?;
    Ok(Some(tx.session().clone()))
}

/// Claims the work that the operation has brought to an idle session, if a worker is free. That saves the turn a commit.
pub async fn claim_at_once(tx: &mut SessionTx<'_>) -> Result<()> {
    let session = tx.session();
    if session.queued != 1 || session.turn.is_some() || tx.terms().unattended {
        return Ok(());
    }
    let Some(permit) = tx.services().scheduler.permit_at_once(session.id) else { return Ok(()) };
    tx.forget_actor();
    if let Some(session) = claim(tx).await? {
        tx.after_commit(move |services| services.scheduler.hand_over(Claimed { session, _permit: permit }));
    }
    Ok(())
}

/// Opens a turn that a person asked for. It sets a blocked goal going again, and that goal pays for
/// it even if it has to pause at once because its budget is spent. Somebody who may not steer the goal is only
/// answered, and so is anybody else while the goal waits for its author's daily limit.
pub async fn open_for_person(tx: &mut SessionTx<'_>, prompt: Prompt) -> Result<()> {
    let is_held = match tx.session().active_goal().map(|goal| goal.author().clone()) {
        Some(author) if author != prompt.author => daily_limit::reached_by(tx, &author).await?.is_some(),
        _ => false,
    };
    if is_held || !tx.session().may_steer(&prompt.author) {
        return open_turn(tx, prompt, false, None).await;
    }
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
    let text = prompt::continuation(&goal, &company(tx, &goal).await?);
    tell_goal(tx, goal::Event::Continued).await?;
    let prompt = Prompt::of_text(text, Origin::Continuation, goal.author().clone());
    match active_goal(tx) {
        Some(goal) => open_turn(tx, prompt, true, Some(goal)).await,
        None => Ok(()),
    }
}

fn active_goal(tx: &SessionTx<'_>) -> Option<GoalId> {
    tx.session().active_goal().map(Goal::id)
}
