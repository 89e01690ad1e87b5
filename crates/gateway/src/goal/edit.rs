//! `/subgoal`, `/check` and `/budget`: changing what a goal is held to.

use tenax_core::budget::BudgetChange;
use tenax_core::command::ListEdit;
use tenax_core::goal::{self, Event, List, numbered};

use super::set::{ensure_prices, ensure_shell};
use crate::outbox::Outgoing;
use crate::refusal::{Outcome, Refusal};
use crate::session::{SessionTx, child, effects};

/// Shows or edits the subgoals or the checks, and returns the answer.
pub async fn edit_list(tx: &mut SessionTx<'_>, list: List, edit: ListEdit) -> Outcome<Outgoing> {
    let before = tx.session().goal.as_ref().ok_or(goal::Refusal::NoGoal)?.criteria().list(list).to_vec();
    if let (List::Checks, ListEdit::Add(_)) = (list, &edit) {
        ensure_shell(tx)?;
    }
    effects::command_goal(tx, Event::Edit(list, edit.clone())).await?;
    let author = tx.author();
    if let (List::Checks, ListEdit::Add(command)) = (list, &edit)
        && tx.session().goal.as_ref().is_some_and(|goal| !author.is_owner() && *goal.author() != author)
    {
        effects::command_goal(tx, Event::CheckAssigned(command.clone(), author)).await?;
    }
    let (item, usage) = match list {
        List::Subgoals => ("Subgoal", "/subgoal <text>"),
        List::Checks => ("Check", "/check <command>"),
    };
    Ok(Outgoing::info(match edit {
        ListEdit::Show if before.is_empty() => {
            let hint = format!("There are no {}s. Add one with {usage}.", item.to_lowercase());
            return Ok(Outgoing::info(hint).in_own_words());
        }
        ListEdit::Show => format!("{item}s:\n{}", numbered(&before)),
        ListEdit::Add(text) => format!("{item} {} added: {text}", before.len() + 1),
        ListEdit::Remove(number) => format!("{item} {number} removed: {}", before[number - 1]),
        ListEdit::Clear => format!("{item}s cleared."),
    }))
}

/// Changes the parts of the budget that `change` names, and returns the budget as it then stands.
pub async fn change_budget(tx: &mut SessionTx<'_>, change: BudgetChange) -> Outcome<String> {
    if tx.session().goal.is_some() && change != BudgetChange::default() {
        if change.cost.is_some() {
            ensure_prices(tx).map_err(|cause| Refusal::BudgetNotChanged(cause.into()))?;
        }
        effects::command_goal(tx, Event::Rebudget(change)).await?;
        child::stop_all_if_over_budget(tx).await?;
    }
    let goal = tx.session().goal.as_ref().ok_or(goal::Refusal::NoGoal)?;
    Ok(format!("Budget: {}\nUsed: {}", goal.budget(), goal.spent()))
}
