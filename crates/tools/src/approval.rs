//! The rule that decides which calls wait for a person's approval.

use crate::config::Approvals;
use crate::destructive::{self, Risk};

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
pub fn risk(effect: Effect<'_>, approvals: Approvals, has_sandbox: bool) -> Option<Risk> {
    let does = match effect {
        Effect::RunsCommand(_) => "runs a command",
        Effect::ReadsFile => "reads a file",
        Effect::ChangesFile => "changes a file",
        Effect::ReachesWeb => "reaches the web",
        Effect::CallsMcpServer => "calls an MCP server",
    };
    let because = |cause| Some(Risk { reason: format!("it {does} and {cause}"), deletes: None });
    match (approvals, effect) {
        (Approvals::Never, _) | (Approvals::Auto, Effect::ReachesWeb | Effect::CallsMcpServer) => None,
        (Approvals::Always, _) => because("tools.approvals is always"),
        (Approvals::Auto, _) if !has_sandbox => because("this system has no sandbox"),
        (Approvals::Auto, Effect::RunsCommand(command)) => destructive::risk(command),
        (Approvals::Auto, Effect::ReadsFile | Effect::ChangesFile) => None,
    }
}

/// Tells the model which of its calls will wait for a person, if any will.
pub fn describe(approvals: Approvals, has_sandbox: bool) -> Option<&'static str> {
    match approvals {
        Approvals::Never => None,
        Approvals::Auto if has_sandbox => Some(
            "These commands stop until a person approves, which may be hours, so avoid them when you can: a force \
             push, git reset --hard, git clean, and a recursive delete of a .git, of an ignored folder that is no \
             cache, of anything outside the working folder, or of a path that is given by a variable.",
        ),
        Approvals::Auto | Approvals::Always => Some(
            "Every command, and every use of a file, stops until a person approves it, so make few and large steps.",
        ),
    }
}
