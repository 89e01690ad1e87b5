//! A tool call in a timeline, with what became of it.

use serde_json::{Map, Value};
use tenax_core::text::headline;
use tenax_core::tool::ToolCall;
use tenax_core::turn::Skip;
use tenax_gateway::skip_in;

use super::card::Standing;

const SUBJECT_CHARS: usize = 160;

#[derive(Default)]
pub(super) struct Call {
    pub id: String,
    pub tool: String,
    pub subject: String,
    pub arguments: Vec<(String, String)>,
    pub result: Option<String>,
    /// Where it stands while it has no result.
    pub pending: Option<Standing>,
}

impl From<ToolCall> for Call {
    fn from(ToolCall { id, name, arguments }: ToolCall) -> Self {
        let unquoted = |(name, value)| match value {
            Value::String(text) => (name, text),
            Value::Array(items) if items.iter().all(Value::is_string) => {
                (name, items.iter().filter_map(Value::as_str).collect::<Vec<_>>().join("\n"))
            }
            other => (name, other.to_string()),
        };
        let arguments: Vec<_> = match serde_json::from_str::<Map<String, Value>>(&arguments) {
            Ok(fields) => fields.into_iter().map(unquoted).collect(),
            Err(_) => vec![("arguments".to_owned(), arguments)],
        };
        let telling =
            arguments.iter().find(|(name, _)| name == "command" || name == "path").or(arguments.first());
        let subject = telling.map(|(_, value)| headline(value, SUBJECT_CHARS)).unwrap_or_default();
        Self { id, tool: name, subject, arguments, ..Self::default() }
    }
}

impl Call {
    /// Makes the step for a result whose call is on another page.
    pub fn of_result(result: String) -> Self {
        let (tool, subject) = ("result".to_owned(), "of a call on the page before".to_owned());
        Self { tool, subject, result: Some(result), ..Self::default() }
    }

    /// Returns whether it is an open `delegate` call whose task begins `prompt`, a child agent's first message.
    pub fn delegates(&self, prompt: &str) -> bool {
        let [(_, task)] = self.arguments.as_slice() else { return false };
        let rest = prompt.strip_prefix(task.as_str());
        self.tool == "delegate"
            && self.result.is_none()
            && rest.is_some_and(|rest| rest.is_empty() || rest.starts_with("\n\n"))
    }

    /// Returns its badge, unless it simply ran to its end.
    pub fn standing(&self) -> Option<Standing> {
        let Some(result) = &self.result else { return self.pending };
        let (tone, label) = match skip_in(result)? {
            Skip::OutcomeUnknown => ("approval", "Stopped"),
            Skip::NotRun => ("paused", "Not run"),
            Skip::Denied | Skip::Unanswered | Skip::NobodyToAsk => ("blocked", "Denied"),
        };
        Some(Standing { tone, label })
    }

    /// Returns the note in brackets with which a command's result ends, such as `exit status 1`.
    pub fn ending(&self) -> Option<&str> {
        let note = self.result.as_ref()?.lines().next_back()?.strip_prefix('[')?.strip_suffix(']')?;
        (self.tool == "shell").then_some(note)
    }

    pub fn has_failed(&self) -> bool {
        self.ending().is_some_and(|ending| ending != "exit status 0")
    }
}
