//! The tools of a reviewer, which read, search and run commands but change nothing.

use tenax_core::ids::SessionId;
use tenax_core::tool::Toolbox;

use crate::config::Approvals;
use crate::context::Context;
use crate::files::{ReadFile, Search};
use crate::shell::Shell;

/// A reviewer's tools. None of their calls asks for approval.
#[derive(Clone, Debug)]
pub struct ReviewTools {
    context: Context,
    has_shell: bool,
}

impl ReviewTools {
    pub(crate) fn new(agents: &Context, reviewer: SessionId) -> Self {
        // There is no shell where each command would need approval, or where nothing would keep it from writing.
        let has_shell = agents.approvals != Approvals::Always && agents.sandbox.is_enforced();
        let sandbox = agents.sandbox.for_review(reviewer);
        Self {
            context: Context { session: reviewer, sandbox, approvals: Approvals::Never, ..agents.clone() },
            has_shell,
        }
    }

    pub fn toolbox(&self) -> Toolbox<'_> {
        let mut toolbox = Toolbox::default();
        if self.has_shell {
            toolbox.add(Shell(&self.context));
        }
        if self.context.reaches_files() {
            toolbox.add(ReadFile(&self.context));
            toolbox.add(Search(&self.context));
        }
        toolbox
    }
}
