//! `/subgoal`, `/check` and `/budget`: what a goal is held to.

use tenax_core::budget::BudgetChange;
use tenax_core::command::ListEdit;
use tenax_core::goal::{Event, List, Refusal, numbered};
use tenax_store::Result;
use tenax_tools::SHELL;

use crate::desk::{Answer, Desk};

impl Desk<'_> {
    pub(super) async fn edit_list(&mut self, list: List, edit: ListEdit) -> Result<Answer> {
        let Some(goal) = &self.session.goal else { return Ok(Err(Refusal::NoGoal.to_string())) };
        let before = goal.criteria().list(list).to_vec();
        if let (List::Checks, ListEdit::Add(_), Some(objection)) = (list, &edit, self.cannot_check()) {
            return Ok(Err(objection));
        }
        if let Err(refusal) = self.drive_goal(Event::Edit(list, edit.clone())).await? {
            return Ok(Err(refusal.to_string()));
        }
        let (item, usage) = match list {
            List::Subgoals => ("Subgoal", "/subgoal <text>"),
            List::Checks => ("Check", "/check <command>"),
        };
        Ok(Ok(match edit {
            ListEdit::Show if before.is_empty() => {
                format!("There are no {}s. Add one with {usage}.", item.to_lowercase())
            }
            ListEdit::Show => format!("{item}s:\n{}", numbered(&before)),
            ListEdit::Add(text) => format!("{item} {} added: {text}", before.len() + 1),
            ListEdit::Remove(number) => format!("{item} {number} removed: {}", before[number - 1]),
            ListEdit::Clear => format!("{item}s cleared."),
        }))
    }

    pub(super) async fn change_budget(&mut self, change: BudgetChange) -> Result<Answer> {
        if self.session.goal.is_some() && change != BudgetChange::default() {
            if let Some(objection) = change.cost.and_then(|_| self.cannot_count_cost()) {
                return Ok(Err(format!("The budget is as it was. {objection}")));
            }
            if let Err(refusal) = self.drive_goal(Event::Rebudget(change)).await? {
                return Ok(Err(refusal.to_string()));
            }
        }
        Ok(match &self.session.goal {
            Some(goal) => Ok(format!("Budget: {}\nUsed: {}", goal.budget(), goal.spent())),
            None => Err(Refusal::NoGoal.to_string()),
        })
    }

    pub(super) fn cannot_check(&self) -> Option<String> {
        let objection = || format!("A check runs a command, so it needs `{SHELL}` among this chat's tools.");
        (!self.terms().allow(SHELL)).then(objection)
    }

    pub(super) fn cannot_count_cost(&self) -> Option<String> {
        let models = [
            (&self.hub.model_of(&self.session), "model.price"),
            (&self.hub.judge, "auxiliary.goal_judge.price"),
        ];
        let (model, setting) = models.into_iter().find(|(model, _)| !model.is_priced())?;
        Some(format!(
            "A money budget can't be kept, because the price of {} is not known. Set {setting} in the config, \
             or limit tokens instead.",
            model.name()
        ))
    }
}
