//! `/rollback`: putting files back as they were before a turn or a goal.
//!
//! A rollback is planned first, and its plan is stored before any file is touched. Carrying a plan out
//! can be repeated, so the next start finishes what a crash has cut off.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tenax_checkpoint::{Checkpoints, Error, Head, Left, MovedHead, Plan, Restored};
use tenax_core::author::Author;
use tenax_core::ids::{GoalId, SessionId, TurnId};
use tenax_core::rollback::{LeftFile, RollbackReport, RollbackRequest, Target};
use tenax_core::session::Session;
use tenax_core::text::{counted, listed};
use tenax_core::tool::Concern;
use tenax_core::turn::Errand;
use tenax_store::{Result, checkpoints};

use super::journal::{self, Call, Kind, Row, is_nested, shown};
use super::turns::History;
use crate::recorder::overlap;
use crate::refusal::{Failure, Outcome, Refusal};
use crate::services::Services;
use crate::session::{SessionTx, effects};

const HEAD_MOVED: &str =
    "the repository's HEAD has moved since then, and a rollback puts back files but no commit or branch";

/// What is stored of a session's last rollback.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stored {
    Planned(Rollback),
    Done(RollbackReport),
    /// Nothing was put back, for this reason.
    Refused(String),
    /// Nothing was put back, because a HEAD has moved and nobody has agreed to that.
    Unconfirmed(String),
}

/// A rollback that is ready to be carried out.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Rollback {
    parts: Vec<Part>,
    /// The report so far, which names the files that the plans leave alone.
    pub report: RollbackReport,
}

/// The part of a rollback that lies in one folder.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Part {
    plan: Plan,
    /// The rollback's own entry in the journal, by which it can be rolled back in turn.
    call: Call,
    moved_heads: Vec<String>,
}

/// Takes `/rollback` with a target, and opens its turn.
pub fn begin(tx: &mut SessionTx<'_>, request: RollbackRequest) -> Result<TurnId, Refusal> {
    tx.ensure_idle("roll back")?;
    Ok(effects::open_errand(tx, Errand::PlanRollback(request)))
}

/// Works out what `request` would put back. It touches no file.
pub async fn plan(
    services: &Arc<Services>,
    session: SessionId,
    asker: &Author,
    request: &RollbackRequest,
) -> Outcome<Rollback> {
    let history = History::of(services, session, journal::settle(services, session).await?).await?;
    let targets = match request.target {
        Target::Last if !request.paths.is_empty() => history.last_turns(),
        target => vec![target],
    };
    let mut planned = Err(Refusal::NothingChanged.into());
    for target in targets {
        let (rows, point) = history.since(target)?;
        journal::ensure_theirs(services, rows, asker, "roll it back").await?;
        planned = plan_since(services, rows, point, &request.paths).await;
        if !matches!(planned, Err(Failure::Refused(Refusal::PathNotChanged { .. }))) {
            break;
        }
    }
    planned
}

async fn plan_since(services: &Services, rows: &[Row], point: String, paths: &[String]) -> Outcome<Rollback> {
    let commits = rows.iter().flat_map(|row| &row.body.commits).rev().cloned().collect();
    let (rows, typed) = (rows.to_vec(), paths.to_vec());
    let planned = services.recorder.run(move |checkpoints| {
        let folders: BTreeSet<_> = rows.iter().map(|row| &row.body.folder).collect();
        let is_outermost =
            |folder: &&PathBuf| !folders.iter().any(|it| it != folder && folder.starts_with(it));
        let plan = |folder: &PathBuf| {
            let calls = rows.iter().map(|row| &row.body).filter(|call| call.folder.starts_with(folder));
            Part::plan(checkpoints, folder, &calls.collect::<Vec<_>>(), &typed)
        };
        folders.iter().copied().filter(is_outermost).map(plan).collect()
    });
    let planned: Vec<(Part, Vec<String>)> =
        planned.await.map_err(|cause| Refusal::NoCheckpoint(cause.to_string()))?;
    let is_unmatched = |typed: &&String| planned.iter().all(|(_, unmatched)| unmatched.contains(typed));
    if let Some(path) = paths.iter().find(is_unmatched) {
        return Err(Refusal::PathNotChanged { path: path.clone(), point }.into());
    }
    let parts: Vec<_> = planned.into_iter().map(|(part, _)| part).collect();
    let left = parts.iter().flat_map(|part| part.plan.left()).map(left_file).collect();
    Ok(Rollback { parts, report: RollbackReport { point, left, commits, ..RollbackReport::default() } })
}

impl Part {
    /// Plans to undo `calls`, which were made in `folder` or within it. Returns the typed paths that match no change there too.
    fn plan(
        checkpoints: &Checkpoints,
        folder: &Path,
        calls: &[&Call],
        typed: &[String],
    ) -> Result<(Self, Vec<String>), Error> {
        let last = calls.iter().rfind(|call| call.folder == folder).ok_or(Error::Missing)?;
        let now = last.record(checkpoints)?;
        let spans: Vec<_> = calls.iter().filter_map(|call| call.span()).collect();
        let paths: Vec<_> = typed.iter().map(|path| within(folder, Path::new(path))).collect();
        let plan = checkpoints.plan_rollback(folder, &spans, now, &paths)?;
        let is_unmatched = |path: &PathBuf| plan.unmatched().any(|it| it.components().eq(path.components()));
        let unmatched = typed
            .iter()
            .zip(&paths)
            .filter(|(_, path)| is_unmatched(path))
            .map(|(typed, _)| typed.clone())
            .collect();
        let (mut seen, mut moved_heads) = (BTreeSet::new(), Vec::new());
        for first in calls.iter().filter(|call| seen.insert(&call.folder)) {
            // A folder within may be gone by now.
            let Ok(now) = (if first.folder == folder { Ok(now) } else { first.record(checkpoints) }) else {
                continue;
            };
            let holds_a_file = |moved: &MovedHead| {
                let top = if is_nested(&moved.repository) {
                    first.folder.join(&moved.repository)
                } else {
                    first.folder.clone()
                };
                plan.restores().any(|path| folder.join(path).starts_with(&top))
            };
            moved_heads.extend(
                checkpoints.moved_heads(first.before, now)?.into_iter().filter(holds_a_file).map(head_line),
            );
        }
        let call = Call { goal_turn: 0, ..last.next(Kind::Rollback, now) };
        Ok((Self { plan, call, moved_heads }, unmatched))
    }
}

impl Rollback {
    pub fn is_empty(&self) -> bool {
        self.parts.iter().all(|part| part.plan.is_empty())
    }

    /// Returns why a person must agree to it first, if they must.
    pub fn concern(&self) -> Option<Concern> {
        let moved: Vec<_> = self.parts.iter().flat_map(|part| part.moved_heads.clone()).collect();
        let paths: Vec<_> = self.parts.iter().flat_map(|part| part.plan.restores()).map(shown).collect();
        let (count, point) = (counted(paths.len() as u64, "path"), &self.report.point);
        let action = format!("Put {count} back to {point}: {}\n{}", listed(&paths, 10), moved.join("\n"));
        (!moved.is_empty()).then(|| Concern::new(HEAD_MOVED.to_owned(), action))
    }

    /// Stores the plan, and opens the rollback's rows in the journal.
    pub async fn store(self, tx: &mut SessionTx<'_>, turn: TurnId) -> Result<()> {
        for Part { call, .. } in self.parts.iter().filter(|part| !part.plan.is_empty()) {
            let (id, at, author) = (tx.next_id(), tx.now(), tx.author());
            let (db, session) = tx.db();
            let row = Row {
                id,
                session: session.id,
                turn,
                goal: goal_in(session, &call.folder),
                at,
                body: Call { author, ..call.clone() },
            };
            checkpoints::open(db, &row).await?;
        }
        let (db, session) = tx.db();
        checkpoints::set_rollback(db, session.id, turn, &Stored::Planned(self)).await
    }

    /// Puts the files back, closes the rollback's rows, and returns the whole report.
    pub async fn carry_out(self, services: &Services, session: SessionId) -> Result<RollbackReport> {
        let Self { parts, mut report } = self;
        let note = |part: &Part| {
            services.recorder.begin_writing(services.store.next_id(), session, &part.call.folder)
        };
        let writers: Vec<_> = parts.iter().map(note).collect();
        for Part { plan, call, .. } in parts.into_iter().filter(|part| !part.plan.is_empty()) {
            let folder = call.folder.clone();
            report.removed.extend(plan.removes().map(shown));
            match services.recorder.run(move |checkpoints| checkpoints.restore(&call.folder, &plan)).await {
                Ok(Restored { restored, failed }) => {
                    report.restored.extend(without_parents(&restored).map(shown));
                    report.left.extend(failed.into_iter().map(left_file));
                }
                Err(cause) => report.left.push(LeftFile {
                    path: shown(&folder),
                    reason: cause.to_string(),
                    can_be_forced: false,
                }),
            }
        }
        let open: Vec<Row> = checkpoints::still_open(&services.store, Some(session)).await?;
        for row in open.iter().filter(|row| row.body.kind == Kind::Rollback) {
            journal::close(services, row, || writers.iter().any(|writer| writer.is_shared())).await?.ok();
        }
        Ok(report)
    }
}

/// Leaves out each of the sorted `paths` that holds the next, so `a`, `a/b` and `c` give `a/b` and `c`.
fn without_parents(paths: &[PathBuf]) -> impl Iterator<Item = &Path> {
    let holds_next = |at: usize| paths.get(at + 1).is_some_and(|next| next.starts_with(&paths[at]));
    (0..paths.len()).filter(move |&at| !holds_next(at)).map(|at| paths[at].as_path())
}

/// Returns the standing goal if it works in, around or within `folder`, so that its diff follows the rollback.
fn goal_in(session: &Session, folder: &Path) -> Option<GoalId> {
    let goal = session.goal.as_ref()?;
    goal.folder().is_none_or(|its| overlap(Path::new(&its.path), folder)).then(|| goal.id())
}

/// Makes a typed path start from `folder`. In `shop`, people also type `a.py` as `shop/a.py`, or in full.
fn within(folder: &Path, typed: &Path) -> PathBuf {
    let starts = folder.ancestors().map(|above| above.join(typed));
    let from_above = starts.skip(1).find_map(|path| Some(path.strip_prefix(folder).ok()?.to_owned()));
    let is_there = |path: &Path| path.iter().next().is_some_and(|first| folder.join(first).exists());
    match from_above {
        Some(path) if typed.is_absolute() || !is_there(typed) => {
            if path.as_os_str().is_empty() {
                ".".into()
            } else {
                path
            }
        }
        _ => typed.to_owned(),
    }
}

fn left_file(Left { path, reason }: Left) -> LeftFile {
    LeftFile { path: shown(&path), can_be_forced: reason.yields_to_naming(), reason: reason.to_string() }
}

fn head_line(MovedHead { repository, old, new }: MovedHead) -> String {
    let name = |Head { branch, commit }: Head| {
        let commit = commit.map_or("no commit".to_owned(), |id| id.chars().take(7).collect());
        format!("{} at {commit}", branch.as_deref().unwrap_or("no branch"))
    };
    let place =
        if repository.starts_with(".") { String::new() } else { format!(" in {}", shown(&repository)) };
    format!("HEAD{place} was {}, and is {}", name(old), name(new))
}
