//! The `plan` tool.

use std::sync::LazyLock;

use futures::FutureExt;
use serde::Deserialize;
use serde_json::json;
pub use tenax_agent::evidence::PLAN_TOOL as NAME;
use tenax_core::goal::{Event, Plan};
use tenax_core::tool::{Concern, Label, Schema, Tool, ToolResult, ToolSpec};

use super::step;
use crate::refusal::{Outcome, Refusal};
use crate::rights;
use crate::session::{SessionTx, effects};
use crate::turn::worker::Worker;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Arguments {
    items: Vec<String>,
}

static SPEC: LazyLock<ToolSpec> = LazyLock::new(|| ToolSpec {
    name: NAME.into(),
    description:
        "Keep a short checklist for a standing goal of several steps. Give all its items each time, and \
                  begin those that are done with [x]."
            .into(),
    parameters: Schema::new(&json!({
        "type": "object",
        "properties": {"items": {"type": "array", "items": {"type": "string"}}},
        "required": ["items"],
    })),
});

/// The tool with which the agent keeps its goal's checklist.
pub(super) struct PlanTool<'a>(pub &'a Worker<'a>);

impl Tool for PlanTool<'_> {
    type Arguments = Arguments;

    fn spec(&self) -> &ToolSpec {
        &SPEC
    }

    fn label(&self, arguments: Arguments) -> Label {
        let progress = arguments.plan().map(|plan| format!("Plan: {}", plan.progress()));
        Label { icon: "📋", subject: progress.unwrap_or_else(|_| NAME.to_owned()) }
    }

    fn concern(&self, _: Arguments) -> Option<Concern> {
        None
    }

    async fn run(&self, arguments: Arguments) -> ToolResult {
        let plan = arguments.plan()?;
        step::commit(self.0, |tx| keep(tx, plan).boxed()).await
    }
}

impl Arguments {
    fn plan(&self) -> Result<Plan, String> {
        Plan::read(self.items.iter().map(String::as_str)).map_err(|fault| fault.to_string())
    }
}

async fn keep(tx: &mut SessionTx<'_>, plan: Plan) -> Outcome<String> {
    tx.session().unfinished_goal().ok_or(Refusal::PlanWithoutGoal)?;
    rights::ensure_may_steer(tx)?;
    let answer = format!("The plan is kept, with {}.", plan.progress());
    effects::command_goal(tx, Event::Planned(plan)).await.map(|()| answer)
}
