//! The `process` tool.

use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::json;
use tenax_core::duration;
use tenax_core::text::headline;
use tenax_core::tool::{Concern, Label, Schema, Tool, ToolResult, ToolSpec};

use crate::background::Process;
use crate::context::Context;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Arguments {
    action: Action,
    #[serde(default)]
    id: String,
}

#[derive(Clone, Copy, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "snake_case")]
enum Action {
    List,
    Read,
    Kill,
}

const NAME: &str = "process";

static SPEC: LazyLock<ToolSpec> = LazyLock::new(|| ToolSpec {
    name: NAME.into(),
    description: "List this session's background processes, read one's output so far, or kill one.".into(),
    parameters: Schema::new(&json!({
        "type": "object",
        "properties": {
            "action": {"type": "string", "enum": ["list", "read", "kill"]},
            "id": {"type": "string"},
        },
        "required": ["action"],
    })),
});

/// The tool that lists, reads and ends a session's background processes.
pub struct ProcessTool<'a>(pub &'a Context);

impl Tool for ProcessTool<'_> {
    type Arguments = Arguments;

    fn spec(&self) -> &ToolSpec {
        &SPEC
    }

    fn label(&self, arguments: Arguments) -> Label {
        let subject = match arguments.action {
            Action::List => "list processes".to_owned(),
            Action::Read => format!("read process {}", arguments.id),
            Action::Kill => format!("kill process {}", arguments.id),
        };
        Label { icon: "⚙️", subject }
    }

    /// Never asks, since the tool reaches only processes that were approved when they were started.
    fn concern(&self, _: Arguments) -> Option<Concern> {
        None
    }

    fn waits(&self, arguments: Arguments) -> bool {
        let Context { processes, session, .. } = self.0;
        match arguments.action {
            Action::List => processes.count_running(*session) > 0,
            Action::Read => processes.find(*session, &arguments.id).is_some_and(|it| it.ending().is_none()),
            Action::Kill => false,
        }
    }

    async fn run(&self, arguments: Arguments) -> ToolResult {
        if arguments.action == Action::List {
            return Ok(list(self.0));
        }
        let Some(mut process) = self.0.process(&arguments.id) else {
            let id = headline(&arguments.id, 20);
            return Err(format!(
                "There is no process `{id}`; a restart ends and forgets them all.\n{}",
                list(self.0)
            ));
        };
        if arguments.action == Action::Kill {
            process.stop();
            process.ended().await;
        }
        // In this order, so that an ending never comes with only part of the output.
        let state = state(&process);
        Ok(format!("{}\n[{state}]", process.output.text().trim_end()).trim_start().to_owned())
    }
}

fn list(context: &Context) -> String {
    let line = |process: &Process| {
        let (age, command) = (duration::show(process.began.elapsed()), headline(&process.command, 200));
        format!("{} [{}] begun {age} ago: {command}", process.id, state(process))
    };
    let is_visible = |process: &&Process| context.author.commands(&process.author);
    let lines: Vec<_> = context.processes.of(context.session).iter().filter(is_visible).map(line).collect();
    if lines.is_empty() { "This session has no background processes.".into() } else { lines.join("\n") }
}

fn state(process: &Process) -> String {
    process.ending().unwrap_or_else(|| "still running".into())
}
