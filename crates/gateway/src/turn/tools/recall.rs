//! The `recall` tool.

use std::sync::LazyLock;

use futures::FutureExt;
use jiff::Timestamp;
use jiff::civil::DateTime;
use serde::Deserialize;
use serde_json::json;
use tenax_core::tool::{Concern, Label, Schema, Tool, ToolResult, ToolSpec};

use super::step;
use crate::recall::Search;
use crate::turn::worker::Worker;

pub const NAME: &str = "recall";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Arguments {
    words: String,
    before: Option<String>,
}

static SPEC: LazyLock<ToolSpec> = LazyLock::new(|| ToolSpec {
    name: NAME.into(),
    description:
        "Search past conversations for messages with all of a few key words, newest first. before is a date."
            .into(),
    parameters: Schema::new(&json!({
        "type": "object",
        "properties": {"words": {"type": "string"}, "before": {"type": "string"}},
        "required": ["words"],
    })),
});

/// The tool with which the agent searches past sessions.
pub(super) struct Recall<'a>(pub &'a Worker<'a>);

impl Tool for Recall<'_> {
    type Arguments = Arguments;

    fn spec(&self) -> &ToolSpec {
        &SPEC
    }

    fn label(&self, arguments: Arguments) -> Label {
        Label { icon: "🔎", subject: format!("Recall: {}", arguments.words) }
    }

    fn concern(&self, _: Arguments) -> Option<Concern> {
        None
    }

    async fn run(&self, Arguments { words, before }: Arguments) -> ToolResult {
        let before = before.filter(|it| !it.trim().is_empty()).map(|it| self.read_time(&it)).transpose()?;
        let search = step::commit(self.0, move |tx| {
            async move { Ok(Search::new(tx, &words)?.for_agent(tx, before)) }.boxed()
        });
        search.await?.at_length(self.0.services()).await.map_err(|error| error.to_string())
    }
}

impl Recall<'_> {
    fn read_time(&self, text: &str) -> Result<Timestamp, String> {
        let time = text
            .trim()
            .parse::<DateTime>()
            .and_then(|it| self.0.services().settings().timezone.to_timestamp(it));
        time.map_err(|_| "Write before like 2026-03-31, or like 2026-03-31 14:00.".to_owned())
    }
}
