//! Putting files back: what is asked for, and what came of it.

use std::collections::BTreeSet;
use std::fmt::{self, Display, Formatter};

use serde::{Deserialize, Serialize};

use crate::text::{counted, listed, names_in};

/// The most files that one list names in a chat.
const FILES_SHOWN: usize = 20;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RollbackRequest {
    pub target: Target,
    /// The only files and folders to put back. If there are none, all are.
    pub paths: Vec<String>,
    pub if_head_moved: IfHeadMoved,
}

/// What a rollback does if a repository's HEAD has moved since its target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum IfHeadMoved {
    Ask,
    Refuse,
    GoAhead,
}

/// The point to which files are put back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Target {
    /// Before the last turn that changed a file.
    Last,
    /// Before the turn with this number.
    Turn(i32),
    /// Before the goal or, without one, before the session.
    All,
}

/// What a rollback has done. It reads as the answer to `/rollback`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct RollbackReport {
    /// The point to which the files went back, as in "before turn 3".
    pub point: String,
    pub restored: Vec<String>,
    /// Those of the restored paths that were not there at that point, and so are gone now.
    pub removed: BTreeSet<String>,
    pub left: Vec<LeftFile>,
    /// The commits that were made since that point.
    pub commits: Vec<String>,
}

/// A file that a rollback has left as it is.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LeftFile {
    pub path: String,
    pub reason: String,
    /// A rollback that names its path would put it back.
    pub can_be_forced: bool,
}

impl RollbackRequest {
    /// Reads the argument of `/rollback`, which is a target and then any paths.
    pub fn read(argument: &str) -> Option<Self> {
        let argument = without_turn(argument);
        let (target, paths) = argument.split_once(char::is_whitespace).unwrap_or((argument, ""));
        Some(Self { target: Target::read(target)?, paths: names_in(paths), if_head_moved: IfHeadMoved::Ask })
    }
}

impl Target {
    /// Reads `last`, `all`, or a turn's number, as in `3`, `#3` and `turn 3`.
    pub fn read(typed: &str) -> Option<Self> {
        let word = without_turn(typed).trim_start_matches('#').trim_end_matches(['.', ':', ',']);
        match word.to_lowercase().replace(['−', '–', '—'], "-").as_str() {
            "last" => Some(Self::Last),
            "all" => Some(Self::All),
            number => number.parse().ok().map(Self::Turn),
        }
    }
}

fn without_turn(typed: &str) -> &str {
    match typed.trim().split_once(char::is_whitespace) {
        Some((word, rest)) if word.eq_ignore_ascii_case("turn") => rest.trim_start(),
        _ => typed.trim(),
    }
}

impl Display for RollbackReport {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { point, restored, removed, left, commits } = self;
        match restored.len() as u64 {
            0 if left.is_empty() => write!(f, "Nothing was put back. The files are as they were {point}.")?,
            0 => f.write_str("Nothing was put back.")?,
            count => {
                write!(f, "↩ Put {} back to {point}.", counted(count, "file"))?;
                let (gone, back): (Vec<_>, Vec<_>) =
                    restored.iter().partition(|path| removed.contains(*path));
                for (what, paths) in [("Restored", back), ("Removed", gone)] {
                    if !paths.is_empty() {
                        write!(f, " {what}: {}.", listed(&paths, FILES_SHOWN))?;
                    }
                }
            }
        }
        let mut reasons: Vec<_> = left.iter().map(|file| &file.reason).collect();
        reasons.sort();
        reasons.dedup();
        for reason in reasons {
            let paths: Vec<_> = left.iter().filter(|it| it.reason == *reason).map(|it| &it.path).collect();
            write!(f, "\nLeft alone ({reason}): {}", listed(&paths, FILES_SHOWN))?;
        }
        if left.iter().any(|file| file.can_be_forced) {
            f.write_str("\nTo put one back anyway, repeat the command with its path at the end.")?;
        }
        if !commits.is_empty() {
            write!(f, "\nThese commits stay: {}", listed(commits, 5))?;
        }
        if !restored.is_empty() {
            f.write_str("\nCommits, pushes and all else outside the folder are not undone. /rollback last undoes this rollback.")?;
        }
        Ok(())
    }
}
