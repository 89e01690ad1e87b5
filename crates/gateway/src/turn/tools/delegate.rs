//! The `delegate` tool.

use std::sync::LazyLock;

use futures::FutureExt;
use serde::Deserialize;
use serde_json::json;
use tenax_agent::prompt;
use tenax_core::goal::Goal;
use tenax_core::outbound::Progress;
use tenax_core::session::Assignment;
use tenax_core::tool::{Concern, Label, Schema, Tool, ToolCall, ToolResult, ToolSpec};
use tenax_core::turn::{Child, Delegation, Event, MAX_CHILDREN_AT_ONCE, MAX_CHILDREN_PER_TURN, Task, Turn};

use super::step;
use crate::refusal::{Outcome, Refusal};
use crate::session::effects::{open_calls, tell_turn};
use crate::session::{SessionTx, child};
use crate::turn::worker::Worker;

pub const NAME: &str = "delegate";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Arguments {
    task: String,
}

static SPEC: LazyLock<ToolSpec> = LazyLock::new(|| ToolSpec {
    name: NAME.into(),
    description: format!(
        "Give a task to a child agent, which has your folder but not this conversation, and get its answer. Use \
         it for a large, separate piece of work. Up to {MAX_CHILDREN_AT_ONCE} calls in a row run side by side."
    ),
    parameters: Schema::new(
        &json!({"type": "object", "properties": {"task": {"type": "string"}}, "required": ["task"]}),
    ),
});

/// The tool with which the agent gives tasks to child agents.
pub(super) struct Delegate<'a>(pub &'a Worker<'a>);

impl Tool for Delegate<'_> {
    type Arguments = Arguments;

    fn spec(&self) -> &ToolSpec {
        &SPEC
    }

    fn label(&self, Arguments { task }: Arguments) -> Label {
        label(task)
    }

    fn concern(&self, _: Arguments) -> Option<Concern> {
        None
    }

    async fn run(&self, _: Arguments) -> ToolResult {
        step::commit(self.0, |tx| start_children(tx).boxed()).await?;
        // That step has interrupted this worker. The turn stores the results itself when its children have ended.
        std::future::pending().await
    }
}

fn label(task: String) -> Label {
    Label { icon: "🤝", subject: task }
}

/// Starts a child for the call that has begun, and for each call of this tool that follows it directly.
async fn start_children(tx: &mut SessionTx<'_>) -> Outcome {
    let (mut tasks, mut started) = (Vec::new(), 0);
    for call in open_calls(tx).await?.iter().take_while(|call| call.name == NAME) {
        let label =
            label(call.parse_arguments().map(|Arguments { task }| task).unwrap_or_default()).to_string();
        // The turn's loop has shown the first call already.
        if !tasks.is_empty() {
            tx.show(Progress::ToolBegan { label: label.clone() });
        }
        let child = match admit(tx, call, started) {
            Ok(task) => {
                let goal = tx
                    .session()
                    .unfinished_goal()
                    .filter(|goal| tx.session().scope().goal == Some(goal.id()));
                let (assignment, prompt) =
                    (Assignment::Task { goal: goal.map(Goal::id) }, prompt::task(&task, goal));
                started += 1;
                Child::Running(child::start(tx, assignment, prompt).await?)
            }
            Err(refusal) => {
                tx.show(Progress::ToolEnded { label: label.clone(), took: Default::default(), failed: true });
                Child::Failed(refusal.to_string())
            }
        };
        tasks.push(Task { label, child });
    }
    Ok(tell_turn(tx, Event::Delegated(Delegation::new(tasks, tx.now()))).await?)
}

/// Returns the call's task, unless no child may be started for it beside the `started` ones.
fn admit(tx: &SessionTx<'_>, call: &ToolCall, started: usize) -> Result<String, Refusal> {
    let Arguments { task } = call.parse_arguments().map_err(Refusal::Unreadable)?;
    let earlier = tx.session().turn.as_ref().map_or(0, Turn::children_started);
    match started {
        _ if task.trim().is_empty() => Err(Refusal::NoTask),
        _ if tx.session().is_over_budget() => Err(Refusal::NoBudgetForChild),
        _ if earlier + started >= MAX_CHILDREN_PER_TURN => Err(Refusal::TooManyChildrenInTurn),
        MAX_CHILDREN_AT_ONCE.. => Err(Refusal::TooManyChildrenAtOnce),
        _ => Ok(task),
    }
}
