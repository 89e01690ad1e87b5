//! What a rollback will do.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::entry::Entry;
use crate::name::Name;

/// The steps of one rollback. It holds all that is needed to finish the rollback after a crash, as long
/// as the spans' snapshots are retained.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Plan {
    /// They are sorted by path, so a folder comes before what is in it.
    pub(crate) steps: Vec<Step>,
    /// The read-only folders above the steps, with the modes to give back to them afterwards.
    pub(crate) read_only: Vec<(Name, u32)>,
    pub(crate) left: Vec<(Name, Reason)>,
    pub(crate) unmatched: Vec<Name>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Step {
    pub path: Name,
    pub now: Option<Entry>,
    pub target: Option<Entry>,
    /// In a folder that is to be removed, the names of the caches that may go with it.
    pub caches: Vec<Name>,
}

/// A path that a rollback does not put back.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Left {
    pub path: PathBuf,
    pub reason: Reason,
}

/// Why a path is not put back. It displays as a clause to follow the path.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Reason {
    /// Someone else changed it between or after the spans, or after the plan was made.
    ChangedByOthers,
    /// A shared span changed it.
    Shared,
    /// Its old contents were too large to store, or were unreadable.
    NotStored,
    /// It is new and its contents are not stored, so removing it could not be undone. It may be a large
    /// file that was only moved.
    OnlyCopy,
    /// It appeared as an ignored folder vanished, so it may have been moved from there.
    MayBeMoved,
    /// It is an ignored folder or a `.git`, which was moved or deleted.
    NotRecorded,
    /// It is a folder that holds something which the rollback may not remove.
    NotEmpty,
    /// Putting it back failed, with this message.
    Failed(String),
}

impl Reason {
    /// Whether a plan that is asked for the path by name puts it back all the same.
    pub fn yields_to_naming(&self) -> bool {
        matches!(self, Self::ChangedByOthers | Self::Shared | Self::OnlyCopy | Self::MayBeMoved)
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::ChangedByOthers => "someone else has changed it",
            Self::Shared => {
                "it changed while another session's command or a background process also ran, or while nothing was recorded"
            }
            Self::NotStored => "its old contents were too large to keep, or unreadable",
            Self::OnlyCopy => "no checkpoint has a copy of it, so removing it can't be undone",
            Self::MayBeMoved => "it may have been moved out of an ignored folder, and be the only copy",
            Self::NotRecorded => "checkpoints leave it out, so if it was only moved, move it back",
            Self::NotEmpty => "it holds files that the rollback may not remove",
            Self::Failed(message) => message,
        })
    }
}

impl Step {
    pub fn removes_folder(&self) -> bool {
        self.now.as_ref().is_some_and(Entry::is_folder) && !self.makes_folder()
    }

    pub fn makes_folder(&self) -> bool {
        self.target.as_ref().is_some_and(Entry::is_folder)
    }
}

impl Plan {
    /// Whether it would change nothing.
    pub fn is_empty(&self) -> bool {
        self.steps.is_empty()
    }

    /// The files, links and folders that it will put back or remove, sorted.
    pub fn restores(&self) -> impl Iterator<Item = &Path> {
        self.steps.iter().map(|step| &*step.path)
    }

    /// The paths among those that it will remove, because they were not there before.
    pub fn removes(&self) -> impl Iterator<Item = &Path> {
        self.steps.iter().filter(|step| step.target.is_none()).map(|step| &*step.path)
    }

    /// The paths that the spans changed and that it leaves alone, sorted.
    pub fn left(&self) -> Vec<Left> {
        self.left
            .iter()
            .map(|(path, reason)| Left { path: path.to_path_buf(), reason: reason.clone() })
            .collect()
    }

    /// The names that were asked for and match no change.
    pub fn unmatched(&self) -> impl Iterator<Item = &Path> {
        self.unmatched.iter().map(|path| &**path)
    }
}
