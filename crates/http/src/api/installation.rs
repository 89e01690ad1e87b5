//! The daemon as a whole: its platforms, its settings, and what it could not send.

use std::collections::BTreeMap;

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tenax_gateway::{Census, Connection, Gateway, Health, NotReloaded};
use utoipa::ToSchema;

use super::Paged;
use super::paging::Paging;
use crate::error::{ApiError, Failures, Result};
use crate::extract::Query;

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Status {
    pub version: String,
    pub model: String,
    pub judge: String,
    pub platforms: Vec<Platform>,
    /// Why nothing can be stored, if that is so.
    pub database_error: Option<String>,
    /// How many there are in each state.
    pub goals: BTreeMap<String, i64>,
    /// How many sessions need a person.
    pub needs_you: i64,
    pub open_turns: i64,
    pub queued_messages: i64,
    pub unsent_messages: i64,
    pub failed_messages: i64,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Platform {
    pub name: String,
    /// `connecting`, `connected`, `retrying` or `failed`.
    pub state: String,
    /// Why it is not connected.
    pub error: Option<String>,
    pub last_heard: Option<Timestamp>,
    /// The newest since Tenax started, even if it has connected again.
    pub last_error: Option<PlatformError>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct PlatformError {
    pub at: Timestamp,
    pub message: String,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Reloaded {
    /// The keys, variables and skills whose change is now in force.
    pub changed: Vec<String>,
    /// The keys whose change waits for a restart.
    pub needs_restart: Vec<String>,
    /// Sentences on what followed, such as a platform that was restarted.
    pub notes: Vec<String>,
    /// All of it in words, as `/reload` answers.
    pub summary: String,
}

#[derive(Serialize, ToSchema)]
pub(super) struct FailedSend {
    id: i64,
    chat: String,
    /// In its platform's markup.
    text: String,
    /// The first words of its message, without markup.
    gist: String,
    /// The latest cause. A piece that waits behind a stuck one has that one's.
    error: String,
    /// If not, it is still being retried.
    given_up: bool,
    /// It waits for what `error` says, such as the next day under a daily cap.
    held: bool,
    created_at: Timestamp,
}

/// Get the daemon's models, platforms and counts
#[utoipa::path(get, path = "/api/status", responses((status = 200, body = Status), Failures))]
pub(super) async fn get_status(State(gateway): State<Gateway>) -> Result<Json<Status>> {
    let Census { goals, needing_person, open_turns, queued, unsent, failed } =
        gateway.overview().census().await?;
    let (model, judge) = gateway.model_names();
    Ok(Json(Status {
        version: env!("CARGO_PKG_VERSION").to_owned(),
        model,
        judge,
        platforms: gateway.health().into_iter().map(Into::into).collect(),
        database_error: gateway.fault().map(|fault| fault.to_string()),
        goals: goals.into_iter().map(|(state, count)| (state.to_owned(), count)).collect(),
        needs_you: needing_person,
        open_turns,
        queued_messages: queued,
        unsent_messages: unsent,
        failed_messages: failed,
    }))
}

/// Read the config, `.env` and the skills again
///
/// Settings that don't load are refused with 409, and the old ones stay.
#[utoipa::path(post, path = "/api/reload", responses((status = 200, body = Reloaded), Failures))]
pub(super) async fn reload(State(gateway): State<Gateway>) -> Result<Json<Reloaded>> {
    let reloaded = gateway.reload().await.map_err(|refusal| match refusal {
        NotReloaded::Refused(_) => ApiError::conflict(refusal),
        NotReloaded::Unavailable => ApiError::new(StatusCode::SERVICE_UNAVAILABLE, refusal),
    })?;
    let summary = reloaded.to_string();
    let tenax_gateway::Reloaded { changed, needs_restart, notes } = reloaded;
    Ok(Json(Reloaded { changed, needs_restart, notes, summary }))
}

/// List the platforms that are on
#[utoipa::path(get, path = "/api/platforms", responses((status = 200, body = Vec<Platform>), Failures))]
pub(super) async fn list_platforms(State(gateway): State<Gateway>) -> Json<Vec<Platform>> {
    Json(gateway.health().into_iter().map(Into::into).collect())
}

/// List the outgoing messages that a platform has not taken
#[utoipa::path(get, path = "/api/failed-sends", params(Paging), responses((status = 200, body = Paged<FailedSend>), Failures))]
pub(super) async fn list_failed_sends(
    State(gateway): State<Gateway>,
    Query(paging): Query<Paging>,
) -> Result<Json<Paged<FailedSend>>> {
    let page = paging.page()?;
    Ok(Json(Paged::of(gateway.overview().failed_sends(page).await?, page, |send| send.id.0)))
}

impl From<Health> for Platform {
    fn from(Health { platform, connection, last_heard, last_error }: Health) -> Self {
        let state = connection.name().to_owned();
        let error = match connection {
            Connection::Retrying(cause) | Connection::Failed(cause) => Some(cause),
            Connection::Connecting | Connection::Connected => None,
        };
        let last_error = last_error.map(|(at, message)| PlatformError { at, message });
        Self { name: platform.to_owned(), state, error, last_heard, last_error }
    }
}

impl From<tenax_gateway::FailedSend> for FailedSend {
    fn from(
        tenax_gateway::FailedSend { id, chat, text, gist, error, given_up, held, created_at }: tenax_gateway::FailedSend,
    ) -> Self {
        Self { id: id.0, chat: chat.to_string(), text, gist, error, given_up, held, created_at }
    }
}
