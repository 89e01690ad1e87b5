//! The `memory` tool.

use std::sync::LazyLock;

use futures::FutureExt;
use serde::Deserialize;
use serde_json::json;
use tenax_core::command::ListEdit;
use tenax_core::goal::numbered;
use tenax_core::tool::{Concern, Label, Tool, ToolResult, ToolSpec};

use crate::desk::Desk;
use crate::memory::NOT_PRIVATE;
use crate::outbox::Outgoing;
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
    parameters: json!({
        "type": "object",
        "properties": {"action": {"type": "string", "enum": ["add", "remove", "list"]}, "text": {"type": "string"}},
        "required": ["action"],
    }),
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
        self.0.tool_step(|desk| act(desk, action).boxed()).await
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
async fn act(desk: &mut Desk<'_>, action: Action) -> tenax_store::Result<ToolResult> {
    let Some(person) = desk.person() else { return Ok(Err(NOT_PRIVATE.into())) };
    let edit = match action {
        Action::List => return desk.edit_memory(ListEdit::Show).await,
        Action::Add(text) => ListEdit::Add(text),
        Action::Remove(words) => {
            let (entries, words) = (desk.tx.memories(&person).await?, words.trim().to_lowercase());
            let mut matches =
                entries.iter().zip(1..).filter(|(entry, _)| entry.to_lowercase().contains(&words));
            let exact = matches.clone().find(|(entry, _)| entry.to_lowercase() == words);
            match (exact, matches.next(), matches.next()) {
                (Some((_, number)), ..) | (_, Some((_, number)), None) => ListEdit::Remove(number),
                _ => {
                    return Ok(Err(format!(
                        "Not exactly one entry has those words:\n{}",
                        numbered(&entries)
                    )));
                }
            }
        }
    };
    let answer = desk.edit_memory(edit).await?;
    if let Ok(change) = &answer {
        desk.say(Outgoing::notice(format!("🧠 {change}")).silent(true)).await?;
    }
    Ok(answer)
}
