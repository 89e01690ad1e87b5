//! Files for the agent, and from it.

use askama::filters::urlencode_strict;
use axum::Json;
use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, FromRequest, Request, State};
use axum::http::StatusCode;
use axum::http::header::{
    CACHE_CONTROL, CONTENT_DISPOSITION, CONTENT_SECURITY_POLICY, CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS,
};
use axum::response::{IntoResponse, Response};
use serde::{Deserialize, Serialize};
use tenax_core::file::{Document, LARGEST_FILE, megabytes};
use tenax_core::ids::{PieceId, SessionId};
use tenax_gateway::Gateway;
use utoipa::{IntoParams, ToSchema};

use super::reading::{ChatPath, SessionPath};
use crate::error::{ApiError, Failures, Result};
use crate::extract::{Path, Query};

/// A file's bytes, up to 50 MB.
#[derive(ToSchema)]
#[schema(value_type = String, format = Binary)]
pub(super) struct FileContent(Vec<u8>);

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Naming {
    /// It is made safe, and numbered if it is taken.
    #[param(example = "report.pdf")]
    name: String,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub(super) struct FilePath {
    /// That of a `file` event or history entry.
    id: i64,
}

#[derive(Serialize, ToSchema)]
pub(super) struct Upload {
    /// Give it in a message's `files`.
    path: String,
}

/// Save a file in a session's working folder
#[utoipa::path(post, path = "/api/sessions/{id}/files", params(SessionPath, Naming), request_body(content = FileContent, content_type = "application/octet-stream"), responses((status = 200, body = Upload), Failures))]
pub(super) async fn upload_to_session(
    State(gateway): State<Gateway>,
    Path(path): Path<SessionPath>,
    Query(Naming { name }): Query<Naming>,
    FileContent(content): FileContent,
) -> Result<Json<Upload>> {
    upload(&gateway, path.id, Document { name, content }).await
}

/// Save a file in the working folder of a chat's current session
#[utoipa::path(post, path = "/api/chats/{chat}/files", params(ChatPath, Naming), request_body(content = FileContent, content_type = "application/octet-stream"), responses((status = 200, body = Upload), Failures))]
pub(super) async fn upload_to_chat(
    State(gateway): State<Gateway>,
    Path(ChatPath { chat }): Path<ChatPath>,
    Query(Naming { name }): Query<Naming>,
    FileContent(content): FileContent,
) -> Result<Json<Upload>> {
    let session = match gateway.session(&chat).await? {
        Some(session) => session.id,
        None if gateway.is_local(&chat) => gateway.begin_afresh(&chat).await?,
        None => return Err(ApiError::not_found("This chat has no session. Send it a message first.")),
    };
    upload(&gateway, session, Document { name, content }).await
}

/// Download a file that the agent has sent to a chat that is on no platform
#[utoipa::path(get, path = "/api/files/{id}", params(FilePath), responses((status = 200, body = FileContent, content_type = "application/octet-stream"), Failures))]
pub(super) async fn download(State(gateway): State<Gateway>, Path(path): Path<FilePath>) -> Result<Response> {
    let missing = || ApiError::not_found("There is no such file. Ask the agent to send it again.");
    let Document { name, content } = gateway.file(PieceId(path.id)).await?.ok_or_else(missing)?;
    let Ok(name) = urlencode_strict(name);
    let disposition = format!("attachment; filename*=UTF-8''{name}");
    // A model wrote it, so a browser must never show or run it at the dashboard's origin.
    let headers = [
        (CONTENT_DISPOSITION, disposition.as_str()),
        (CONTENT_TYPE, "application/octet-stream"),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (CONTENT_SECURITY_POLICY, "default-src 'none'; sandbox"),
        (CACHE_CONTROL, "no-store"),
    ];
    Ok((headers, content).into_response())
}

async fn upload(gateway: &Gateway, session: SessionId, file: Document) -> Result<Json<Upload>> {
    Ok(Json(Upload { path: gateway.upload(session, file).await? }))
}

impl<S: Send + Sync> FromRequest<S> for FileContent {
    type Rejection = ApiError;

    async fn from_request(mut request: Request, state: &S) -> Result<Self> {
        DefaultBodyLimit::max(LARGEST_FILE).apply(&mut request);
        match Bytes::from_request(request, state).await {
            Ok(bytes) if bytes.is_empty() => {
                Err(ApiError::conflict("The file is empty. Send one that has content."))
            }
            Ok(bytes) => Ok(Self(bytes.into())),
            Err(fault) if fault.status() == StatusCode::PAYLOAD_TOO_LARGE => {
                let refusal = format!("The file is over {}. Compress or split it.", megabytes(LARGEST_FILE));
                Err(ApiError::new(fault.status(), refusal))
            }
            Err(fault) => Err(ApiError::new(fault.status(), fault.body_text())),
        }
    }
}
