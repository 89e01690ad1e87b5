//! Who may give which command. Anybody who is admitted may see the status, pause and stop.

use tenax_core::author::Role;
use tenax_core::budget::BudgetChange;
use tenax_core::command::{Command, GoalCommand, ListEdit};

use crate::refusal::Refusal;
use crate::session::SessionTx;

/// Refuses a command that would change somebody else's goal, or the conversation that it rests on.
pub fn ensure_allowed(tx: &SessionTx<'_>, command: &Command) -> Result<(), Refusal> {
    match command {
        Command::Goal(GoalCommand::Clear) => ensure_may_dismiss_goal(tx, "clear it"),
        Command::Reload if !tx.author().is_owner() => Err(Refusal::OwnersOnly("reload the settings")),
        Command::Edit(_, ListEdit::Show) => Ok(()),
        Command::Budget(change) if *change == BudgetChange::default() => Ok(()),
        Command::Budget(change) => ensure_may_rebudget(tx, *change),
        Command::Model(name) if name.is_empty() => Ok(()),
        Command::Model(_) | Command::Reasoning(_)
            if tx.author().role == Role::Member && tx.session().person.is_none() =>
        {
            Err(Refusal::OwnersOnly("choose a group's model and its reasoning"))
        }
        Command::Edit(..)
        | Command::Retry
        | Command::Undo
        | Command::Compact
        | Command::Model(_)
        | Command::Reasoning(_) => ensure_may_steer(tx),
        Command::New | Command::Resume(_) => ensure_may_dismiss_goal(tx, "leave this chat's unfinished goal"),
        _ => Ok(()),
    }
}

/// Refuses unless the unfinished goal, if there is one, is the author's to steer and change.
pub fn ensure_may_steer(tx: &SessionTx<'_>) -> Result<(), Refusal> {
    tx.session().may_steer(&tx.author()).then_some(()).ok_or(Refusal::GoalNotShared)
}

/// Refuses unless the author may put an end to the unfinished goal. `wish` completes "Only its author or an owner can …".
pub fn ensure_may_dismiss_goal(tx: &SessionTx<'_>, wish: &'static str) -> Result<(), Refusal> {
    let session = tx.session();
    match session.unfinished_goal() {
        Some(goal) if !session.may_dismiss(&tx.author(), goal.author()) => Err(Refusal::NotYours(wish)),
        _ => Ok(()),
    }
}

/// A goal spends under its author's daily limit, so another member may only lower its budget.
fn ensure_may_rebudget(tx: &SessionTx<'_>, change: BudgetChange) -> Result<(), Refusal> {
    ensure_may_steer(tx)?;
    match tx.session().unfinished_goal().filter(|goal| !tx.author().commands(goal.author())) {
        Some(goal) if goal.budget().with(change) != goal.budget().lowered_to(change) => {
            Err(Refusal::BudgetRaised)
        }
        _ => Ok(()),
    }
}
