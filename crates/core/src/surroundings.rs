//! What a session is told of its machine when it begins.

use std::path::PathBuf;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Surroundings {
    pub folder: PathBuf,
    /// `SOUL.md` in Tenax's home.
    pub soul: Option<String>,
    /// `AGENTS.md` in the working folder.
    pub conventions: Option<String>,
    pub skills: Vec<Skill>,
    /// A sentence on which calls will wait for a person's approval, if any will.
    pub approvals: Option<&'static str>,
}

/// Instructions for one kind of job, which the agent reads when it has such a job.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Skill {
    pub name: String,
    pub description: String,
    pub file: PathBuf,
}
