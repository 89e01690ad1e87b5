//! A chat's goals by their numbers, as `/goals` has them, and its line.

use axum::Json;
use axum::extract::State;
use axum::http::HeaderMap;
use serde::{Deserialize, Serialize};
use tenax_core::command::{Command, GoalsCommand};
use tenax_core::ids::ChatKey;
use tenax_gateway::{Act, Addressee, Gateway, ListedGoal, Place};
use utoipa::{IntoParams, ToSchema};

use super::control::{Once, Receipt, act, whole_number};
use super::new_goal::NewGoal;
use super::reading::ChatPath;
use crate::error::{ApiError, Failures, Result};
use crate::extract::{Body, Path};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub(super) struct NumberPath {
    #[param(value_type = String, example = "api:deploys")]
    chat: ChatKey,
    /// The goal's number in its chat.
    #[param(maximum = 4294967295_u32)]
    number: u32,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct NewPlace {
    /// The number of the waiting goal before which it goes.
    #[serde(deserialize_with = "whole_number")]
    before: i64,
}

#[derive(Serialize, ToSchema)]
pub(super) struct NumberedGoal {
    number: u32,
    /// The beginning of its text.
    title: String,
    place: GoalPlace,
    /// Its state and the reason for that, in words for people. It is null for a goal that only waits in line.
    standing: Option<String>,
    /// It is blocked, has paused by itself, or could not start.
    needs_you: bool,
    /// The goal's id. It is null while it waits in line.
    id: Option<i64>,
    /// The id of its session. It is null while it waits in line.
    session: Option<i64>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum GoalPlace {
    Current,
    InLine,
    SetAside,
    Replaced,
    Achieved,
}

/// List a chat's running, queued, unfinished, replaced and recent goals
#[utoipa::path(get, path = "/api/chats/{chat}/goals", params(ChatPath), responses((status = 200, body = Vec<NumberedGoal>), Failures))]
pub(super) async fn list_chat_goals(
    State(gateway): State<Gateway>,
    Path(path): Path<ChatPath>,
) -> Result<Json<Vec<NumberedGoal>>> {
    Ok(Json(gateway.goals_of(&path.chat).await?.into_iter().map(Into::into).collect()))
}

/// Put a goal in the chat's line, or start it if nothing runs
#[utoipa::path(post, path = "/api/chats/{chat}/goals", params(ChatPath, Once), request_body = NewGoal, responses((status = 200, body = Receipt), Failures))]
pub(super) async fn queue_goal(
    State(gateway): State<Gateway>,
    Path(path): Path<ChatPath>,
    headers: HeaderMap,
    Body(goal): Body<NewGoal>,
) -> Result<Json<Receipt>> {
    let next = Act::Command(Command::Next(goal.brief()?));
    act(&gateway, Addressee::Chat(path.chat), next, Once::key_in(&headers)?).await
}

/// Take every waiting goal out of the chat's line
#[utoipa::path(delete, path = "/api/chats/{chat}/goals", params(ChatPath), responses((status = 200, body = Receipt), Failures))]
pub(super) async fn clear_line(
    State(gateway): State<Gateway>,
    Path(path): Path<ChatPath>,
) -> Result<Json<Receipt>> {
    edit(&gateway, path.chat, GoalsCommand::Clear).await
}

/// Take a goal out of the line or, if it has been set, clear it
#[utoipa::path(delete, path = "/api/chats/{chat}/goals/{number}", params(NumberPath), responses((status = 200, body = Receipt), Failures))]
pub(super) async fn remove_numbered_goal(
    State(gateway): State<Gateway>,
    Path(NumberPath { chat, number }): Path<NumberPath>,
) -> Result<Json<Receipt>> {
    edit(&gateway, chat, GoalsCommand::Remove(number)).await
}

/// Make a goal the next to run, or go back to the session of an achieved one
#[utoipa::path(post, path = "/api/chats/{chat}/goals/{number}/resume", params(NumberPath), responses((status = 200, body = Receipt), Failures))]
pub(super) async fn resume_numbered_goal(
    State(gateway): State<Gateway>,
    Path(NumberPath { chat, number }): Path<NumberPath>,
) -> Result<Json<Receipt>> {
    edit(&gateway, chat, GoalsCommand::Resume(number)).await
}

/// Move a waiting goal to another place in the line
#[utoipa::path(post, path = "/api/chats/{chat}/goals/{number}/move", params(NumberPath), request_body = NewPlace, responses((status = 200, body = Receipt), Failures))]
pub(super) async fn move_numbered_goal(
    State(gateway): State<Gateway>,
    Path(NumberPath { chat, number }): Path<NumberPath>,
    Body(NewPlace { before }): Body<NewPlace>,
) -> Result<Json<Receipt>> {
    let before = before.try_into().map_err(|_| ApiError::conflict("No goal has the number in `before`."))?;
    act(&gateway, Addressee::Chat(chat), Act::Reorder { number, before }, None).await
}

async fn edit(gateway: &Gateway, chat: ChatKey, command: GoalsCommand) -> Result<Json<Receipt>> {
    act(gateway, Addressee::Chat(chat), Act::Command(Command::Goals(command)), None).await
}

impl From<ListedGoal> for NumberedGoal {
    fn from(ListedGoal { number, title, place, standing, needs_person, ids }: ListedGoal) -> Self {
        let place = match place {
            Place::Current => GoalPlace::Current,
            Place::InLine => GoalPlace::InLine,
            Place::SetAside => GoalPlace::SetAside,
            Place::Replaced => GoalPlace::Replaced,
            Place::Achieved => GoalPlace::Achieved,
        };
        let (id, session) = ids.map(|(goal, session)| (goal.0, session.0)).unzip();
        Self { number, title, place, standing, needs_you: needs_person, id, session }
    }
}
