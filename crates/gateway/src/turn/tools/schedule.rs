//! The `schedule` tool.

use std::sync::LazyLock;

use futures::FutureExt;
use serde::Deserialize;
use serde_json::json;
use tenax_core::arguments;
use tenax_core::command::ListEdit;
use tenax_core::schedule::{FORMS, Task, show};
use tenax_core::tool::{Concern, Label, Tool, ToolResult, ToolSpec};
use tenax_tools::Tools;

use super::step;
use crate::outbox::Outgoing;
use crate::refusal::Outcome;
use crate::schedule::concern_about_checks;
use crate::schedule::edit::{add, edit};
use crate::session::SessionTx;
use crate::turn::worker::Worker;

pub const NAME: &str = "schedule";

#[derive(Clone, Debug, PartialEq, Eq)]
enum Action {
    Add {
        when: String,
        task: Task,
        text: String,
    },
    /// Removes the job that has this number in the list.
    Remove(usize),
    List,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Arguments {
    action: String,
    when: String,
    kind: String,
    text: String,
    #[serde(deserialize_with = "arguments::scalar")]
    number: usize,
}

const KINDS: &str =
    "reminder: the text is shown. message: you are sent it, to do. goal: it is set as the goal";

static SPEC: LazyLock<ToolSpec> = LazyLock::new(|| ToolSpec {
    name: NAME.into(),
    description: "Set, list or remove this chat's reminders and recurring jobs. Every answer tells the time."
        .into(),
    parameters: json!({
        "type": "object",
        "properties": {
            "action": {"type": "string", "enum": ["add", "list", "remove"]},
            "when": {"type": "string", "description": format!("Local time, like {FORMS}")},
            "kind": {"type": "string", "enum": ["reminder", "message", "goal"], "description": KINDS},
            "text": {"type": "string"},
            "number": {"type": "integer", "description": "To remove, from the list"},
        },
        "required": ["action"],
    }),
});

/// The tool with which the agent sets, lists and removes a chat's jobs.
pub(super) struct ScheduleTool<'a> {
    pub worker: &'a Worker<'a>,
    pub tools: &'a Tools,
}

impl Tool for ScheduleTool<'_> {
    type Arguments = Arguments;

    fn spec(&self) -> &ToolSpec {
        &SPEC
    }

    fn label(&self, _: Arguments) -> Label {
        Label::naming(NAME)
    }

    fn concern(&self, arguments: Arguments) -> Option<Concern> {
        match arguments.action().ok()? {
            Action::Add { task: Task::Goal, text, .. } => concern_about_checks(self.tools, &text),
            _ => None,
        }
    }

    async fn run(&self, arguments: Arguments) -> ToolResult {
        let action = arguments.action()?;
        let answer = step::commit(self.worker, |tx| act(tx, action).boxed()).await;
        let services = self.worker.services();
        let with_time =
            |text| format!("{text}\nIt is now {}.", show(services.clock.now(), &services.settings.timezone));
        answer.map(with_time).map_err(with_time)
    }
}

impl Arguments {
    fn action(self) -> Result<Action, String> {
        let Self { action, when, kind, text, number } = self;
        let task = || match kind.trim().to_lowercase().as_str() {
            "" | "reminder" => Ok(Task::Reminder),
            "message" => Ok(Task::Message),
            "goal" => Ok(Task::Goal),
            _ => Err("The kind is reminder, message or goal."),
        };
        match action.trim().to_lowercase().as_str() {
            "list" => Ok(Action::List),
            "remove" => Ok(Action::Remove(number)),
            "add" if text.trim().is_empty() => Err("The text is missing.".into()),
            "add" => Ok(Action::Add { when, task: task()?, text: text.trim().to_owned() }),
            _ => Err("The action is add, list or remove.".into()),
        }
    }
}

/// Carries the action out. The chat is told of each change in the gateway's own words, which a
/// model can't get wrong.
async fn act(tx: &mut SessionTx<'_>, action: Action) -> Outcome<String> {
    let change = match action {
        Action::List => return edit(tx, ListEdit::Show).await,
        Action::Remove(number) => edit(tx, ListEdit::Remove(number)).await?,
        Action::Add { when, task, text } => add(tx, &when, task, text).await?,
    };
    tx.say(Outgoing::info(format!("⏰ {change}")).silent(true)).await?;
    Ok(change)
}
