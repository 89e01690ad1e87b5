//! The `shell` tool: its arguments, and a command's outcome in words for a model.

use std::sync::LazyLock;
use std::time::Duration;

use serde::{Deserialize, Deserializer};
use serde_json::json;
use tenax_core::tool::{Concern, Label, Schema, Tool, ToolResult, ToolSpec};
use tenax_sandbox::command::{self, Ending, ShellState};

use crate::approval::Effect;
use crate::context::Context;

const LONGEST_TIMEOUT: Duration = Duration::from_secs(24 * 3600);
/// The words that make a command one that waits, as in `sleep 5`, `kubectl wait` and `gh run watch`.
const WAITING_WORDS: [&str; 3] = ["sleep", "wait", "watch"];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Arguments {
    command: String,
    #[serde(default, deserialize_with = "seconds")]
    timeout_seconds: Option<Duration>,
    #[serde(default, deserialize_with = "tenax_core::arguments::scalar")]
    background: bool,
}

/// Reads a time limit. A 0 counts as none, since some models fill in every argument.
fn seconds<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Duration>, D::Error> {
    let seconds: f64 = tenax_core::arguments::scalar(deserializer)?;
    Ok((seconds > 0.0).then(|| Duration::from_secs_f64(seconds.min(LONGEST_TIMEOUT.as_secs_f64()))))
}

/// The name of the tool that runs commands.
pub const NAME: &str = "shell";

static SPEC: LazyLock<ToolSpec> = LazyLock::new(|| ToolSpec {
    name: NAME.into(),
    description: "Run a command, with no input. The folder and exported variables carry over to the \
                  next call; processes don't. For a server or a long job set background (no `&`), \
                  and follow it with the process tool."
        .into(),
    parameters: Schema::new(&json!({
        "type": "object",
        "properties": {
            "command": {"type": "string"},
            "timeout_seconds": {"type": "integer"},
            "background": {"type": "boolean"},
        },
        "required": ["command"],
    })),
});

/// The tool that runs a command, in the foreground or in the background.
pub struct Shell<'a>(pub &'a Context);

impl Tool for Shell<'_> {
    type Arguments = Arguments;
    const WRITES: bool = true;

    fn spec(&self) -> &ToolSpec {
        &SPEC
    }

    fn label(&self, arguments: Arguments) -> Label {
        Label { icon: "💻", subject: arguments.command }
    }

    fn concern(&self, arguments: Arguments) -> Option<Concern> {
        self.0.concern(Effect::RunsCommand(&arguments.command), || arguments.command.clone())
    }

    fn waits(&self, arguments: Arguments) -> bool {
        let mut words = arguments.command.split(|c: char| !c.is_alphanumeric() && c != '_');
        words.any(|word| WAITING_WORDS.contains(&word))
    }

    async fn run(&self, arguments: Arguments) -> ToolResult {
        let Context { session, author, sandbox, processes, .. } = self.0;
        if arguments.command.trim().is_empty() {
            return Err("The command is empty.".into());
        }
        let not_run = |cause| format!("The command could not be run: {cause}.");
        let state = ShellState::load(sandbox);
        if let Some(gone) = state.folder.as_deref().filter(|folder| !folder.is_dir()) {
            state.without_folder().save(sandbox).map_err(not_run)?;
            return Err(format!(
                "The command was not run, because the shell's folder {} is gone. The shell is now in {}.",
                gone.display(),
                sandbox.folder().display()
            ));
        }
        if arguments.background {
            let limit = arguments.timeout_seconds.unwrap_or(LONGEST_TIMEOUT);
            let id = processes
                .start(*session, author, sandbox, &state, arguments.command, limit)
                .await
                .map_err(not_run)?;
            return Ok(format!("It runs in the background as process {id}."));
        }
        let timeout = arguments.timeout_seconds.unwrap_or(self.0.timeout);
        let outcome = command::run(sandbox, &state, &arguments.command, timeout).await.map_err(not_run)?;
        let succeeded = outcome.ending == Ending::SUCCESS;

        let mut text = outcome.output.trim_end().to_owned();
        let mut note = |note: &str| {
            let separator = if text.is_empty() { "" } else { "\n" };
            text.extend([separator, "[", note, "]"]);
        };
        sandbox.denial_hints(&outcome).iter().for_each(|hint| note(hint));
        if let Some(left) = outcome.state.filter(|left| *left != state) {
            match left.save(sandbox) {
                Ok(()) if left.folder == state.folder => {}
                Ok(()) => note(&format!("the shell is now in {}", left.folder(sandbox).display())),
                Err(cause) => note(&format!("its folder and variables could not be kept: {cause}")),
            }
        }
        if outcome.left_processes {
            note("processes left in the background were ended");
        }
        note(&match outcome.ending {
            Ending::TimedOut(_) => format!("{}; timeout_seconds allows longer", outcome.ending),
            ending => ending.to_string(),
        });
        if succeeded { Ok(text) } else { Err(text) }
    }
}
