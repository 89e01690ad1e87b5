//! The files of picture messages, and the storage that Twilio redirects to.

use axum::Json;
use axum::extract::{self, Path};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Redirect, Response};
use serde_json::json;
use tenax_core::file::Document;
use tokio::sync::watch;

use super::rest::refusal;
use super::{FakeTwilio, NUMBER, State};

type Shared = extract::State<watch::Sender<State>>;

impl State {
    fn media_of(&self, sid: &str) -> &[Document] {
        let text = self.log.iter().find(|text| text.sid == sid && !self.has_deleted_media);
        text.map_or(&[], |text| &text.media)
    }

    fn file(&self, sid: &str, media_sid: &str) -> Option<&Document> {
        self.media_of(sid).get(media_sid.strip_prefix("ME")?.parse::<usize>().ok()?)
    }
}

pub(super) fn media_sid(index: usize) -> String {
    format!("ME{index:032}")
}

impl FakeTwilio {
    /// Sends a text with files, as [`FakeTwilio::text`] does. Their names give only their types.
    pub async fn share(&self, from: &str, body: &str, files: Vec<Document>) {
        self.receive(from, NUMBER, body, files).await;
    }

    /// Deletes the files of every message, now and to come.
    pub fn delete_media(&self) {
        self.state.send_modify(|state| state.has_deleted_media = true);
    }
}

pub(super) async fn list(state: Shared, Path(sid): Path<String>) -> Response {
    let state = state.borrow();
    let files = state.media_of(&sid).iter().enumerate();
    let files =
        files.map(|(index, file)| json!({ "sid": media_sid(index), "content_type": file.media_type() }));
    Json(json!({ "media_list": Vec::from_iter(files) })).into_response()
}

pub(super) async fn redirect(state: Shared, Path((sid, media_sid)): Path<(String, String)>) -> Response {
    match state.borrow().file(&sid, &media_sid) {
        Some(_) => Redirect::temporary(&format!("/storage/{sid}/{media_sid}")).into_response(),
        None => refusal(StatusCode::NOT_FOUND, 20404),
    }
}

/// Serves a file. Storage refuses a request that has credentials besides its signed address.
pub(super) async fn download(
    state: Shared,
    headers: HeaderMap,
    Path((sid, media_sid)): Path<(String, String)>,
) -> Result<Vec<u8>, StatusCode> {
    if headers.contains_key(header::AUTHORIZATION) {
        return Err(StatusCode::BAD_REQUEST);
    }
    state.borrow().file(&sid, &media_sid).map(|file| file.content.clone()).ok_or(StatusCode::NOT_FOUND)
}
