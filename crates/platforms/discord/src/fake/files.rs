//! The files that the fake keeps and takes.

use axum::extract::{self, Path, RawQuery};
use axum::http::{HeaderMap, StatusCode, header};
use serde_json::{Value, json};
use tenax_core::file::Document;
use tenax_net::multipart;

use super::state::State;
use super::{FakeDiscord, Shared, change};

const SIGNATURE: &str = "hm=5167";

impl FakeDiscord {
    /// Keeps a file, and gives its entry for a message's `attachments`.
    pub fn store(&self, file: Document) -> Value {
        change(&self.state, |state| state.store(file))
    }

    /// Makes the file server refuse every file from now on.
    pub fn withhold_files(&self) {
        change(&self.state, |state| state.withholds_files = true);
    }
}

impl State {
    pub(super) fn store(&mut self, file: Document) -> Value {
        let id = self.new_id();
        let url = format!("{}/attachments/{id}?{SIGNATURE}", self.files_url);
        let entry =
            json!({ "id": id.to_string(), "filename": file.name, "size": file.content.len(), "url": url });
        self.files.insert(id, file);
        entry
    }
}

/// Returns a request's JSON, which may be part of a form, and the form's first file.
pub(super) fn read_body(content_type: &str, body: &[u8]) -> (Value, Option<Document>) {
    let parts = multipart::parts(content_type, body);
    let part = |name| parts.iter().find(|part| part.name == name);
    let json = serde_json::from_slice(part("payload_json").map_or(body, |part| &part.content));
    let file = part("files[0]")
        .and_then(|part| Some(Document { name: part.file_name.clone()?, content: part.content.clone() }));
    (json.unwrap_or_default(), file)
}

pub(super) async fn download(
    extract::State(shared): extract::State<Shared>,
    Path(id): Path<u64>,
    RawQuery(query): RawQuery,
    headers: HeaderMap,
) -> Result<Vec<u8>, StatusCode> {
    assert!(!headers.contains_key(header::AUTHORIZATION), "the token is only for the API");
    let state = shared.borrow();
    let file = state.files.get(&id).filter(|_| query.as_deref() == Some(SIGNATURE) && !state.withholds_files);
    file.map(|file| file.content.clone()).ok_or(StatusCode::NOT_FOUND)
}
