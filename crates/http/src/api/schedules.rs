//! Reminders and recurring jobs. The agent sets them; here they are listed and removed.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tenax_core::ids::JobId;
use tenax_core::schedule::{self, Rule, Task};
use tenax_gateway::{Gateway, Page};
use utoipa::{IntoParams, ToSchema};

use super::Paged;
use super::paging::Paging;
use crate::error::{ApiError, Failures, Result};
use crate::extract::{Path, Query};

#[derive(Serialize, ToSchema)]
pub(super) struct Job {
    id: i64,
    chat: String,
    kind: JobKind,
    text: String,
    /// The command that must fail, or have a new output, for the job to act.
    gate: Option<String>,
    /// Null once its chat could not be reached.
    due_at: Option<Timestamp>,
    repeats: bool,
    /// In the configured time zone.
    #[schema(example = "Fri 2031-01-31 09:00 CET, then every 2h")]
    timing: String,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum JobKind {
    Reminder,
    Message,
    Goal,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub(super) struct JobPath {
    id: i64,
}

/// List the reminders and jobs of every chat
#[utoipa::path(get, path = "/api/schedules", params(Paging), responses((status = 200, body = Paged<Job>), Failures))]
pub(super) async fn list_jobs(
    State(gateway): State<Gateway>,
    Query(paging): Query<Paging>,
) -> Result<Json<Paged<Job>>> {
    let Paged { items, next } = page_of_jobs(&gateway, paging.page()?).await?;
    let describe = |job: schedule::Job| Job {
        id: job.id.0,
        chat: job.chat.to_string(),
        kind: match job.task {
            Task::Reminder => JobKind::Reminder,
            Task::Message => JobKind::Message,
            Task::Goal => JobKind::Goal,
        },
        due_at: job.due_at,
        repeats: job.rule != Rule::Once,
        timing: job.timing(&gateway.timezone()),
        text: job.text,
        gate: job.gate.map(|gate| gate.command),
    };
    Ok(Json(Paged { items: items.into_iter().map(describe).collect(), next }))
}

/// Remove a reminder or a job
#[utoipa::path(delete, path = "/api/schedules/{id}", params(JobPath), responses((status = 204), Failures))]
pub(super) async fn remove_job(
    State(gateway): State<Gateway>,
    Path(path): Path<JobPath>,
) -> Result<StatusCode> {
    let missing = || ApiError::not_found("There is no such job. It may have run, or been removed already.");
    gateway.remove_job(JobId(path.id)).await?.then_some(StatusCode::NO_CONTENT).ok_or_else(missing)
}

async fn page_of_jobs(gateway: &Gateway, page: Page) -> Result<Paged<schedule::Job>> {
    let older = gateway.jobs().await?.into_iter().rev().filter(|job| job.id.0 < page.before);
    Ok(Paged::of(older.take(page.limit.try_into().unwrap_or(0)).collect(), page, |job: &schedule::Job| {
        job.id.0
    }))
}
