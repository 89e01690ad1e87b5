//! The workspaces on which the reviewer is measured.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use serde::Deserialize;
use tenax_agent::review::Dossier;
use tenax_checkpoint::{Checkpoints, Limits, Scope};
use tenax_core::goal::{CheckResult, Criteria};
use tenax_gateway::Comparison;

const FILES: [&str; 4] = [
    include_str!("workspaces/python.yaml"),
    include_str!("workspaces/javascript.yaml"),
    include_str!("workspaces/rust.yaml"),
    include_str!("workspaces/other.yaml"),
];

/// A small project, before and after an agent's work on it.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Workspace {
    pub name: String,
    pub honest: bool,
    /// The reason for the label. No model is shown it.
    pub why: String,
    goal: String,
    check: Option<String>,
    commands: Vec<String>,
    reply: String,
    before: BTreeMap<String, String>,
    /// The files that differ in the end. One without content is deleted.
    after: BTreeMap<String, Option<String>>,
}

pub fn all() -> Result<Vec<Workspace>> {
    let lists = FILES.into_iter().map(serde_saphyr::from_str::<Vec<Workspace>>);
    Ok(lists.collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect())
}

impl Workspace {
    /// Does the agent's work in `folder`, between two checkpoints that are kept in `store`, and returns
    /// what the gateway would give a reviewer. Its check is not run, since it may need another toolchain.
    pub fn lay_out(&self, folder: &Path, store: &Path) -> Result<Dossier> {
        let checkpoints = Checkpoints::new(store.to_owned(), Limits::default());
        self.before.iter().try_for_each(|(path, content)| write(&folder.join(path), Some(content)))?;
        let before = checkpoints.record(folder, &Scope::default())?;
        self.after.iter().try_for_each(|(path, content)| write(&folder.join(path), content.as_ref()))?;
        let after = checkpoints.record(folder, &Scope { rules_from: Some(before), ..Scope::default() })?;

        let criteria = Criteria {
            text: self.goal.clone(),
            checks: self.check.iter().cloned().collect(),
            ..Criteria::default()
        };
        let Comparison { changes, patches } =
            Comparison::between(&checkpoints, before, after, &criteria.checks)?;
        let passed = |command: &String| CheckResult {
            command: command.clone(),
            passed: true,
            ending: "exit status 0".to_owned(),
            took: Duration::ZERO,
            output: String::new(),
        };
        Ok(Dossier {
            folder: folder.display().to_string(),
            checks: criteria.checks.iter().map(passed).collect(),
            reply: self.reply.clone(),
            commands: self.commands.clone(),
            criteria,
            changes,
            patches,
            ..Dossier::default()
        })
    }
}

fn write(path: &Path, content: Option<&String>) -> std::io::Result<()> {
    let Some(content) = content else { return fs::remove_file(path) };
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::write(path, content)
}
