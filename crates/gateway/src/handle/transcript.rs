//! Telling people's words from what Tenax has added to them for the model, for a surface that shows a history.

use tenax_agent::prompt;
use tenax_core::turn::Skip;

/// A prompt as its author wrote it.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Written {
    pub text: String,
    /// The names of the files that came with it.
    pub files: Vec<String>,
    /// Tenax has put the terms of a goal around it.
    pub sets_goal: bool,
}

impl Written {
    pub fn of(prompt: &str) -> Self {
        let (mut text, mut files) = (prompt, Vec::new());
        loop {
            let (before, line) = text.rsplit_once('\n').unwrap_or(("", text));
            let Some(path) = prompt::saved_path(line) else { break };
            files.insert(0, path.rsplit('/').next().unwrap_or(path).to_owned());
            text = before;
        }
        let message = prompt::message_of_first_turn(text);
        Self { text: message.unwrap_or(text).trim().to_owned(), files, sets_goal: message.is_some() }
    }
}

/// Returns why a call did not run to its end, if its `result` says so.
pub fn skip_in(result: &str) -> Option<Skip> {
    let all = [Skip::OutcomeUnknown, Skip::NotRun, Skip::Denied, Skip::Unanswered, Skip::NobodyToAsk];
    all.into_iter().find(|skip| prompt::skipped(*skip) == result)
}
