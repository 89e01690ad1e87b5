//! What is found out about work that the judge has called done, and the receipt that tells of it.

use std::fmt::{self, Display, Formatter};

use serde::{Deserialize, Serialize};

use super::{CheckResult, Verdict};
use crate::changes::Changes;

/// The most files that a receipt names in a chat.
const FILES_SHOWN: usize = 10;

/// All that stands between the judge's "done" and the ✓. An achieved goal keeps it as its receipt.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Inspection {
    /// The judge's verdict.
    pub verdict: Verdict,
    pub checks: Vec<CheckResult>,
    /// The protected files that are not as they began, each with what happened to it.
    pub tampered: Vec<String>,
    pub changes: Changes,
    pub review: Review,
    /// The paths of the documents that are sent with the receipt.
    pub documents: Vec<String>,
}

/// How the review went.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Review {
    /// There was nothing to review, or the work failed before it came to that.
    Unneeded,
    /// `goals.review` is off.
    Off,
    /// The reviewer answered. Any finding but done is an objection.
    Answered(Verdict),
    /// The review failed or could not be paid for, as the text says.
    Failed(String),
}

impl Inspection {
    /// Returns the inspection of a goal that has no checks and has changed nothing.
    pub fn of(verdict: Verdict) -> Self {
        Self {
            verdict,
            checks: Vec::new(),
            tampered: Vec::new(),
            changes: Changes::default(),
            review: Review::Unneeded,
            documents: Vec::new(),
        }
    }

    /// Returns whether every check passed and every protected file is as it began.
    pub fn is_sound(&self) -> bool {
        self.tampered.is_empty() && self.checks.iter().all(|check| check.passed)
    }

    /// Returns what the agent left out or assumed. The reviewer has seen more of that than the judge.
    pub fn caveats(&self) -> Option<&str> {
        let reviewers = match &self.review {
            Review::Answered(verdict) => verdict.caveats.as_deref(),
            _ => None,
        };
        reviewers.or(self.verdict.caveats.as_deref())
    }
}

/// Writes the lines of the receipt between its first and its last.
impl Display for Inspection {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.checks.iter().try_for_each(|check| writeln!(f, "{check}"))?;
        if self.checks.is_empty() {
            writeln!(f, "No check was set.")?;
        }
        if !self.changes.is_empty() {
            writeln!(f, "{}", self.changes.describe(FILES_SHOWN))?;
        }
        match &self.review {
            Review::Unneeded => {}
            Review::Off => writeln!(f, "The work was not reviewed, because goals.review is off.")?,
            Review::Answered(verdict) => writeln!(f, "Review: {}", verdict.reason)?,
            Review::Failed(why) => writeln!(f, "The work was not reviewed: {why}")?,
        }
        self.caveats().iter().try_for_each(|caveats| writeln!(f, "Left out or assumed: {caveats}"))
    }
}
