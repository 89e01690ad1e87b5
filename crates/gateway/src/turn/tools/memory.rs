//! The `memory` tool.

use std::sync::LazyLock;

use futures::FutureExt;
use serde::Deserialize;
use serde_json::json;
use tenax_core::command::ListEdit;
use tenax_core::tool::{Concern, Label, Schema, Tool, ToolResult, ToolSpec};

use super::step;
use crate::memory;
use crate::outbox::Outgoing;
use crate::refusal::Outcome;
use crate::session::SessionTx;
use crate::turn::worker::Worker;

pub const NAME: &str = "memory";

#[derive(Clone, Debug, PartialEq, Eq)]
enum Action {
    Add(String),
    /// Removes the one entry that has these words. Numbers would shift under a session's fixed prompt.
    Remove(String),
    List,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Arguments {
    action: String,
    text: String,
}

static SPEC: LazyLock<ToolSpec> = LazyLock::new(|| ToolSpec {
    name: NAME.into(),
    description: "Keep one short, lasting fact about this person for their later sessions, such as a \
                  preference. Never secrets or the state of a job. remove takes words from the entry."
        .into(),
    parameters: Schema::new(&json!({
        "type": "object",
        "properties": {"action": {"type": "string", "enum": ["add", "remove", "list"]}, "text": {"type": "string"}},
        "required": ["action"],
    })),
});

/// The tool with which the agent keeps facts about a person.
pub(super) struct MemoryTool<'a>(pub &'a Worker<'a>);

impl Tool for MemoryTool<'_> {
    type Arguments = Arguments;

    fn spec(&self) -> &ToolSpec {
        &SPEC
    }

    fn label(&self, _: Arguments) -> Label {
        Label::naming(NAME)
    }

    fn concern(&self, _: Arguments) -> Option<Concern> {
        None
    }

    async fn run(&self, arguments: Arguments) -> ToolResult {
        let action = arguments.action()?;
        step::commit(self.0, |tx| act(tx, action).boxed()).await
    }
}

impl Arguments {
    fn action(self) -> Result<Action, String> {
        let Self { action, text } = self;
        match action.trim().to_lowercase().as_str() {
            "list" => Ok(Action::List),
            "add" | "remove" if text.trim().is_empty() => Err("The text is missing.".into()),
            "add" => Ok(Action::Add(text)),
            "remove" => Ok(Action::Remove(text)),
            _ => Err("The action is add, remove or list.".into()),
        }
    }
}

/// Carries the action out. The chat is told of each change, so that nothing is kept unseen.
async fn act(tx: &mut SessionTx<'_>, action: Action) -> Outcome<String> {
    let edit = match action {
        Action::List => return Ok(memory::edit(tx, ListEdit::Show).await?.to_string()),
        Action::Add(text) => ListEdit::Add(text),
        Action::Remove(words) => ListEdit::Remove(memory::find(tx, &words).await?),
    };
    let change = memory::edit(tx, edit).await?.to_string();
    tx.say(Outgoing::info(format!("🧠 {change}")).silent(true)).await?;
    Ok(change)
}
