//! The fragments with a goal's changed files. However many there are, only one page of them is compared.

use std::ops::Range;

use askama::Template;
use axum::extract::State;
use axum::http::StatusCode;
use serde::Deserialize;
use serde_json::json;
use tenax_core::changes::{Changes, FileChange, Status};
use tenax_core::ids::{GoalId, SessionId};
use tenax_core::rollback::Target;
use tenax_core::text::counted;
use tenax_gateway::{ActError, Comparison, Gateway, Subject};

use super::card;
use super::page::{Numbered, Pager, Rendered, encoded, render};
use super::patch::Patch;
use crate::api::find_goal;
use crate::error::{ApiError, Result};
use crate::extract::{Path, Query};

const FILES_ON_PAGE: usize = 50;
/// The most lines of the patches that a page has unfolded. The others are fetched when they are opened.
const UNFOLDED_LINES: usize = 800;

#[derive(Deserialize)]
pub(super) struct WhichTurn {
    /// A turn's id. Without one, the changes are the whole goal's.
    turn: Option<i64>,
}

#[derive(Deserialize)]
pub(super) struct WhichLines {
    /// The file's place among the changes.
    file: usize,
    path: String,
    from: usize,
}

/// One of the turns that changed the goal's files.
struct Turn {
    id: i64,
    label: String,
    /// The number by which `/diff` and `/rollback` take it.
    number: i32,
    /// The turns after it that changed files, whichever goal of the session they were for.
    later: usize,
    is_chosen: bool,
}

/// The goal, or one of its turns.
struct Scope {
    goal: GoalId,
    session: SessionId,
    turns: Vec<Turn>,
    is_newest_goal: bool,
    version: i64,
}

#[derive(Template)]
#[template(path = "fragments/changes.html")]
struct List {
    scope: Scope,
    changes: Changes,
    files: Vec<File>,
    is_busy: bool,
    pager: Pager,
}

struct File {
    change: FileChange,
    body: Body,
}

enum Body {
    Unfolded(Patch),
    /// The address of the fragment with its patch.
    Folded(String),
}

/// What a button that rolls back sends, and what it asks first.
struct Rollback {
    request: String,
    question: String,
}

#[derive(Template)]
#[template(path = "parts/warnings.html")]
struct Warnings {
    warnings: Vec<String>,
}

pub(super) async fn list(
    State(gateway): State<Gateway>,
    Path(goal): Path<GoalId>,
    Query(WhichTurn { turn }): Query<WhichTurn>,
    Query(page): Query<Numbered>,
) -> Rendered {
    let scope = Scope::read(&gateway, goal, turn).await?;
    let on_page = |number: usize| (number - 1) * FILES_ON_PAGE..number * FILES_ON_PAGE;
    let mut comparison = scope.compare(&gateway, on_page(page.number())).await?;
    let number = page.within(comparison.changes.file_count as usize, FILES_ON_PAGE);
    if number != page.number() {
        comparison = scope.compare(&gateway, on_page(number)).await?;
    }
    let is_busy =
        gateway.records().session(scope.session).await?.is_some_and(|listed| listed.session.is_busy());
    off_thread(move || {
        let Comparison { mut changes, patches } = comparison;
        let (mut patches, mut room, mut files) = (patches.into_iter(), UNFOLDED_LINES, Vec::new());
        for (change, place) in std::mem::take(&mut changes.files).into_iter().zip(on_page(number)) {
            let address = scope.patch_address(place, &change.path);
            let body = match patches.next().map(|patch| (patch.lines().count(), patch)) {
                Some((lines, patch)) if lines <= room => {
                    room -= lines;
                    Body::Unfolded(Patch::new(&change, &patch, 0, &address))
                }
                _ => Body::Folded(format!("{address}&from=0")),
            };
            files.push(File { change, body });
        }
        let has_more = (on_page(number).end as u64) < changes.file_count;
        let pager = Pager { number, has_more, rest: format!("{}#changes", scope.query()) };
        render(List { scope, changes, files, is_busy, pager })
    })
    .await
}

pub(super) async fn patch(
    State(gateway): State<Gateway>,
    Path(goal): Path<GoalId>,
    Query(WhichTurn { turn }): Query<WhichTurn>,
    Query(WhichLines { file, path, from }): Query<WhichLines>,
) -> Rendered {
    let scope = Scope::read(&gateway, goal, turn).await?;
    let Comparison { mut changes, patches } = scope.compare(&gateway, file..file.saturating_add(1)).await?;
    let change = changes.files.pop().filter(|change| change.path == path);
    let change =
        change.ok_or_else(|| ApiError::conflict("The goal's files have changed since. Reload the page."))?;
    off_thread(move || {
        render(Patch::new(&change, &patches.concat(), from, &scope.patch_address(file, &path)))
    })
    .await
}

/// Shows the `⚠` lines of a goal that has no receipt to take them from.
pub(super) async fn warnings(State(gateway): State<Gateway>, Path(goal): Path<GoalId>) -> Rendered {
    let comparison = Scope::read(&gateway, goal, None).await?.compare(&gateway, 0..0).await?;
    render(Warnings { warnings: card::warnings(&comparison.changes) })
}

/// Highlighting takes long enough to hold up the chats that share the thread.
async fn off_thread(work: impl FnOnce() -> Rendered + Send + 'static) -> Rendered {
    tokio::task::spawn_blocking(work)
        .await
        .map_err(|bug| ApiError::new(StatusCode::INTERNAL_SERVER_ERROR, bug))?
}

impl Scope {
    async fn read(gateway: &Gateway, goal: GoalId, chosen: Option<i64>) -> Result<Self> {
        let session = find_goal(gateway, goal).await?.session;
        let history = gateway.changes(session).await?;
        let (all, mut turns, mut rollbacks) = (history.turns(), Vec::new(), 0);
        for (turn, later) in all.iter().zip((0..all.len()).rev()) {
            let label = match turn.number_in(goal) {
                None => continue,
                Some(_) if turn.is_rollback() => {
                    rollbacks += 1;
                    if rollbacks == 1 { "Rollback".to_owned() } else { format!("Rollback {rollbacks}") }
                }
                Some(0) => "Between turns".to_owned(),
                Some(number) => format!("Turn {number}"),
            };
            let id = turn.id().0;
            turns.push(Turn { id, label, number: turn.number, later, is_chosen: chosen == Some(id) });
        }
        if chosen.is_some() && !turns.iter().any(|turn| turn.is_chosen) {
            return Err(ApiError::not_found("No change by that turn of the goal is on record."));
        }
        Ok(Self { goal, session, turns, is_newest_goal: history.is_newest(goal), version: history.version() })
    }

    fn chosen(&self) -> Option<&Turn> {
        self.turns.iter().find(|turn| turn.is_chosen)
    }

    async fn compare(
        &self,
        gateway: &Gateway,
        files: Range<usize>,
    ) -> std::result::Result<Comparison, ActError> {
        let subject =
            self.chosen().map_or(Subject::Goal(self.goal), |turn| Subject::Turn(Target::Turn(turn.number)));
        Ok(gateway.part_of_diff(self.session, subject, files).await?.comparison)
    }

    fn query(&self) -> String {
        self.chosen().map(|turn| format!("&turn={}", turn.id)).unwrap_or_default()
    }

    fn patch_address(&self, place: usize, path: &str) -> String {
        format!("/goals/{}/patch?file={place}&path={}{}", self.goal, encoded(path), self.query())
    }
}

impl List {
    fn summary(&self) -> String {
        let count = counted(self.changes.file_count, "file");
        let is_whole = self.changes.file_count == self.files.len() as u64;
        if is_whole { format!("{count}, {}", self.changes.lines) } else { count }
    }

    fn roll_back_all(&self) -> Option<Rollback> {
        self.rollback(None)
    }

    fn roll_back_file(&self, file: &File) -> Option<Rollback> {
        self.rollback(Some(&file.change.path))
    }

    /// Returns the rollback of the goal or the chosen turn, or of one `path` in it, if there can be one now.
    fn rollback(&self, path: Option<&str>) -> Option<Rollback> {
        let Scope { turns, is_newest_goal, .. } = &self.scope;
        let first =
            self.scope.chosen().or(turns.first()).filter(|_| !self.is_busy && !self.files.is_empty())?;
        let (point, beyond) = match self.scope.chosen() {
            Some(turn) => (format!("before “{}”", turn.label), turn.later),
            None => ("before this goal".to_owned(), turns.last()?.later),
        };
        let to = if self.scope.chosen().is_none() && *is_newest_goal {
            "all".to_owned()
        } else {
            first.number.to_string()
        };
        let question = match (path, beyond) {
            (Some(path), _) => format!(
                "Put {path} back as it was {point}? Every later change to it is undone, whoever made it."
            ),
            (None, 0) => format!(
                "Put the files back as they were {point}? A file that somebody else has changed since is left alone."
            ),
            (None, _) => format!(
                "Put the files back as they were {point}? That also undoes {} of this session.",
                counted(beyond as u64, "later turn")
            ),
        };
        Some(Rollback { request: json!({ "to": to, "paths": Vec::from_iter(path) }).to_string(), question })
    }
}

impl File {
    /// Returns the tone and the word for a file that is new or gone.
    fn mark(&self) -> Option<(&'static str, &'static str)> {
        match self.change.status {
            Status::Added => Some(("achieved", "New")),
            Status::Deleted => Some(("blocked", "Deleted")),
            Status::Modified => None,
        }
    }
}
