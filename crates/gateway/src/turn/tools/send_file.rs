//! The `send_file` tool.

use std::sync::LazyLock;

use futures::FutureExt;
use serde::Deserialize;
use serde_json::json;
use tenax_core::tool::{Concern, Label, Schema, Tool, ToolResult, ToolSpec};
use tenax_tools::Tools;

use super::step;
use crate::outbox::Outgoing;
use crate::turn::worker::Worker;

pub const NAME: &str = "send_file";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Arguments {
    path: String,
}

static SPEC: LazyLock<ToolSpec> = LazyLock::new(|| ToolSpec {
    name: NAME.into(),
    description: "Send a file to the chat.".into(),
    parameters: Schema::new(
        &json!({"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]}),
    ),
});

/// The tool with which the agent sends a file to the chat.
pub(super) struct SendFile<'a> {
    pub worker: &'a Worker<'a>,
    pub tools: &'a Tools,
    /// The size of the largest file that the chat takes, in bytes.
    pub largest_file: usize,
}

impl Tool for SendFile<'_> {
    type Arguments = Arguments;

    fn spec(&self) -> &ToolSpec {
        &SPEC
    }

    fn label(&self, _: Arguments) -> Label {
        Label::naming(NAME)
    }

    fn concern(&self, Arguments { path }: Arguments) -> Option<Concern> {
        self.tools.concern_about_reading(&path)
    }

    async fn run(&self, Arguments { path }: Arguments) -> ToolResult {
        let sent = self.worker.services().transfers.run(async {
            let file = self.tools.load_file(&path, self.largest_file).await?.named_for_content();
            let sent = format!("{} is on its way to the chat.", file.name);
            step::commit(self.worker, |tx| async { Ok(tx.say(Outgoing::file(file)).await?) }.boxed()).await?;
            Ok(sent)
        });
        sent.await
    }
}
