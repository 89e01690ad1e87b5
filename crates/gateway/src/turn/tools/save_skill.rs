//! The `save_skill` tool. An owner approves each call, whatever `tools.approvals` says.

use std::sync::LazyLock;

use parking_lot::Mutex;
use serde_json::json;
use tenax_core::tool::{Concern, Label, Schema, Tool, ToolResult, ToolSpec};
use tenax_tools::{SkillDraft, SkillProposal, Tools};

pub const NAME: &str = "save_skill";

static SPEC: LazyLock<ToolSpec> = LazyLock::new(|| ToolSpec {
    name: NAME.into(),
    description: "Keep a skill for later sessions. An owner approves it.".into(),
    parameters: Schema::new(&json!({
        "type": "object",
        "properties": {
            "name": {"type": "string"},
            "description": {"type": "string"},
            "steps": {"type": "string"},
            "replace": {"type": "boolean"},
        },
        "required": ["name", "description", "steps"],
    })),
});

/// The tool with which the agent proposes a skill.
pub(super) struct SaveSkill<'a> {
    tools: &'a Tools,
    /// What `concern` made of the call. A draft that it refused was shown to nobody, so `run` must not check it anew.
    checked: Mutex<Option<Result<SkillProposal, String>>>,
}

impl<'a> SaveSkill<'a> {
    pub fn new(tools: &'a Tools) -> Self {
        Self { tools, checked: Mutex::default() }
    }
}

impl Tool for SaveSkill<'_> {
    type Arguments = SkillDraft;

    fn spec(&self) -> &ToolSpec {
        &SPEC
    }

    fn label(&self, _: SkillDraft) -> Label {
        Label::naming(NAME)
    }

    fn concern(&self, draft: SkillDraft) -> Option<Concern> {
        let checked = SkillProposal::new(draft, self.tools.sandbox().home());
        self.checked.lock().insert(checked).as_ref().ok().map(SkillProposal::concern)
    }

    async fn run(&self, _: SkillDraft) -> ToolResult {
        let proposal = self.checked.lock().take().ok_or("No owner has approved this skill.")??;
        let file = proposal.save().await.map_err(|cause| format!("The skill could not be saved: {cause}"))?;
        Ok(format!("The skill is saved in {}. Sessions that begin from now on have it.", file.display()))
    }
}
