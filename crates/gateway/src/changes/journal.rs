//! The rows that say which snapshots lie before and after each of a session's calls.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use futures::FutureExt;
use serde::{Deserialize, Serialize};
use tenax_checkpoint::{Checkpoints, Commit, Error, Protected, Scope, SnapshotId, Span};
use tenax_core::author::Author;
use tenax_core::ids::SessionId;
use tenax_core::text::headline;
use tenax_store::Result;
use tenax_store::checkpoints::{self, Checkpoint};

use super::pruning;
use crate::folder;
use crate::recorder::overlap;
use crate::refusal::{Outcome, Refusal};
use crate::services::Services;

/// The most paths, and the most commits, that one row names.
pub const MOST_NAMED: usize = 20;

pub type Row = Checkpoint<Call>;

/// A stretch of time in which a session may have changed a folder.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Call {
    pub kind: Kind,
    pub author: Author,
    pub folder: PathBuf,
    /// The snapshot whose ignore rules apply: the goal's first, or else `before`.
    pub rules_from: SnapshotId,
    /// The globs that are compared even in a folder that is left out.
    pub watched: Vec<String>,
    /// The number that its turn has in the goal's log, or 0 if no goal pays for the turn.
    pub goal_turn: u32,
    pub before: SnapshotId,
    /// It is `None` while the row is open.
    pub after: Option<SnapshotId>,
    /// Somebody else may have made some of its changes, so a rollback leaves them unless it is given their paths.
    pub is_shared: bool,
    /// The first of the paths that it changed.
    pub paths: Vec<String>,
    pub commits: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// A tool call, or a run of the goal's checks.
    Tool,
    /// The time between two calls, in which one of the session's background processes ran.
    Background,
    Rollback,
}

impl Call {
    /// Returns an open call that begins at the snapshot `before`, under this one's rules.
    pub fn next(&self, kind: Kind, before: SnapshotId) -> Self {
        let is_shared = kind == Kind::Background;
        Self { kind, before, after: None, is_shared, paths: Vec::new(), commits: Vec::new(), ..self.clone() }
    }

    pub fn span(&self) -> Option<Span> {
        Some(Span {
            folder: self.folder.clone(),
            before: self.before,
            after: self.after?,
            shared: self.is_shared,
        })
    }

    pub fn snapshots(&self) -> impl Iterator<Item = SnapshotId> + use<> {
        [self.rules_from, self.before].into_iter().chain(self.after)
    }

    /// Records the folder as it is now, under this call's rules.
    pub fn record(&self, checkpoints: &Checkpoints) -> Result<SnapshotId, Error> {
        let scope = Scope { rules_from: Some(self.rules_from), protected: Protected::new(&self.watched)? };
        checkpoints.record(&self.folder, &scope)
    }

    /// Records the folder, and returns this call as it would be if it ended now.
    pub fn ended(self, checkpoints: &Checkpoints) -> Result<Self, Error> {
        let (before, after) = (self.before, self.record(checkpoints)?);
        if before == after {
            return Ok(Self { after: Some(after), ..self });
        }
        let mut changes = checkpoints.compare(before, after)?;
        changes.sort_by_key(|change| change.is_folder());
        let paths = changes.iter().take(MOST_NAMED).map(|change| shown(&change.path)).collect();
        let commits = checkpoints.commits(&self.folder, before, after)?;
        let commits = commits.iter().rev().take(MOST_NAMED).rev().map(commit_line).collect();
        Ok(Self { after: Some(after), paths, commits, ..self })
    }
}

/// Writes a path for people and models. No name can pass for a line of its own.
pub fn shown(path: &Path) -> String {
    tenax_core::text::escape_invisible(&path.to_string_lossy()).replace('\n', "\\n")
}

/// Returns whether a repository lies inside the recorded folder. The folder's own is `.`, and one around it `..`.
pub fn is_nested(repository: &Path) -> bool {
    matches!(repository.components().next(), Some(Component::Normal(_)))
}

/// Refuses unless `asker` has a say over all of the `rows`, and can still work in their folders. `wish` completes
/// "Only its author or an owner can …".
pub async fn ensure_theirs(services: &Services, rows: &[Row], asker: &Author, wish: &'static str) -> Outcome {
    if !rows.iter().all(|row| asker.commands(&row.body.author)) {
        return Err(Refusal::NotYours(wish).into());
    }
    let Some(first) = rows.first().filter(|_| !asker.is_owner()) else { return Ok(()) };
    let session =
        services.store.records().session(first.session).await?.ok_or(Refusal::NothingChanged)?.session;
    let tools = folder::in_workspace(services, &session, asker)
        .map_err(|cause| Refusal::NoWorkspace(cause.to_string()))?;
    for folder in rows.iter().map(|row| &row.body.folder).collect::<BTreeSet<_>>() {
        tools.sandbox().find_folder(&folder.to_string_lossy())?;
    }
    Ok(())
}

/// Returns the innermost folder that holds the folders of all `rows`.
pub fn common_folder(rows: &[Row]) -> Option<&Path> {
    rows.first()?
        .body
        .folder
        .ancestors()
        .find(|above| rows.iter().all(|row| row.body.folder.starts_with(above)))
}

fn commit_line(Commit { repository, id, subject }: &Commit) -> String {
    let place = if is_nested(repository) { format!(" (in {})", shown(repository)) } else { String::new() };
    format!("{id} {}{place}", headline(subject, 100))
}

/// Records the folder after an open row, and closes it. A row in which nothing happened is deleted.
/// If the folder can't be recorded, the row stays open and the inner result says why.
pub async fn close(
    services: &Services,
    row: &Row,
    is_shared: impl Fn() -> bool,
) -> Result<Result<SnapshotId, Error>> {
    let (id, end) = (row.id, |call: Call| services.recorder.run(move |checkpoints| call.ended(checkpoints)));
    let mut ended = end(row.body.clone()).await;
    if let Err(Error::StoreFull { .. }) = ended {
        pruning::make_room(services).await?;
        ended = end(row.body.clone()).await;
    }
    let ended = match ended {
        Ok(ended) => Some(Call { is_shared: ended.is_shared || is_shared(), ..ended }),
        // Its earlier snapshots are gone, so it could never be closed.
        Err(Error::Missing) => None,
        Err(cause) => return Ok(Err(cause)),
    };
    let after = ended.as_ref().and_then(|call| call.after).ok_or(Error::Missing);
    let kept = ended.filter(|call| !(call.paths.is_empty() && call.commits.is_empty()));
    services
        .store
        .write(move |db| async move { checkpoints::close(db, id, kept.as_ref()).await }.boxed())
        .await?;
    Ok(after)
}

/// Closes an open row and, while one of its session's background processes runs in its folder, opens another.
pub async fn close_and_follow(
    services: &Arc<Services>,
    row: Row,
    is_shared: impl Fn() -> bool,
) -> Result<Result<(), Error>> {
    let after = match close(services, &row, is_shared).await? {
        Ok(after) => after,
        Err(cause) => return Ok(Err(cause)),
    };
    if services.tools().sessions_with_processes_in(&row.body.folder).contains(&row.session) {
        let (id, at) = (services.store.next_id(), services.clock.now());
        let next = Row { id, at, body: row.body.next(Kind::Background, after), ..row };
        let stored = next.clone();
        services.store.write(|db| async move { checkpoints::open(db, &stored).await }.boxed()).await?;
        services.tasks.spawn_until_stop(close_after_processes(services.clone(), next));
    }
    Ok(Ok(()))
}

async fn close_after_processes(services: Arc<Services>, row: Row) {
    let ended = services.tools().wait_for_processes(row.session);
    ended.await;
    // If this fails, the row stays open until the session's next call.
    let open = checkpoints::still_open::<Call>(&services.store, Some(row.session)).await.unwrap_or_default();
    if let Some(row) = open.iter().find(|it| it.id == row.id) {
        close(&services, row, || true).await.ok();
    }
}

/// Returns the session's rows that are still open, once every call that was stopped has closed its own.
/// Nobody watched such a row's folder, so its changes count as shared.
pub async fn left_open(services: &Services, session: SessionId) -> Result<Vec<Row>> {
    services.recorder.wait_for_writers(session).await;
    let open: Vec<Row> = checkpoints::still_open(&services.store, Some(session)).await?;
    Ok(open.into_iter().map(|row| Row { body: Call { is_shared: true, ..row.body }, ..row }).collect())
}

/// Brings the session's rows up to the present, and returns them, oldest first.
pub async fn settle(services: &Arc<Services>, session: SessionId) -> Result<Vec<Row>> {
    for row in left_open(services, session).await? {
        // A row that can't be closed has no span, and its goal is told so by `comparison`.
        close_and_follow(services, row, || true).await?.ok();
    }
    checkpoints::of_session(&services.store, session).await
}

/// Closes the rows of the calls that a crash has cut off. A rollback's turn closes its own.
pub async fn recover(services: &Services) -> Result<()> {
    let open: Vec<Row> = checkpoints::still_open(&services.store, None).await?;
    for row in open.iter().filter(|row| row.body.kind != Kind::Rollback) {
        let had_company =
            || open.iter().any(|it| it.session != row.session && overlap(&it.body.folder, &row.body.folder));
        if let Err(cause) = close(services, row, had_company).await? {
            tracing::warn!(session = %row.session, "the folder of an interrupted call could not be recorded: {cause}");
        }
    }
    Ok(())
}
