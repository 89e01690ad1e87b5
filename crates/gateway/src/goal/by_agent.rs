//! A goal whose text the agent has written, for now or for a job. Its labels get less trust than a person's.

use serde_json::json;
use tenax_core::command::Brief;
use tenax_core::line::GoalRequest;
use tenax_core::tool::{Concern, ToolCall};
use tenax_core::transcript::Origin;
use tenax_core::turn::Prompt;
use tenax_tools::{SHELL, Tools};

use super::set::ensure_possible;
use crate::refusal::Refusal;
use crate::session::SessionTx;

/// Returns the checks of the goal in `text`.
pub fn checks_in(text: &str) -> Vec<String> {
    Brief::read(text).map(|brief| brief.checks).unwrap_or_default()
}

/// Returns why a person must approve `commands` that will run later. They need the same approval as if they ran now.
pub fn concern_about(tools: &Tools, commands: &[String]) -> Option<Concern> {
    if commands.is_empty() {
        return None;
    }
    let arguments = json!({ "command": commands.join("\n") }).to_string();
    tools.builtin().concern(&ToolCall { id: String::new(), name: SHELL.to_owned(), arguments })
}

/// Reads the goal in `text`. Its `budget:` can only lower the default.
pub fn read(tx: &SessionTx<'_>, text: &str, origin: Origin) -> Result<GoalRequest, Refusal> {
    let brief = Brief::read(text)?;
    let budget = tx.services().settings().budget.lowered_to(brief.budget);
    let prompt = Prompt::of_text(brief.text.clone(), origin, tx.author());
    let request = GoalRequest::new(brief, budget, prompt);
    ensure_possible(tx, &request).map(|()| request)
}
