//! A session's folder, what was changed there, and taking that back.

use axum::Json;
use axum::extract::State;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tenax_core::command::Command;
use tenax_core::rollback::{self, IfHeadMoved, RollbackRequest, Target};
use tenax_gateway::{ChangingTurn, Gateway, Subject};
use utoipa::{IntoParams, ToSchema};

use super::control::{Receipt, command};
use super::goals::{GoalPath, find_goal};
use super::reading::SessionPath;
use super::receipt::Changes;
use crate::error::{ApiError, Failures, Result};
use crate::extract::{Body, Path, Query};

const MOST_PATHS: usize = 10_000;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct NewFolder {
    /// A folder of the workspace, or `.` for the whole of it.
    #[schema(min_length = 1, example = "shop")]
    folder: String,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct WhichTurn {
    /// A turn's number, `last` or `all`. By default it is the standing goal or, without one, the last turn.
    #[param(pattern = "^(last|all|-?[0-9]{1,9})$")]
    turn: Option<String>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Diff {
    /// The number of the turn whose changes these are, if they are one turn's.
    pub turn: Option<i32>,
    /// The id of the goal whose changes these are, if they are one goal's.
    pub goal: Option<i64>,
    pub folder: Option<String>,
    pub changes: Changes,
    /// The patch, which `git apply` takes. Ignored and binary files are not in it.
    pub patch: String,
    /// The files and their counts, as a chat is told them.
    pub text: String,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct ChangedTurn {
    pub number: i32,
    pub at: Timestamp,
    pub rollback: bool,
    /// The first 20 paths that each of its calls changed. Its diff has them all.
    pub paths: Vec<String>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct NewRollback {
    /// `last`, `all`, or the number of the turn before which the files are put back.
    #[schema(pattern = "^(last|all|-?[0-9]{1,9})$")]
    to: String,
    /// The only files and folders to put back. They are put back even if somebody else has changed them.
    #[serde(default)]
    #[schema(max_items = 10000)]
    paths: Vec<String>,
    /// Go ahead although a repository's HEAD has moved. Without this, such a rollback is refused.
    #[serde(default)]
    confirm: bool,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Rollback {
    pub restored: Vec<String>,
    pub left: Vec<LeftFile>,
    /// The commits that were made since, and that stay.
    pub commits: Vec<String>,
    /// All of this as the chat is told it.
    pub text: String,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct LeftFile {
    pub path: String,
    pub reason: String,
    /// A rollback that names its path would put it back.
    pub can_be_forced: bool,
}

/// Choose the folder in which the session's chat works
#[utoipa::path(put, path = "/api/sessions/{id}/folder", params(SessionPath), request_body = NewFolder, responses((status = 200, body = Receipt), Failures))]
pub(super) async fn set_folder(
    State(gateway): State<Gateway>,
    Path(path): Path<SessionPath>,
    Body(NewFolder { folder }): Body<NewFolder>,
) -> Result<Json<Receipt>> {
    match folder.trim() {
        "" => Err(ApiError::conflict("`folder` is blank. Name a folder, or `.` for the workspace.")),
        name => command(&gateway, path, Command::Cd(name.to_owned())).await,
    }
}

/// List the turns that changed files, oldest first
#[utoipa::path(get, path = "/api/sessions/{id}/changes", params(SessionPath), responses((status = 200, body = Vec<ChangedTurn>), Failures))]
pub(super) async fn list_changes(
    State(gateway): State<Gateway>,
    Path(path): Path<SessionPath>,
) -> Result<Json<Vec<ChangedTurn>>> {
    let history = gateway.changes(path.id).await?;
    Ok(Json(history.turns().iter().map(Into::into).collect()))
}

/// Read what the standing goal or one turn has changed
#[utoipa::path(get, path = "/api/sessions/{id}/diff", params(SessionPath, WhichTurn), responses((status = 200, body = Diff), Failures))]
pub(super) async fn get_diff(
    State(gateway): State<Gateway>,
    Path(path): Path<SessionPath>,
    Query(WhichTurn { turn }): Query<WhichTurn>,
) -> Result<Json<Diff>> {
    let subject = turn.as_deref().map(target).transpose()?.map_or(Subject::Default, Subject::Turn);
    Ok(Json(gateway.diff(path.id, subject).await?.into()))
}

/// Read what any goal has changed
#[utoipa::path(get, path = "/api/goals/{id}/diff", params(GoalPath), responses((status = 200, body = Diff), Failures))]
pub(super) async fn get_goal_diff(
    State(gateway): State<Gateway>,
    Path(path): Path<GoalPath>,
) -> Result<Json<Diff>> {
    let session = find_goal(&gateway, path.id).await?.session;
    Ok(Json(gateway.diff(session, Subject::Goal(path.id)).await?.into()))
}

/// Put files back as they were before a turn or before the goal
#[utoipa::path(post, path = "/api/sessions/{id}/rollback", params(SessionPath), request_body = NewRollback, responses((status = 200, body = Rollback), Failures))]
pub(super) async fn roll_back(
    State(gateway): State<Gateway>,
    Path(path): Path<SessionPath>,
    Body(NewRollback { to, paths, confirm }): Body<NewRollback>,
) -> Result<Json<Rollback>> {
    if paths.len() > MOST_PATHS {
        return Err(ApiError::bad_request(format!(
            "A rollback takes up to {MOST_PATHS} paths. Name their folders."
        )));
    }
    let if_head_moved = if confirm { IfHeadMoved::GoAhead } else { IfHeadMoved::Refuse };
    let report =
        gateway.roll_back(path.id, RollbackRequest { target: target(&to)?, paths, if_head_moved }).await?;
    let (text, left) = (report.to_string(), report.left.into_iter().map(Into::into).collect());
    Ok(Json(Rollback { restored: report.restored, left, commits: report.commits, text }))
}

fn target(typed: &str) -> Result<Target> {
    let is_plain = typed.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    Target::read(typed)
        .filter(|_| is_plain)
        .ok_or_else(|| ApiError::bad_request("Name a turn by its number, or as `last` or `all`."))
}

impl From<tenax_gateway::Diff> for Diff {
    fn from(diff: tenax_gateway::Diff) -> Self {
        let (text, patch) = (diff.to_string(), diff.comparison.patch());
        let tenax_gateway::Diff { turn, goal, folder, comparison } = diff;
        Self { turn, goal: goal.map(|goal| goal.0), folder, changes: comparison.changes.into(), patch, text }
    }
}

impl From<&ChangingTurn<'_>> for ChangedTurn {
    fn from(turn: &ChangingTurn) -> Self {
        let paths = turn.paths().into_iter().map(str::to_owned).collect();
        Self { number: turn.number, at: turn.began_at(), rollback: turn.is_rollback(), paths }
    }
}

impl From<rollback::LeftFile> for LeftFile {
    fn from(rollback::LeftFile { path, reason, can_be_forced }: rollback::LeftFile) -> Self {
        Self { path, reason, can_be_forced }
    }
}
