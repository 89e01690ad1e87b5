//! The files that the fake keeps, in both directions.

use axum::Json;
use axum::body::Bytes;
use axum::extract::{self, Path};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};
use tenax_core::file::Document;
use tenax_net::multipart;
use tokio::sync::watch;

use super::graph::{refusal, unknown_object};
use super::{FakeWhatsApp, State};

type Shared = extract::State<watch::Sender<State>>;

pub(super) struct Media {
    /// The kind of the messages that may carry it.
    kind: &'static str,
    content: Vec<u8>,
}

/// Returns the kind of message for a media type that Meta takes, and its limit in bytes.
fn terms(media_type: &str) -> Option<(&'static str, usize)> {
    let is_office = media_type.starts_with("application/vnd.openxmlformats-officedocument.");
    match media_type.split(';').next()?.split_once('/')? {
        ("image", "jpeg" | "png") => Some(("image", 5 << 20)),
        ("video", "mp4" | "3gpp") => Some(("video", 16 << 20)),
        ("audio", "aac" | "amr" | "mpeg" | "mp4" | "ogg") => Some(("audio", 16 << 20)),
        ("text", "plain") | ("application", "pdf" | "msword" | "vnd.ms-excel" | "vnd.ms-powerpoint") => {
            Some(("document", 100 << 20))
        }
        _ => is_office.then_some(("document", 100 << 20)),
    }
}

impl State {
    fn keep(&mut self, media: Media) -> String {
        self.ids_given += 1;
        self.media.insert(self.ids_given.to_string(), media);
        self.ids_given.to_string()
    }

    /// Returns what a message of this kind shows. Only a document may have a name.
    pub(super) fn file_in(&self, kind: &str, content: &Value) -> Option<Document> {
        let media = self.media.get(content["id"].as_str()?).filter(|media| media.kind == kind)?;
        let name = content["filename"].as_str();
        (name.is_none() || kind == "document")
            .then(|| Document { name: name.unwrap_or(kind).to_owned(), content: media.content.clone() })
    }
}

impl FakeWhatsApp {
    /// Keeps the file, and gives the content of a person's message with it.
    pub fn attach(&self, file: Document) -> Value {
        let media_type = file.media_type();
        let kind = terms(media_type).map_or("document", |(kind, _)| kind);
        let mut body = json!({ "mime_type": media_type });
        if kind == "document" {
            body["filename"] = file.name.into();
        }
        self.state.send_modify(|state| body["id"] = state.keep(Media { kind, content: file.content }).into());
        json!({ "type": kind, (kind): body })
    }

    /// Makes every file too old to be given out, from now on.
    pub fn expire_media(&self) {
        self.state.send_modify(|state| state.has_expired_media = true);
    }

    /// Makes the addresses of files name this host and port, in place of the fake's own.
    pub fn serve_media_at(&self, host: &str) {
        self.state.send_modify(|state| state.media_host = Some(host.to_owned()));
    }
}

pub(super) async fn upload(state: Shared, headers: HeaderMap, body: Bytes) -> Response {
    let parts = multipart::parts(headers[header::CONTENT_TYPE].to_str().unwrap_or_default(), &body);
    let is_named = parts.iter().any(|part| part.name == "messaging_product" && part.content == b"whatsapp");
    let file = parts.into_iter().find(|part| part.name == "file" && part.file_name.is_some());
    let media = file.filter(|_| is_named).and_then(|file| {
        let (kind, limit) = terms(&file.content_type?)?;
        (1..=limit).contains(&file.content.len()).then_some(Media { kind, content: file.content })
    });
    let mut answer = refusal(StatusCode::BAD_REQUEST, json!({ "code": 100, "message": "Invalid file" }));
    state.send_modify(|state| match (state.faults.pop_front(), media) {
        (Some(fault), _) => answer = fault.into_response(),
        (None, Some(media)) => answer = Json(json!({ "id": state.keep(media) })).into_response(),
        (None, None) => {}
    });
    answer
}

pub(super) async fn describe(state: Shared, headers: HeaderMap, Path(id): Path<String>) -> Response {
    let state = state.borrow();
    if state.has_expired_media || !state.media.contains_key(&id) {
        return unknown_object();
    }
    let host = state.media_host.as_deref().or(headers[header::HOST].to_str().ok()).unwrap_or_default();
    Json(json!({ "id": id, "url": format!("http://{host}/attachments/{id}") })).into_response()
}

pub(super) async fn download(state: Shared, Path(id): Path<String>) -> Result<Vec<u8>, StatusCode> {
    state.borrow().media.get(&id).map(|media| media.content.clone()).ok_or(StatusCode::NOT_FOUND)
}
