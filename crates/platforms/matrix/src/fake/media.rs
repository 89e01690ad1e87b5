//! The content repository.

use axum::body::Bytes;
use axum::extract::{self, DefaultBodyLimit, Path};
use axum::http::HeaderMap;
use axum::routing::{get, post};
use axum::{Json, Router};
use serde_json::{Value, json};
use tokio::sync::watch;

use super::state::{Answer, State, refusal};
use super::{FakeHomeserver, change};

const LARGEST_UPLOAD: usize = 10 << 20;
const URI: &str = "mxc://localhost/";

type Shared = extract::State<watch::Sender<State>>;

#[derive(Default)]
pub(super) struct Media {
    /// The stored files. Each one's id is its index.
    files: Vec<Vec<u8>>,
    is_withheld: bool,
}

impl Media {
    fn store(&mut self, content: Vec<u8>) -> String {
        self.files.push(content);
        format!("{URI}{}", self.files.len() - 1)
    }
}

impl FakeHomeserver {
    /// Keeps a file, and gives its URI.
    pub fn store(&self, content: Vec<u8>) -> String {
        change(&self.state, |state| state.media.store(content))
    }

    /// Returns a file as the server has it.
    pub fn stored(&self, uri: &str) -> Vec<u8> {
        self.state.borrow().media.files[uri.strip_prefix(URI).unwrap().parse::<usize>().unwrap()].clone()
    }

    /// Puts every file in quarantine from now on.
    pub fn withhold_files(&self) {
        change(&self.state, |state| state.media.is_withheld = true);
    }
}

pub(super) fn routes() -> Router<watch::Sender<State>> {
    Router::new()
        .route("/_matrix/client/v1/media/config", get(config))
        .route("/_matrix/client/v1/media/download/localhost/{id}", get(download))
        .route("/_matrix/media/v3/upload", post(upload))
        .layer(DefaultBodyLimit::max(LARGEST_UPLOAD))
}

async fn config(state: Shared, headers: HeaderMap) -> Answer<Json<Value>> {
    state.borrow().session(&headers)?;
    Ok(Json(json!({"m.upload.size": LARGEST_UPLOAD})))
}

async fn download(state: Shared, Path(id): Path<usize>, headers: HeaderMap) -> Answer<Vec<u8>> {
    let state = state.borrow();
    state.session(&headers)?;
    let file = state.media.files.get(id).filter(|_| !state.media.is_withheld);
    file.cloned().ok_or_else(|| refusal(404, "M_NOT_FOUND", "Not found"))
}

async fn upload(state: Shared, headers: HeaderMap, body: Bytes) -> Answer<Json<Value>> {
    state.borrow().session(&headers)?;
    Ok(Json(json!({"content_uri": change(&state, |state| state.media.store(body.into()))})))
}
