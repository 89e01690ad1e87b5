//! What differs from one chat to another in how the gateway serves it.

use std::path::PathBuf;

use crate::ids::ChatKey;

/// The default suits a chat with people in it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Terms {
    /// Nobody could answer a request for approval, so it is denied at once.
    pub unattended: bool,
    /// The names of the only tools that it has. `None` is all of them.
    pub tools: Option<Vec<String>>,
    pub workspace: Workspace,
    pub detail: Detail,
    pub outlet: Outlet,
}

impl Terms {
    pub fn allow(&self, tool: &str) -> bool {
        self.tools.as_ref().is_none_or(|tools| tools.iter().any(|name| name == tool))
    }
}

/// Where its tools work, unless a folder in it is chosen.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Workspace {
    /// The one that `tools.workspace` names.
    #[default]
    Shared,
    /// One for each session, which no other session can reach.
    Private,
    At(PathBuf),
}

/// How much it is told.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Detail {
    #[default]
    Everything,
    /// Replies, answers to commands and how a goal ended, but not the notices of its steps.
    Results,
    /// Answers to messages and commands, and of a goal only its first and last notice and its
    /// final reply.
    Essentials,
}

/// Where what it is told goes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Outlet {
    #[default]
    Here,
    /// To another chat, whose own session knows nothing of it.
    Relay(ChatKey),
    /// It is only stored.
    Nowhere,
}
