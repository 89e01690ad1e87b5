//! The fake's Messages resource.

use std::collections::HashMap;
use std::time::Instant;

use axum::extract::{self, Query, Request};
use axum::http::{StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Form, Json, Router};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use jiff::Timestamp;
use serde_json::{Value, json};
use tenax_adapter::fake::respond;
use tokio::sync::watch;
use url::form_urlencoded;

use super::{ACCOUNT_SID, AUTH_TOKEN, NUMBER, State, Text, media};

/// The texts on a page. It is far below Twilio's, so that a few texts need several pages.
const PAGE_SIZE: usize = 3;

type Shared = extract::State<watch::Sender<State>>;
type Parameters = HashMap<String, String>;

#[derive(Clone, Copy, Debug)]
pub enum Fault {
    RateLimit {
        seconds: u64,
    },
    /// Status 400, with this error code.
    Code(u32),
    /// This status, from a proxy.
    Status(u16),
}

pub(super) fn routes(state: watch::Sender<State>) -> Router {
    let files = format!("/2010-04-01/Accounts/{ACCOUNT_SID}/Messages/{{sid}}/Media");
    Router::new()
        .route(&path(), get(list).post(create))
        .route(&format!("{files}.json"), get(media::list))
        .route(&format!("{files}/{{media_sid}}"), get(media::redirect))
        .layer(middleware::from_fn(authenticate))
        .route("/storage/{sid}/{media_sid}", get(media::download))
        .with_state(state)
}

fn path() -> String {
    format!("/2010-04-01/Accounts/{ACCOUNT_SID}/Messages.json")
}

async fn authenticate(request: Request, next: Next) -> Response {
    let expected = format!("Basic {}", BASE64_STANDARD.encode(format!("{ACCOUNT_SID}:{AUTH_TOKEN}")));
    match request.headers().get(header::AUTHORIZATION) {
        Some(given) if *given == *expected => next.run(request).await,
        _ => refusal(StatusCode::UNAUTHORIZED, 20003),
    }
}

async fn create(extract::State(state): Shared, Form(form): Form<Parameters>) -> Response {
    let mut answer = Response::default();
    state.send_modify(|state| {
        state.attempts.push(Instant::now());
        answer = match state.faults.pop_front().map_or_else(|| state.take(&form).map_err(Fault::Code), Err) {
            Ok(text) => (StatusCode::CREATED, Json(resource(&text))).into_response(),
            Err(Fault::Code(code)) => refusal(StatusCode::BAD_REQUEST, code),
            Err(Fault::Status(status)) => StatusCode::from_u16(status).expect("a status").into_response(),
            Err(Fault::RateLimit { seconds }) => {
                ([(header::RETRY_AFTER, seconds)], refusal(StatusCode::TOO_MANY_REQUESTS, 20429))
                    .into_response()
            }
        };
    });
    answer
}

impl State {
    fn take(&mut self, form: &Parameters) -> Result<Text, u32> {
        let [from, to, body, status_url] =
            ["From", "To", "Body", "StatusCallback"].map(|name| form.get(name).map_or("", String::as_str));
        let is_number = to.strip_prefix('+').is_some_and(|digits| digits.parse::<u64>().is_ok());
        let rules = [
            (from == NUMBER, 21606),
            (is_number, 21211),
            (!body.is_empty(), 21602),
            (body.encode_utf16().count() <= 1600, 21617),
            (!self.opted_out.contains(to), 21610),
        ];
        match rules.into_iter().find(|(is_kept, _)| !is_kept) {
            Some((_, code)) => Err(code),
            None => Ok(self.record(from, to, body, Some(status_url.parse().map_err(|_| 21609u32)?))),
        }
    }
}

async fn list(extract::State(state): Shared, Query(mut query): Query<Parameters>) -> Response {
    let Ok(since) = query.get("DateSent>").map(|date| date.parse::<Timestamp>()).transpose() else {
        return refusal(StatusCode::BAD_REQUEST, 20001);
    };
    let state = state.borrow();
    let is_wanted = |text: &&Text| {
        query.get("To").is_none_or(|to| *to == text.to)
            && query.get("PageToken").is_none_or(|last_shown| text.sid < *last_shown)
            && since.is_none_or(|since| text.created >= since)
    };
    let mut texts = state.log.iter().rev().filter(is_wanted);
    let page: Vec<_> = texts.by_ref().take(PAGE_SIZE).collect();
    let next_page_uri = texts.next().and(page.last()).map(|last| {
        query.insert("PageToken".to_owned(), last.sid.clone());
        format!(
            "{}?{}",
            path(),
            form_urlencoded::Serializer::new(String::new()).extend_pairs(&query).finish()
        )
    });
    let messages: Vec<_> = page.into_iter().map(resource).collect();
    respond(json!({ "messages": messages, "next_page_uri": next_page_uri }))
}

fn resource(text: &Text) -> Value {
    let (direction, status) =
        if text.status_url.is_some() { ("outbound-api", "queued") } else { ("inbound", "received") };
    json!({
        "account_sid": ACCOUNT_SID,
        "sid": text.sid,
        "from": text.from,
        "to": text.to,
        "body": text.body,
        "direction": direction,
        "status": status,
        "num_media": text.media.len().to_string(),
        "num_segments": text.segments().to_string(),
        "error_code": null,
        "date_created": text.created.strftime("%a, %d %b %Y %H:%M:%S +0000").to_string(),
    })
}

pub(super) fn refusal(status: StatusCode, code: u32) -> Response {
    (status, Json(json!({ "code": code, "message": "Refused", "status": status.as_u16() }))).into_response()
}
