//! The rule that decides which calls wait for a person's approval.

use crate::config::Approvals;
use crate::destructive;

/// The kind of thing that a call would do, by which its need for approval is decided.
#[derive(Clone, Copy, Debug)]
pub enum Effect<'a> {
    RunsCommand(&'a str),
    ReadsFile,
    ChangesFile,
    ReachesWeb,
    CallsMcpServer,
}

/// Returns why a call with this effect needs approval, or `None` if it needs none.
pub fn reason(effect: Effect<'_>, approvals: Approvals, has_sandbox: bool) -> Option<String> {
    let does = match effect {
        Effect::RunsCommand(_) => "runs a command",
        Effect::ReadsFile => "reads a file",
        Effect::ChangesFile => "changes a file",
        Effect::ReachesWeb => "reaches the web",
        Effect::CallsMcpServer => "calls an MCP server",
    };
    match (approvals, effect) {
        (Approvals::Never, _) | (Approvals::Auto, Effect::ReachesWeb | Effect::CallsMcpServer) => None,
        (Approvals::Always, _) => Some(format!("it {does} and tools.approvals is always")),
        (Approvals::Auto, _) if !has_sandbox => Some(format!("it {does} and this system has no sandbox")),
        (Approvals::Auto, Effect::RunsCommand(command)) => destructive::reason(command),
        (Approvals::Auto, Effect::ReadsFile | Effect::ChangesFile) => None,
    }
}
