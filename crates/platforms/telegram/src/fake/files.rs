//! The files that the fake keeps and takes.

use axum::extract::{self, Path};
use axum::http::{HeaderMap, header};
use serde_json::{Value, json};
use tenax_core::file::{Document, image_size};
use tenax_net::multipart;

use super::state::{Refusal, State, bad_request};
use super::{FakeTelegram, Shared, Shown, TOKEN, change};

const LARGEST_DOWNLOAD: usize = 20 << 20;

impl FakeTelegram {
    /// Keeps a file, and gives the fields by which a message describes it.
    pub fn store(&self, content: Vec<u8>) -> Value {
        change(&self.state, |state| {
            let (id, size) = (state.files.len().to_string(), content.len());
            state.files.push(content);
            json!({ "file_id": id, "file_unique_id": id, "file_size": size })
        })
    }

    /// Forgets every `file_id` from now on.
    pub fn withhold_files(&self) {
        change(&self.state, |state| state.withholds_files = true);
    }
}

/// Returns a call's parameters, from JSON or a form, and the document among them.
pub(super) fn read_call(headers: &HeaderMap, body: &[u8]) -> (Value, Option<Document>) {
    let content_type = headers.get(header::CONTENT_TYPE).and_then(|it| it.to_str().ok()).unwrap_or_default();
    let (mut parameters, mut document) = (serde_json::from_slice(body).unwrap_or(json!({})), None);
    for part in multipart::parts(content_type, body) {
        match part.file_name {
            Some(name) if ["animation", "document", "photo"].contains(&part.name.as_str()) => {
                document = Some(Document { name, content: part.content })
            }
            _ => parameters[part.name] = serde_json::from_slice(&part.content).unwrap_or_default(),
        }
    }
    (parameters, document)
}

pub(super) async fn download(
    extract::State(shared): extract::State<Shared>,
    Path((bot, id)): Path<(String, usize)>,
) -> Result<Vec<u8>, Refusal> {
    let file = shared.borrow().files.get(id).cloned();
    file.filter(|_| bot.strip_prefix("bot") == Some(TOKEN)).ok_or_else(|| Refusal::new(404, "Not Found"))
}

impl State {
    pub(super) fn locate(&self, parameters: &Value) -> Result<Value, Refusal> {
        let id = parameters["file_id"].as_str().unwrap_or_default();
        match id.parse().ok().and_then(|index: usize| self.files.get(index)).filter(|_| !self.withholds_files)
        {
            None => Err(bad_request("invalid file_id")),
            Some(file) if file.len() > LARGEST_DOWNLOAD => Err(bad_request("file is too big")),
            Some(_) => {
                Ok(json!({ "file_id": id, "file_unique_id": id, "file_path": format!("documents/{id}") }))
            }
        }
    }

    pub(super) fn send_photo(
        &mut self,
        parameters: &Value,
        file: Option<Document>,
    ) -> Result<Value, Refusal> {
        let content = &file.as_ref().ok_or_else(|| bad_request("there is no photo in the request"))?.content;
        let (width, height) = image_size(content).ok_or_else(|| bad_request("IMAGE_PROCESS_FAILED"))?;
        if content.len() > 10 << 20 {
            return Err(bad_request("file is too big for a photo"));
        }
        if width + height > 10_000 || width.max(height) > 20 * width.min(height) {
            return Err(bad_request("PHOTO_INVALID_DIMENSIONS"));
        }
        self.send_document(parameters, file)
    }

    pub(super) fn send_document(
        &mut self,
        parameters: &Value,
        file: Option<Document>,
    ) -> Result<Value, Refusal> {
        let file = file.ok_or_else(|| bad_request("there is no document in the request"))?;
        if file.content.is_empty() {
            return Err(bad_request("file must be non-empty"));
        }
        let shown = Shown {
            chat: self.chat(parameters)?,
            topic: parameters["message_thread_id"].as_i64(),
            id: self.new_id(),
            text: String::new(),
            source: String::new(),
            silent: parameters["disable_notification"] == true,
            buttons: Vec::new(),
            file: Some(file),
        };
        let sent = shown.message();
        self.shown.push(shown);
        Ok(sent)
    }
}
