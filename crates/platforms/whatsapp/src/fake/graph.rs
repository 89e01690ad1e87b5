//! The fake's Graph API.

use std::time::{Duration, Instant};

use axum::extract::{self, DefaultBodyLimit, Request};
use axum::http::{StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde_json::{Value, json};
use tokio::sync::watch;

use super::person::user_id;
use super::{ACCESS_TOKEN, NUMBER_ID, Shown, State, TEMPLATE, displayed, media};

const WINDOW: Duration = Duration::from_secs(24 * 3600);
const BAD_PARAMETER: Fault = Fault::Code(100);

#[derive(Clone, Copy, Debug)]
pub enum Fault {
    /// Status 400, with this error code.
    Code(u32),
    /// This status, from a proxy.
    Status(u16),
}

impl IntoResponse for Fault {
    fn into_response(self) -> Response {
        match self {
            Self::Code(code) => {
                refusal(StatusCode::BAD_REQUEST, json!({ "code": code, "message": "Refused" }))
            }
            Self::Status(status) => StatusCode::from_u16(status).expect("a status").into_response(),
        }
    }
}

pub(super) fn routes(state: watch::Sender<State>) -> Router {
    let number = format!("/v25.0/{NUMBER_ID}");
    Router::new()
        .route(
            &number,
            get(async || Json(json!({ "id": NUMBER_ID, "display_phone_number": "+1 555-010-0000" }))),
        )
        .route(&format!("{number}/messages"), post(messages))
        .route(&format!("{number}/media"), post(media::upload).layer(DefaultBodyLimit::disable()))
        .route("/v25.0/{id}", get(media::describe))
        .route("/attachments/{id}", get(media::download))
        .fallback(async || unknown_object())
        .layer(middleware::from_fn(authorize))
        .with_state(state)
}

pub(super) fn unknown_object() -> Response {
    refusal(StatusCode::BAD_REQUEST, json!({ "code": 100, "error_subcode": 33, "message": "No such object" }))
}

async fn authorize(request: Request, next: Next) -> Response {
    let bearer = request.headers().get(header::AUTHORIZATION).and_then(|it| it.to_str().ok());
    let token = bearer.and_then(|it| it.strip_prefix("Bearer ")).unwrap_or_default().to_owned();
    if token != ACCESS_TOKEN {
        let error = json!({ "code": 190, "message": format!("Malformed access token {token}") });
        refusal(StatusCode::UNAUTHORIZED, error)
    } else {
        next.run(request).await
    }
}

async fn messages(state: extract::State<watch::Sender<State>>, Json(body): Json<Value>) -> Response {
    let mut outcome = Err(BAD_PARAMETER);
    if body["messaging_product"] == "whatsapp" {
        state.send_modify(|state| {
            outcome = if body["status"] == "read" { state.mark_read(&body) } else { state.take(&body) };
        });
    }
    let attempt = state.borrow().attempts.len();
    let is_due = |state: &State| state.attempts_to_answer.is_none_or(|count| attempt <= count);
    state.subscribe().wait_for(is_due).await.expect("a sender is here");
    let date = state.borrow().now().strftime("%a, %d %b %Y %H:%M:%S GMT").to_string();
    match outcome {
        Ok(answer) => ([(header::DATE, date)], Json(answer)).into_response(),
        Err(fault) => fault.into_response(),
    }
}

impl State {
    fn mark_read(&mut self, body: &Value) -> Result<Value, Fault> {
        let mut written = self.chats.values_mut().flat_map(|chat| &mut chat.written);
        let (_, is_typing) = written.find(|(id, _)| body["message_id"] == *id).ok_or(BAD_PARAMETER)?;
        *is_typing = body["typing_indicator"]["type"] == "text";
        Ok(json!({ "success": true }))
    }

    fn take(&mut self, body: &Value) -> Result<Value, Fault> {
        self.attempts.push(Instant::now());
        self.faults.pop_front().map_or(Ok(()), Err)?;
        let callback_data = body["biz_opaque_callback_data"].clone();
        if !callback_data.is_null() {
            text_within(&callback_data, 512)?;
        }
        let message = Shown { id: self.next_id(), callback_data, ..read(self, body)? };
        let digits = match (body["to"].as_str(), body["recipient"].as_str()) {
            (Some(to), _) => to.replace(|c: char| !c.is_ascii_digit(), ""),
            (None, Some(id)) => self.chats.keys().find(|it| user_id(it) == id).ok_or(BAD_PARAMETER)?.clone(),
            (None, None) => return Err(BAD_PARAMETER),
        };

        let opened_since = Some(self.now() - WINDOW);
        let error_code = match self.chats.get_mut(&digits) {
            None => Some(131026),
            Some(chat) if message.template.is_none() && chat.last_written <= opened_since => Some(131047),
            Some(chat) => {
                chat.shown.push(message.clone());
                None
            }
        };
        self.report(&digits, &message, error_code);
        Ok(json!({ "messaging_product": "whatsapp", "messages": [{ "id": message.id }] }))
    }
}

fn read(state: &State, body: &Value) -> Result<Shown, Fault> {
    let kind = body["type"].as_str().ok_or(BAD_PARAMETER)?;
    let content = &body[kind];
    match kind {
        "text" => Ok(Shown { text: displayed(text_within(&content["body"], 4096)?), ..Shown::default() }),
        "interactive" if content["type"] == "button" => {
            let buttons = content["action"]["buttons"].as_array().filter(|all| (1..=3).contains(&all.len()));
            let buttons = buttons.ok_or(BAD_PARAMETER)?.iter().map(|button| {
                let reply = &button["reply"];
                Ok((text_within(&reply["title"], 20)?.to_owned(), text_within(&reply["id"], 256)?.to_owned()))
            });
            let text = displayed(text_within(&content["body"]["text"], 1024)?);
            Ok(Shown { text, buttons: buttons.collect::<Result<_, Fault>>()?, ..Shown::default() })
        }
        "image" | "video" | "audio" | "document" => {
            Ok(Shown { file: Some(state.file_in(kind, content).ok_or(BAD_PARAMETER)?), ..Shown::default() })
        }
        "template" if content["name"] == TEMPLATE && content["language"]["code"] == "en_US" => {
            Ok(Shown { template: Some(TEMPLATE.to_owned()), ..Shown::default() })
        }
        "template" => Err(Fault::Code(132001)),
        _ => Err(BAD_PARAMETER),
    }
}

fn text_within(value: &Value, limit: usize) -> Result<&str, Fault> {
    value
        .as_str()
        .filter(|text| !text.trim().is_empty() && text.chars().count() <= limit)
        .ok_or(BAD_PARAMETER)
}

pub(super) fn refusal(status: StatusCode, error: Value) -> Response {
    (status, Json(json!({ "error": error }))).into_response()
}
