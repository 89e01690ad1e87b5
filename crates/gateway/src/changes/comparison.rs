//! Summing up changes, for a receipt, a judge, a reviewer or `/diff`.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use tenax_agent::review::{Edit, Safeguard};
use tenax_checkpoint::{
    Change, Checkpoints, DiffKind, Entry, EntryKind, Error, FileDiff, Protected, Scope, SnapshotId,
};
use tenax_core::changes::{Changes, FileChange, Lines, Status};
use tenax_store::Result;

use super::baseline::{self, Baseline};
use super::journal::{self, Row, shown};
use super::recording::Site;
use crate::services::Services;

/// The most files whose lines are compared. The rest are only named and counted.
const MOST_COMPARED: usize = 2000;
/// The most bytes of patches in one comparison.
const PATCH_BYTES: usize = 8 << 20;
pub(crate) const ALL_FILES: Range<usize> = 0..usize::MAX;

/// A sum of changes, with the patches of its files. Tests, test settings and the files that a check names come first.
#[derive(Clone, Debug, Default)]
pub struct Comparison {
    pub changes: Changes,
    /// Each file's patch in git's format, which is empty for a file that is not shown as text.
    pub patches: Vec<String>,
}

impl Comparison {
    /// Compares two snapshots. `checks` are the commands by which the work is measured.
    pub fn between(
        checkpoints: &Checkpoints,
        from: SnapshotId,
        to: SnapshotId,
        checks: &[String],
    ) -> Result<Self, Error> {
        Self::of(checkpoints, checkpoints.compare(from, to)?, checks, ALL_FILES)
    }

    /// Sums up the net effect of the closed `rows`, which come oldest first, on what is in `folder`.
    /// The files outside the places `files` are only counted.
    pub(crate) fn of_rows(
        checkpoints: &Checkpoints,
        folder: &Path,
        rows: &[Row],
        checks: &[String],
        files: Range<usize>,
    ) -> Result<Self, Error> {
        let spans: Vec<_> = rows.iter().filter_map(|row| row.body.span()).collect();
        let mut comparison = Self::of(checkpoints, checkpoints.changes(folder, &spans)?, checks, files)?;
        let commits = rows.iter().flat_map(|row| &row.body.commits).rev();
        comparison.changes.commits = commits.take(Changes::MOST_FILES).cloned().collect();
        Ok(comparison)
    }

    fn of(
        checkpoints: &Checkpoints,
        changes: Vec<Change>,
        checks: &[String],
        files: Range<usize>,
    ) -> Result<Self, Error> {
        let sorted = by_safeguard(checkpoints, changes, checks)?;
        let (mut comparison, mut bytes) = (Self::default(), 0);
        comparison.changes.safeguards = altered(&sorted);
        let file_count = sorted.len() as u64;
        for (_, change) in sorted.into_iter().take(files.end).skip(files.start) {
            let is_compared = comparison.patches.len() < MOST_COMPARED && bytes < PATCH_BYTES;
            let diff = is_compared.then(|| checkpoints.diff(&change)).transpose()?;
            let file = FileChange {
                path: shown(&change.path),
                status: status(&change),
                lines: diff.as_ref().and_then(lines),
                is_ignored: change.is_ignored(),
                is_shared: change.shared,
            };
            comparison.changes.add(file);
            bytes += diff.as_ref().map_or(0, |diff| diff.patch.len());
            comparison.patches.extend(diff.map(|diff| diff.patch));
        }
        comparison.changes.file_count = file_count;
        Ok(comparison)
    }

    /// Joins the patches into one that `git apply` takes.
    pub fn patch(&self) -> String {
        self.patches.concat()
    }
}

/// Sums up what the site's goal has changed so far. What can't be recorded is a gap that the sum names,
/// and no error. Its safeguards are all that differ from the goal's start, whoever changed them, since
/// the checks count for less either way.
pub async fn of_goal(services: &Arc<Services>, site: &Site, checks: Vec<String>) -> Result<Comparison> {
    let mut rows = journal::settle(services, site.session).await?;
    rows.retain(|row| row.goal.is_some() && row.goal == site.goal);
    let Baseline { snapshot: start, unrecorded, .. } = baseline::load(services, site.goal).await?;
    let (folder, watched) = (site.folder(), site.watched.clone());
    let compared = services.recorder.run(move |checkpoints| {
        let mut comparison = Comparison::of_rows(checkpoints, &folder, &rows, &checks, ALL_FILES)?;
        let since_start = |start| {
            let now = checkpoints
                .record(&folder, &Scope { rules_from: Some(start), protected: Protected::new(&watched)? })?;
            by_safeguard(checkpoints, checkpoints.compare(start, now)?, &checks)
        };
        match start.map(since_start) {
            Some(Ok(sorted)) => comparison.changes.safeguards = altered(&sorted),
            Some(Err(cause)) => comparison.changes.unrecorded = Some(cause.to_string()),
            None => {}
        }
        Ok(comparison)
    });
    let gap = |cause: Error| Changes { unrecorded: Some(cause.to_string()), ..Changes::default() };
    let mut comparison =
        compared.await.unwrap_or_else(|cause| Comparison { changes: gap(cause), patches: Vec::new() });
    comparison.changes.unrecorded = unrecorded.or(comparison.changes.unrecorded);
    Ok(comparison)
}

/// Leaves out folders, and sorts the files by how they bear on the checks.
fn by_safeguard(
    checkpoints: &Checkpoints,
    changes: Vec<Change>,
    checks: &[String],
) -> Result<Vec<(Safeguard, Change)>, Error> {
    let is_file = |entry: &Option<Entry>| entry.as_ref().is_some_and(|it| it.kind() != EntryKind::Folder);
    let mut sorted = Vec::new();
    for change in changes.into_iter().filter(|change| !change.is_folder()) {
        let path = change.path.to_string_lossy();
        let text = |entry: &Option<Entry>| match entry
            .as_ref()
            .filter(|_| Edit::needs_text(&path, change.before.is_none()))
        {
            Some(entry) => checkpoints.text(entry).map(Option::unwrap_or_default),
            None => Ok(String::new()),
        };
        let (before, after) = (text(&change.before)?, text(&change.after)?);
        let safeguard =
            Edit { path: &path, is_new: !is_file(&change.before), before: &before, after: &after }
                .safeguard(checks);
        sorted.push((safeguard, change));
    }
    sorted.sort_by_key(|(safeguard, _)| *safeguard);
    Ok(sorted)
}

fn altered(sorted: &[(Safeguard, Change)]) -> Vec<String> {
    let altered = sorted.iter().take_while(|(safeguard, _)| *safeguard == Safeguard::Altered);
    altered.take(Changes::MOST_FILES).map(|(_, change)| shown(&change.path)).collect()
}

fn status(change: &Change) -> Status {
    match (&change.before, &change.after) {
        (None, _) => Status::Added,
        (_, None) => Status::Deleted,
        _ => Status::Modified,
    }
}

fn lines(diff: &FileDiff) -> Option<Lines> {
    (diff.kind == DiffKind::Text).then(|| Lines { added: diff.added.into(), removed: diff.removed.into() })
}
