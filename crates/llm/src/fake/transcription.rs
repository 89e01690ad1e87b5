//! The fake's speech to text. A recording says whatever its bytes spell.

use axum::Json;
use axum::http::HeaderMap;
use axum::http::header::AUTHORIZATION;
use axum::response::{IntoResponse, Response};
use serde_json::json;

use super::{Answer, KEY};

/// The file extensions that OpenAI accepts. It goes by the name, and has no `.opus` or `.aac`.
const EXTENSIONS: [&str; 10] = ["flac", "m4a", "mp3", "mp4", "mpeg", "mpga", "oga", "ogg", "wav", "webm"];

pub(super) async fn answer(headers: HeaderMap, form: String) -> Response {
    let file = form.split_once("name=\"file\"; filename=\"").and_then(|(_, part)| {
        Some((part.split_once('"')?.0, part.split_once("\r\n\r\n")?.1.split_once("\r\n--")?.0))
    });
    match file {
        _ if headers.get(AUTHORIZATION).is_none_or(|key| *key != format!("Bearer {KEY}")) => {
            Answer::error(401, "Incorrect API key provided").0
        }
        _ if !form.contains("name=\"model\"") => Answer::error(400, "you must provide a model parameter").0,
        Some((name, words)) if EXTENSIONS.iter().any(|it| name.ends_with(&format!(".{it}"))) => {
            Json(json!({ "text": words })).into_response()
        }
        _ => Answer::error(400, "Invalid file format").0,
    }
}
