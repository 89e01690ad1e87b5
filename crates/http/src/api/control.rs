//! Everything that changes a session. Each is the command of the same name, and its chat is told.

use axum::Json;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};
use tenax_core::command::{Command, GoalCommand};
use tenax_core::file::Source;
use tenax_core::ids::{ApprovalId, ChatKey};
use tenax_core::inbound::{Choice, MAX_MESSAGE_BYTES};
use tenax_gateway::{Act, Addressee, Gateway, QueuedMessage};
use utoipa::{IntoParams, ToSchema};

use super::new_goal::NewGoal;
use super::reading::{ChatPath, SessionPath, find};
use super::{PLATFORM, Session};
use crate::error::{ApiError, Failures, Result};
use crate::extract::{Body, Path, header};
use crate::new_chat;

pub(crate) const MAX_FILES: usize = 20;

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Receipt {
    /// What Tenax answered at once, as it does to a command. The agent's replies come later.
    pub answers: Vec<String>,
    /// Send this as `Last-Event-ID` to read all that the chat was told from this request on.
    pub cursor: i64,
    /// The agent has something to do because of it.
    pub made_work: bool,
    /// The idempotency key had been used, so nothing was done.
    pub repeat: bool,
    /// The chat's current session, afterwards.
    pub session: Session,
    /// Your waiting messages that it has cancelled, if it was a stop. They can be sent again as they are.
    #[serde(default)]
    pub cancelled: Vec<Typed>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct NewSession {
    /// By default a new `api:` chat. A chat that is busy keeps the session that it has.
    #[schema(value_type = Option<String>, pattern = r"^[a-z]+:\S+$")]
    chat: Option<ChatKey>,
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Typed {
    /// A message or any command, of up to 1 MB. With `files` it may be left out.
    #[serde(default)]
    text: String,
    /// The paths that uploads were given.
    #[serde(default)]
    #[schema(max_items = 20)]
    files: Vec<String>,
}

#[derive(IntoParams)]
#[into_params(parameter_in = Header, rename_all = "kebab-case")]
pub(super) struct Once {
    /// Of the requests to one chat with the same key, only the first is taken.
    #[param(pattern = r"^[\t -~]{0,255}$")]
    idempotency_key: Option<String>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ApprovalAnswer {
    /// That of the session's `approval`, so that a late answer can't approve something else.
    #[serde(deserialize_with = "whole_number")]
    id: i64,
    choice: ApprovalChoice,
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum ApprovalChoice {
    Approve,
    Always,
    Deny,
}

impl Once {
    pub fn key_in(headers: &HeaderMap) -> Result<Option<String>> {
        let once = Self { idempotency_key: header(headers, "Idempotency-Key")?.map(str::to_owned) };
        Ok(once.idempotency_key)
    }
}

impl From<QueuedMessage> for Typed {
    fn from(QueuedMessage { text, files, .. }: QueuedMessage) -> Self {
        let path = |source| if let Source::Path(path) = source { Some(path) } else { None };
        Self { text, files: files.into_iter().filter_map(|file| path(file.source)).collect() }
    }
}

/// Start a fresh session
#[utoipa::path(post, path = "/api/sessions", request_body = NewSession, responses((status = 201, body = Session), Failures))]
pub(super) async fn create_session(
    State(gateway): State<Gateway>,
    Body(NewSession { chat }): Body<NewSession>,
) -> Result<(StatusCode, Json<Session>)> {
    let chat = chat.unwrap_or_else(|| new_chat(PLATFORM));
    if !gateway.is_local(&chat) {
        return Err(ApiError::conflict("Name an `api:` chat. On a platform, send /new instead."));
    }
    Ok((StatusCode::CREATED, Json(find(&gateway, gateway.begin_afresh(&chat).await?).await?.into())))
}

/// Make a session its chat's current one again
#[utoipa::path(post, path = "/api/sessions/{id}/resume", params(SessionPath), responses((status = 200, body = Receipt), Failures))]
pub(super) async fn resume_session(
    State(gateway): State<Gateway>,
    Path(path): Path<SessionPath>,
) -> Result<Json<Receipt>> {
    let chat = find(&gateway, path.id).await?.session.chat;
    act(&gateway, Addressee::Chat(chat), Act::GoTo(path.id), None).await
}

/// Send a message or a command to a session
#[utoipa::path(post, path = "/api/sessions/{id}/messages", params(SessionPath, Once), request_body = Typed, responses((status = 200, body = Receipt), Failures))]
pub(super) async fn send_to_session(
    State(gateway): State<Gateway>,
    Path(path): Path<SessionPath>,
    headers: HeaderMap,
    Body(typed): Body<Typed>,
) -> Result<Json<Receipt>> {
    send(&gateway, Addressee::Session(path.id), &headers, typed).await
}

/// Send a message or a command to a chat's current session
#[utoipa::path(post, path = "/api/chats/{chat}/messages", params(ChatPath, Once), request_body = Typed, responses((status = 200, body = Receipt), Failures))]
pub(super) async fn send_to_chat(
    State(gateway): State<Gateway>,
    Path(path): Path<ChatPath>,
    headers: HeaderMap,
    Body(typed): Body<Typed>,
) -> Result<Json<Receipt>> {
    send(&gateway, Addressee::Chat(path.chat), &headers, typed).await
}

/// Set or replace the goal, and begin its first turn
#[utoipa::path(put, path = "/api/sessions/{id}/goal", params(SessionPath), request_body = NewGoal, responses((status = 200, body = Receipt), Failures))]
pub(super) async fn set_goal(
    State(gateway): State<Gateway>,
    Path(path): Path<SessionPath>,
    Body(goal): Body<NewGoal>,
) -> Result<Json<Receipt>> {
    command(&gateway, path, Command::Goal(GoalCommand::Set(goal.brief()?))).await
}

/// Clear the goal
#[utoipa::path(delete, path = "/api/sessions/{id}/goal", params(SessionPath), responses((status = 200, body = Receipt), Failures))]
pub(super) async fn clear_goal(
    State(gateway): State<Gateway>,
    Path(path): Path<SessionPath>,
) -> Result<Json<Receipt>> {
    command(&gateway, path, Command::Goal(GoalCommand::Clear)).await
}

/// Pause the goal; a running turn finishes
#[utoipa::path(post, path = "/api/sessions/{id}/goal/pause", params(SessionPath), responses((status = 200, body = Receipt), Failures))]
pub(super) async fn pause_goal(
    State(gateway): State<Gateway>,
    Path(path): Path<SessionPath>,
) -> Result<Json<Receipt>> {
    command(&gateway, path, Command::Goal(GoalCommand::Pause)).await
}

/// Resume the goal, with its budget renewed
#[utoipa::path(post, path = "/api/sessions/{id}/goal/resume", params(SessionPath), responses((status = 200, body = Receipt), Failures))]
pub(super) async fn resume_goal(
    State(gateway): State<Gateway>,
    Path(path): Path<SessionPath>,
) -> Result<Json<Receipt>> {
    command(&gateway, path, Command::Goal(GoalCommand::Resume)).await
}

/// End the turn and its processes, pause the goal and cancel waiting messages
#[utoipa::path(post, path = "/api/sessions/{id}/stop", params(SessionPath), responses((status = 200, body = Receipt), Failures))]
pub(super) async fn stop(
    State(gateway): State<Gateway>,
    Path(path): Path<SessionPath>,
) -> Result<Json<Receipt>> {
    command(&gateway, path, Command::Stop).await
}

/// Answer the open request for approval
#[utoipa::path(post, path = "/api/sessions/{id}/approval", params(SessionPath), request_body = ApprovalAnswer, responses((status = 200, body = Receipt), Failures))]
pub(super) async fn answer_approval(
    State(gateway): State<Gateway>,
    Path(path): Path<SessionPath>,
    Body(ApprovalAnswer { id, choice }): Body<ApprovalAnswer>,
) -> Result<Json<Receipt>> {
    let choice = match choice {
        ApprovalChoice::Approve => Choice::Approve,
        ApprovalChoice::Always => Choice::Always,
        ApprovalChoice::Deny => Choice::Deny,
    };
    act(&gateway, Addressee::Session(path.id), Act::Answer(ApprovalId(id), choice), None).await
}

async fn send(gateway: &Gateway, to: Addressee, headers: &HeaderMap, typed: Typed) -> Result<Json<Receipt>> {
    let Typed { text, files: paths } = typed;
    within_limit(text.len() + paths.iter().map(String::len).sum::<usize>())?;
    if paths.len() > MAX_FILES {
        return Err(ApiError::bad_request(format!(
            "A message takes up to {MAX_FILES} files. Send an archive."
        )));
    }
    if text.trim().is_empty() && paths.is_empty() {
        return Err(ApiError::conflict("`text` is blank. Write a message or a command."));
    }
    act(gateway, to, Act::Show { text, paths }, Once::key_in(headers)?).await
}

pub(super) async fn command(gateway: &Gateway, path: SessionPath, command: Command) -> Result<Json<Receipt>> {
    act(gateway, Addressee::Session(path.id), Act::Command(command), None).await
}

pub(super) async fn act(
    gateway: &Gateway,
    to: Addressee,
    act: Act,
    key: Option<String>,
) -> Result<Json<Receipt>> {
    let tenax_gateway::Receipt { session, answers, cursor, made_work, is_repeat, cancelled } =
        gateway.act(to, act, key).await?;
    let cancelled = cancelled.into_iter().map(Into::into).collect();
    Ok(Json(Receipt {
        answers,
        cursor: cursor.0,
        made_work,
        repeat: is_repeat,
        cancelled,
        session: find(gateway, session).await?.into(),
    }))
}

/// Reads an integer, which may be written as `7.0`. JSON Schema allows that, and some languages write it so.
pub(super) fn whole_number<'de, D: Deserializer<'de>>(deserializer: D) -> std::result::Result<i64, D::Error> {
    let number = serde_json::Number::deserialize(deserializer)?;
    let from_float = || number.as_f64().filter(|it| it.fract() == 0.0 && it.abs() < 2f64.powi(63));
    let whole = number.as_i64().or_else(|| from_float().map(|it| it as i64));
    whole.ok_or_else(|| D::Error::custom(format!("{number} is not a 64-bit integer")))
}

pub(super) fn within_limit(bytes: usize) -> Result<()> {
    let refusal = "That is over 1 MB. Put it in a file in the workspace.";
    (bytes <= MAX_MESSAGE_BYTES)
        .then_some(())
        .ok_or_else(|| ApiError::new(StatusCode::PAYLOAD_TOO_LARGE, refusal))
}

/// Delete a session with its history, unless it has work to do
#[utoipa::path(delete, path = "/api/sessions/{id}", params(SessionPath), responses((status = 204), Failures))]
pub(super) async fn delete_session(
    State(gateway): State<Gateway>,
    Path(path): Path<SessionPath>,
) -> Result<StatusCode> {
    gateway.delete_session(path.id).await?;
    Ok(StatusCode::NO_CONTENT)
}
