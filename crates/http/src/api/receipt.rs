//! An achieved goal's receipt, and the changes in it, as the API shows them.

use serde::{Deserialize, Serialize};
use tenax_core::changes::{self, Status};
use tenax_core::goal::{self, Inspection};
use utoipa::ToSchema;

#[derive(Serialize, Deserialize, ToSchema)]
pub struct GoalReceipt {
    /// The judge's reason.
    pub reason: String,
    pub checks: Vec<PassedCheck>,
    pub changes: Changes,
    pub review: ReviewState,
    /// What the review found, or why there was none.
    pub review_reason: Option<String>,
    /// What the agent left out or assumed.
    pub caveats: Option<String>,
    /// The paths of the documents that came with it.
    pub documents: Vec<String>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct PassedCheck {
    pub command: String,
    pub seconds: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ReviewState {
    Approved,
    /// No file was changed.
    Unneeded,
    /// The review is off, has failed, or could not be paid for.
    NotReviewed,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Changes {
    /// The first 200 files. Tests, test settings and the files that a check names come first.
    pub files: Vec<FileChange>,
    pub file_count: u64,
    pub added: u64,
    pub removed: u64,
    /// The existing tests, the test settings and the checks' scripts that were changed.
    pub changed_tests: Vec<String>,
    /// Each commit's short id and subject, newest first.
    pub commits: Vec<String>,
    /// Why some or all of the changes were not recorded.
    pub unrecorded: Option<String>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct FileChange {
    pub path: String,
    pub status: FileStatus,
    /// The lines that were added. It is null for a file that is not shown as text.
    pub added: Option<u64>,
    pub removed: Option<u64>,
    /// The ignore rules cover it, so it is shown by name only.
    pub ignored: bool,
    /// Somebody else may have made some or all of the change.
    pub shared: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum FileStatus {
    Added,
    Modified,
    Deleted,
}

impl From<Inspection> for GoalReceipt {
    fn from(inspection: Inspection) -> Self {
        let caveats = inspection.caveats().map(str::to_owned);
        let Inspection { verdict, checks, changes, review, documents, .. } = inspection;
        let (review, review_reason) = match review {
            goal::Review::Unneeded => (ReviewState::Unneeded, None),
            goal::Review::Off => (ReviewState::NotReviewed, Some("goals.review is off.".to_owned())),
            goal::Review::Failed(why) => (ReviewState::NotReviewed, Some(why)),
            goal::Review::Answered(verdict) => (ReviewState::Approved, Some(verdict.reason)),
        };
        let checks = checks
            .into_iter()
            .map(|it| PassedCheck { command: it.command, seconds: it.took.as_secs_f64() })
            .collect();
        Self {
            reason: verdict.reason,
            checks,
            changes: changes.into(),
            review,
            review_reason,
            caveats,
            documents,
        }
    }
}

impl From<changes::Changes> for Changes {
    fn from(
        changes::Changes { files, file_count, lines, safeguards, commits, unrecorded }: changes::Changes,
    ) -> Self {
        let files = files.into_iter().map(Into::into).collect();
        Self {
            files,
            file_count,
            added: lines.added,
            removed: lines.removed,
            changed_tests: safeguards,
            commits,
            unrecorded,
        }
    }
}

impl From<changes::FileChange> for FileChange {
    fn from(changes::FileChange { path, status, lines, is_ignored, is_shared }: changes::FileChange) -> Self {
        let status = match status {
            Status::Added => FileStatus::Added,
            Status::Modified => FileStatus::Modified,
            Status::Deleted => FileStatus::Deleted,
        };
        Self {
            path,
            status,
            added: lines.map(|it| it.added),
            removed: lines.map(|it| it.removed),
            ignored: is_ignored,
            shared: is_shared,
        }
    }
}
