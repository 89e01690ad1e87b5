//! One tool of an MCP server.

use std::sync::Arc;

use rmcp::model::JsonObject;
use serde_json::Value;
use tenax_core::tool::{Concern, Label, Tool, ToolOutput, ToolSpec};

use super::server::{ListedTool, Server};
use crate::approval::Effect;
use crate::context::Context;

/// A tool that passes its calls on to an MCP server.
pub struct McpTool<'a> {
    pub context: &'a Context,
    pub server: &'a Server,
    pub listed: Arc<ListedTool>,
}

impl McpTool<'_> {
    fn describe(&self, arguments: JsonObject) -> String {
        format!("{}: {} {}", self.server.name, self.listed.name, Value::from(arguments))
    }
}

impl Tool<ToolOutput> for McpTool<'_> {
    type Arguments = JsonObject;
    const WRITES: bool = true;

    fn spec(&self) -> &ToolSpec {
        &self.listed.spec
    }

    fn label(&self, arguments: JsonObject) -> Label {
        Label { icon: "🔌", subject: self.describe(arguments) }
    }

    fn concern(&self, arguments: JsonObject) -> Option<Concern> {
        if self.server.trusted {
            return self.context.concern(Effect::CallsMcpServer, || self.describe(arguments));
        }
        let reason = format!("the MCP server {} is not marked as trusted", self.server.name);
        Some(Concern::new(reason, self.describe(arguments)))
    }

    async fn run(&self, arguments: JsonObject) -> ToolOutput {
        let output = self.server.call(self.listed.name.clone(), arguments).await;
        ToolOutput { text: self.context.shorten(&output.text), ..output }
    }
}
