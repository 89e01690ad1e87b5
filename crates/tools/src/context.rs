//! The state that the tools of one session share.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use tenax_core::author::{Author, Role};
use tenax_core::ids::SessionId;
use tenax_core::tool::Concern;
use tenax_sandbox::command::ShellState;
use tenax_sandbox::{Output, Sandbox};

use crate::approval::{self, Effect};
use crate::background::{Process, Processes};
use crate::config::Approvals;
use crate::destructive::Risk;

/// The session, the sandbox and the settings that a tool works with.
#[derive(Clone, Debug)]
pub struct Context {
    pub session: SessionId,
    pub author: Author,
    pub sandbox: Sandbox,
    /// The background processes of every session.
    pub processes: Arc<Processes>,
    pub approvals: Approvals,
    /// The time limit of a command whose call sets none.
    pub timeout: Duration,
}

impl Context {
    /// Returns the concern about a call, if `tools.approvals` asks about its effect. `action`
    /// describes the whole of what the call would do.
    pub fn concern(&self, effect: Effect<'_>, action: impl FnOnce() -> String) -> Option<Concern> {
        let Risk { reason, deletes } = approval::risk(effect, self.approvals, self.sandbox.is_enforced())?;
        let deletes = deletes.map(|paths| {
            let state = ShellState::load(&self.sandbox);
            let start = glob::Pattern::escape(&state.folder(&self.sandbox).to_string_lossy());
            paths.iter().map(|path| Path::new(&start).join(path)).collect()
        });
        Some(Concern { deletes, ..Concern::new(reason, action()) })
    }

    /// Finds one of the session's background processes that the author may see.
    pub fn process(&self, id: &str) -> Option<Process> {
        self.processes.find(self.session, id).filter(|process| self.author.commands(&process.author))
    }

    /// Returns whether the tools that run commands and touch files may be used. A member has them only
    /// where the sandbox keeps people apart.
    pub fn reaches_files(&self) -> bool {
        self.sandbox.keeps_people_apart() || self.author.role != Role::Member
    }

    /// Shortens a long text as a command's output is shortened, and saves the whole in a file.
    pub fn shorten(&self, text: &str) -> String {
        Output::shorten(text, self.sandbox.session_dir())
    }
}
