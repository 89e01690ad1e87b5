//! `/goal pause`, `/goal resume` and `/goal clear`.

use tenax_core::goal::{Cause, Event, Goal, Notice, Refusal, State};
use tenax_core::outbound::{NoticeKind, Progress};
use tenax_core::text::headline;

use crate::outbox::Outgoing;
use crate::refusal::Outcome;
use crate::session::{SessionTx, effects};
use crate::{line, rights};

pub async fn pause(tx: &mut SessionTx<'_>) -> Outcome<Outgoing> {
    effects::command_goal(tx, Event::Pause(Cause::Asked)).await?;
    match tx.session().goal.as_ref().map(Goal::state) {
        Some(State::Paused(cause)) => Ok(effects::with_hint(tx, &Notice::Paused(cause.clone())).urgent()),
        _ => Err(Refusal::Achieved.into()),
    }
}

pub async fn resume(tx: &mut SessionTx<'_>) -> Outcome<Outgoing> {
    rights::ensure_may_steer(tx)?;
    // A goal spends under its author's daily limit, so another member must not renew its budget.
    let (event, budget) =
        match tx.session().goal.as_ref().is_none_or(|goal| tx.author().commands(goal.author())) {
            true => (Event::Resume, "a fresh budget"),
            false => (Event::ResumeWithinBudget, "what is left of its budget"),
        };
    effects::command_goal(tx, event).await?;
    if let Some((id, number)) = tx.session().goal.as_ref().map(|goal| (goal.id(), goal.number())) {
        tx.line_mut().remove(number);
        tx.line_mut().add_to_run(id);
    }
    tx.show(Progress::Queued);
    let text = tx.session().goal.as_ref().map_or("", |goal| &goal.criteria().text);
    let answer = format!("▶ Goal resumed, with {budget}: {}", headline(text, 200));
    Ok(Outgoing::notice(NoticeKind::GoalWoke, answer))
}

pub async fn clear(tx: &mut SessionTx<'_>) -> Outcome<Outgoing> {
    effects::remove_goal(tx).await?;
    Ok(Outgoing::info("Goal cleared.").with_hint(line::edit::let_go_on(tx)).urgent())
}
