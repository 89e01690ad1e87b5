//! The `write_file` tool.

use std::fs::{self, OpenOptions};
use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::json;
use tenax_core::tool::{Concern, Label, Schema, Tool, ToolResult, ToolSpec};

use super::access::{WRITE_LOCK, in_sandbox};
use crate::approval::Effect;
use crate::context::Context;
use crate::regular_file::{open, overwrite};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Arguments {
    path: String,
    content: String,
}

const NAME: &str = "write_file";

static SPEC: LazyLock<ToolSpec> = LazyLock::new(|| ToolSpec {
    name: NAME.into(),
    description: "Create or overwrite a file, making its folders.".into(),
    parameters: Schema::new(&json!({
        "type": "object",
        "properties": {"path": {"type": "string"}, "content": {"type": "string"}},
        "required": ["path", "content"],
    })),
});

/// The tool that creates or overwrites a file.
pub struct WriteFile<'a>(pub &'a Context);

impl Tool for WriteFile<'_> {
    type Arguments = Arguments;
    const WRITES: bool = true;

    fn spec(&self) -> &ToolSpec {
        &SPEC
    }

    fn label(&self, arguments: Arguments) -> Label {
        Label { icon: "📝", subject: arguments.path }
    }

    fn concern(&self, arguments: Arguments) -> Option<Concern> {
        self.0.concern(Effect::ChangesFile, || format!("Write {}:\n{}", arguments.path, arguments.content))
    }

    async fn run(&self, arguments: Arguments) -> ToolResult {
        let Arguments { path, content } = arguments;
        in_sandbox(&self.0.sandbox, &path, "tools.write_paths", move |path| {
            let _lock = WRITE_LOCK.lock();
            path.parent().map(fs::create_dir_all).transpose()?;
            // Read access too, or a FIFO with no reader would fail as "no such device".
            let mut file = open(path, OpenOptions::new().read(true).write(true).create(true))?;
            overwrite(&mut file, content.as_bytes())?;
            Ok(format!("Wrote {} bytes.", content.len()))
        })
        .await
    }
}
