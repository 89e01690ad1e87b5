//! The commits made between two snapshots, from HEAD's reflog.
//!
//! The reflog tells the commits that were made in a working tree from those that were only fetched.

use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use super::GitDirs;
use crate::dir::Dir;
use crate::snapshot::Snapshot;

const MAX_COMMITS: usize = 100;
const MAX_SUBJECT_CHARS: usize = 200;

/// How many bytes are read from the end of a reflog.
const TAIL_SIZE: u64 = 1_000_000;

/// A commit that was made in or around the folder.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Commit {
    /// The repository's path from the folder, as in [`MovedHead`](super::MovedHead).
    pub repository: PathBuf,
    /// The first seven digits of the commit's id.
    pub id: String,
    pub subject: String,
}

/// One move of HEAD.
struct Move<'a> {
    old: &'a str,
    new: &'a str,
    action: &'a str,
    subject: &'a str,
}

impl<'a> Move<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let (header, message) = line.split_once('\t')?;
        let (action, subject) = message.split_once(": ").unwrap_or((message, ""));
        let mut ids = header.split(' ');
        Some(Self { old: ids.next()?, new: ids.next()?, action, subject })
    }

    fn made_a_commit(&self) -> bool {
        let verb = self.action.split(' ').next().unwrap_or_default();
        matches!(verb, "commit" | "cherry-pick" | "revert" | "am")
            || ["(pick)", "(reword)", "(continue)"].iter().any(|step| self.action.ends_with(step))
            || self.subject.starts_with("Merge made by")
            || self.replaced_a_commit()
    }

    fn replaced_a_commit(&self) -> bool {
        ["(amend)", "(squash)", "(fixup)"].iter().any(|step| self.action.ends_with(step))
    }
}

/// Lists each repository's commits, oldest first. `folder` must be canonical.
pub(crate) fn commits(folder: &Path, from: &Snapshot, to: &Snapshot) -> Vec<Commit> {
    let mut commits = Vec::new();
    for (repository, head) in &to.heads {
        let old = from.heads.get(repository).and_then(|head| head.commit.as_deref());
        let Some(new) = head.commit.as_deref().filter(|new| Some(*new) != old) else { continue };
        let log = read_reflog(folder, repository).unwrap_or_default();
        let moves: Vec<_> = log.lines().filter_map(Move::parse).collect();
        // A repository that is new here may be a copy of one that was there, or that one moved.
        let known = |id: &&str| from.heads.values().any(|head| head.commit.as_deref() == Some(id));
        let old = old.or_else(|| moves.iter().map(|it| it.new).rfind(known));
        let newest = made_between(&moves, old, new).into_iter().take(MAX_COMMITS - commits.len());
        commits.extend(newest.rev().map(|it| Commit {
            repository: repository.to_path_buf(),
            id: it.new.chars().take(7).collect(),
            subject: it.subject.chars().take(MAX_SUBJECT_CHARS).collect(),
        }));
    }
    commits
}

/// Follows `new` back through the moves that made it and its parents, newest first.
fn made_between<'a>(moves: &'a [Move<'a>], old: Option<&str>, new: &'a str) -> Vec<&'a Move<'a>> {
    let after_old = moves.iter().position(|it| Some(it.new) == old).map_or(0, |index| index + 1);
    let (mut made, mut wanted, mut replaced) = (Vec::new(), new, false);
    for step in moves.iter().skip(after_old).rev() {
        if step.new == wanted && step.made_a_commit() {
            if !replaced {
                made.push(step);
            }
            (wanted, replaced) = (step.old, step.replaced_a_commit());
        }
    }
    made
}

fn read_reflog(folder: &Path, repository: &Path) -> Option<String> {
    let root = match repository.iter().filter(|part| *part == "..").count() {
        0 => folder.join(repository).components().collect(),
        levels => folder.ancestors().nth(levels)?.to_owned(),
    };
    let dir = match root.strip_prefix(folder) {
        Ok(below) => Dir::open(folder).and_then(|dir| dir.descend(below)),
        Err(_) => Dir::open(&root),
    };
    let git = GitDirs::open(&dir.ok()?, &root)?;
    let mut file = git.own.child(Path::new("logs")).ok()?.file(Path::new("HEAD")).ok()?;
    file.seek(SeekFrom::Start(file.metadata().ok()?.len().saturating_sub(TAIL_SIZE))).ok()?;
    let mut bytes = Vec::new();
    file.take(TAIL_SIZE).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into())
}
