//! Checks of the MCP servers that have an address. One with a command is not started, since a second copy
//! could disturb the daemon's.

use tenax_core::text::counted;
use tenax_tools::Tools;

use super::Finding;

pub async fn check(tools: Tools) -> Vec<Finding> {
    let finding = |(name, tried): (String, Result<usize, String>)| {
        Finding::of("MCP server", tried.map(|count| format!("{name} has {}", counted(count as u64, "tool"))))
    };
    tools.try_remote_mcp_servers().await.into_iter().map(finding).collect()
}
