//! The `schedule` tool.

use std::sync::LazyLock;

use futures::FutureExt;
use serde::Deserialize;
use serde_json::json;
use tenax_core::arguments;
use tenax_core::command::ListEdit;
use tenax_core::schedule::{FORMS, Gate, Task, show};
use tenax_core::tool::{Concern, Label, Schema, Tool, ToolResult, ToolSpec};
use tenax_tools::Tools;

use super::step;
use crate::goal::by_agent;
use crate::outbox::Outgoing;
use crate::refusal::Outcome;
use crate::schedule::edit::{NewJob, add, check, edit};
use crate::schedule::gate;
use crate::session::SessionTx;
use crate::turn::worker::Worker;

pub const NAME: &str = "schedule";

#[derive(Clone, Debug, PartialEq, Eq)]
enum Action {
    Add(NewJob),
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
    gate: String,
    #[serde(deserialize_with = "arguments::scalar")]
    number: usize,
}

const KINDS: &str =
    "reminder: the text is shown. message: you are sent it, to do. goal: it is set as the goal";

const GATE: &str =
    "A command with a steady output. The job acts, at a cost, only when it fails or that output changes";

static SPEC: LazyLock<ToolSpec> = LazyLock::new(|| ToolSpec {
    name: NAME.into(),
    description: "Set, list or remove this chat's reminders and recurring jobs. Every answer tells the time."
        .into(),
    parameters: Schema::new(&json!({
        "type": "object",
        "properties": {
            "action": {"type": "string", "enum": ["add", "list", "remove"]},
            "when": {"type": "string", "description": format!("Local time, like {FORMS}")},
            "kind": {"type": "string", "enum": ["reminder", "message", "goal"], "description": KINDS},
            "text": {"type": "string"},
            "gate": {"type": "string", "description": GATE},
            "number": {"type": "integer", "description": "To remove, from the list"},
        },
        "required": ["action"],
    })),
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
        let Action::Add(NewJob { task, text, gate, .. }) = arguments.action().ok()? else { return None };
        let checks = if task == Task::Goal { by_agent::checks_in(&text) } else { Vec::new() };
        by_agent::concern_about(self.tools, &[Vec::from_iter(gate), checks].concat())
    }

    async fn run(&self, arguments: Arguments) -> ToolResult {
        let answer = self.act(arguments.action()?).await;
        let services = self.worker.services();
        let with_time = |text| {
            format!("{text}\nIt is now {}.", show(services.clock.now(), &services.settings().timezone))
        };
        answer.map(with_time).map_err(with_time)
    }
}

impl ScheduleTool<'_> {
    async fn act(&self, action: Action) -> ToolResult {
        let gate = match &action {
            Action::Add(new @ NewJob { gate: Some(command), .. }) => {
                Some(self.try_gate(new.clone(), command).await?)
            }
            _ => None,
        };
        let first_run = gate.as_ref().map(|Gate { last_run: run, .. }| {
            format!(
                "\nThe gate has run once ({}), and later runs are compared with this:\n{}",
                run.ending, run.output
            )
        });
        let answer = step::commit(self.worker, |tx| act(tx, action, gate).boxed()).await?;
        Ok(answer + &first_run.unwrap_or_default())
    }

    /// Runs a new job's gate, so that a change before the job's first time is noticed too.
    async fn try_gate(&self, new: NewJob, command: &str) -> Result<Gate, String> {
        let (folder, tools) = step::commit(self.worker, |tx| prepare_gate(tx, new).boxed()).await?;
        Ok(Gate { command: command.to_owned(), folder, last_run: tools.run_gate(command).await })
    }
}

/// Returns the name of the turn's folder, and the tools with which a gate runs there.
async fn prepare_gate(tx: &mut SessionTx<'_>, new: NewJob) -> Outcome<(String, Tools)> {
    check(tx, &new).await?;
    let folder = tx.session().working_folder().map(|folder| folder.name.clone()).unwrap_or_default();
    Ok((folder.clone(), gate::tools_in(tx, &folder)?))
}

impl Arguments {
    fn action(self) -> Result<Action, String> {
        let Self { action, when, kind, text, gate, number } = self;
        let gate = Some(gate.trim().to_owned()).filter(|command| !command.is_empty());
        let task = || match kind.trim().to_lowercase().as_str() {
            "" if gate.is_some() => Ok(Task::Message),
            "" | "reminder" => Ok(Task::Reminder),
            "message" => Ok(Task::Message),
            "goal" => Ok(Task::Goal),
            _ => Err("The kind is reminder, message or goal."),
        };
        match action.trim().to_lowercase().as_str() {
            "list" => Ok(Action::List),
            "remove" => Ok(Action::Remove(number)),
            "add" if text.trim().is_empty() => Err("The text is missing.".into()),
            "add" => Ok(Action::Add(NewJob { when, task: task()?, text: text.trim().to_owned(), gate })),
            _ => Err("The action is add, list or remove.".into()),
        }
    }
}

/// Carries the action out. The chat is told of each change in the gateway's own words, which a
/// model can't get wrong.
async fn act(tx: &mut SessionTx<'_>, action: Action, gate: Option<Gate>) -> Outcome<String> {
    let change = match action {
        Action::List => return edit(tx, ListEdit::Show).await,
        Action::Remove(number) => edit(tx, ListEdit::Remove(number)).await?,
        Action::Add(new) => add(tx, new, gate).await?,
    };
    tx.say(Outgoing::info(format!("⏰ {change}")).silent(true)).await?;
    Ok(change)
}
