//! A job that sets a goal. The agent wrote its text, so its labels get less trust than a person's.

use serde_json::json;
use tenax_core::budget::Budget;
use tenax_core::command::Brief;
use tenax_core::schedule::Job;
use tenax_core::tool::{Concern, ToolCall};
use tenax_core::transcript::Origin;
use tenax_core::turn::Prompt;
use tenax_tools::{SHELL, Tools};

use crate::goal::set::{ensure_possible, set};
use crate::outbox::Outgoing;
use crate::refusal::{Outcome, Refusal};
use crate::rights;
use crate::session::{SessionTx, switch};

/// Returns why a person must approve the checks in `text`. They need the same approval as a command.
pub fn concern_about_checks(tools: &Tools, text: &str) -> Option<Concern> {
    let checks = Brief::read(text).ok().map(|brief| brief.checks).filter(|checks| !checks.is_empty())?;
    let arguments = json!({ "command": checks.join("\n") }).to_string();
    tools.builtin().concern(&ToolCall { id: String::new(), name: SHELL.to_owned(), arguments })
}

/// Reads the goal in a job's text. Its `budget:` can only lower the default.
pub(super) fn read(tx: &SessionTx<'_>, text: &str) -> Result<(Brief, Budget), Refusal> {
    let brief = Brief::read(text)?;
    let budget = tx.services().settings.budget.lowered_to(brief.budget);
    ensure_possible(tx, &brief, &budget)?;
    Ok((brief, budget))
}

/// Sets the job's goal in a chat that is free.
pub(super) async fn begin(tx: &mut SessionTx<'_>, job: &Job) -> Outcome {
    let not_set = |cause: Refusal| Refusal::GoalNotSet(cause.into());
    if !job.is_approved && concern_about_checks(&tx.services().tools, &job.text).is_some() {
        return Err(not_set(Refusal::ChecksNotApproved).into());
    }
    let (brief, budget) = read(tx, &job.text).map_err(not_set)?;
    // A goal that is only paused or blocked must not be replaced behind its owner's back.
    if tx.session().unfinished_goal().is_some() {
        rights::ensure_may_dismiss_goal(tx, "leave this chat's unfinished goal").map_err(not_set)?;
        switch::begin_afresh(tx).await?;
        let news = "It gets a new session. /resume goes back to the one with the unfinished goal.";
        tx.say(Outgoing::info(news).silent(true)).await?;
    }
    let prompt = Prompt::of_text(brief.text.clone(), Origin::Job, job.author.clone());
    set(tx, brief, budget, prompt).await
}
