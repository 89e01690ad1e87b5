//! Every goal that a session has had, including those that were cleared or replaced.

use axum::Json;
use axum::extract::State;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tenax_core::ids::GoalId;
use tenax_gateway::{Gateway, GoalRecord};
use utoipa::{IntoParams, ToSchema};

use super::history::Entry;
use super::paging::{Paged, Paging};
use super::reading::{SessionPath, find};
use super::session::Goal;
use crate::error::{ApiError, Failures, Result};
use crate::extract::{Path, Query};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub(super) struct GoalPath {
    #[param(value_type = i64)]
    pub id: GoalId,
}

/// A goal as it stands, or as it stood when it was cleared or replaced.
#[derive(Serialize, ToSchema)]
pub(super) struct KeptGoal {
    #[serde(flatten)]
    goal: Goal,
    /// The id of its session.
    session: i64,
    created_at: Timestamp,
    /// The time at which it was cleared or replaced. It is null for the session's standing goal.
    closed_at: Option<Timestamp>,
}

/// List the goals that a session has had
#[utoipa::path(get, path = "/api/sessions/{id}/goals", params(SessionPath, Paging), responses((status = 200, body = Paged<KeptGoal>), Failures))]
pub(super) async fn list_goals(
    State(gateway): State<Gateway>,
    Path(path): Path<SessionPath>,
    Query(paging): Query<Paging>,
) -> Result<Json<Paged<KeptGoal>>> {
    let (page, session) = (paging.page()?, find(&gateway, path.id).await?.session);
    Ok(Json(Paged::of(gateway.records().goals(session.id, page).await?, page, |record| record.goal.id().0)))
}

/// Get any goal by its id
#[utoipa::path(get, path = "/api/goals/{id}", params(GoalPath), responses((status = 200, body = KeptGoal), Failures))]
pub(super) async fn get_kept_goal(
    State(gateway): State<Gateway>,
    Path(path): Path<GoalPath>,
) -> Result<Json<KeptGoal>> {
    Ok(Json(find_goal(&gateway, path.id).await?.into()))
}

/// Read a goal's messages and verdicts, and what people did to it
#[utoipa::path(get, path = "/api/goals/{id}/history", params(GoalPath, Paging), responses((status = 200, body = Paged<Entry>), Failures))]
pub(super) async fn get_goal_history(
    State(gateway): State<Gateway>,
    Path(path): Path<GoalPath>,
    Query(paging): Query<Paging>,
) -> Result<Json<Paged<Entry>>> {
    let (page, session) = (paging.page()?, find_goal(&gateway, path.id).await?.session);
    Ok(Json(Paged::of(gateway.records().history(session, Some(path.id), page).await?, page, |entry| {
        entry.id
    })))
}

pub(crate) async fn find_goal(gateway: &Gateway, id: GoalId) -> Result<GoalRecord> {
    gateway.records().goal(id).await?.ok_or_else(|| ApiError::not_found(format!("There is no goal {id}.")))
}

impl From<GoalRecord> for KeptGoal {
    fn from(GoalRecord { goal, session, created_at, closed_at }: GoalRecord) -> Self {
        Self { goal: goal.into(), session: session.0, created_at, closed_at }
    }
}
