//! The edges of the daemon: connections, what came by webhook and what could not be sent.

use askama::Template;
use axum::extract::State;
use tenax_gateway::{Connection, FailedSend, Fate, Gateway, Health, Selection};

use super::card::Standing;
use super::figures::{When, with_code};
use super::page::{Cursor, Rendered, render};
use super::sessions::Row;
use crate::api::Paged;
use crate::extract::Query;

const WEBHOOK: &str = "webhook";
const SESSIONS: i64 = 8;
const FAILED_SENDS: i64 = 20;

#[derive(Template)]
#[template(path = "platforms.html")]
struct PlatformsPage {
    platforms: Vec<Platform>,
    /// Why each webhook route that is switched off can't work.
    faults: Vec<String>,
    deliveries: Vec<Delivery>,
    sessions: Paged<Row>,
    failed: Paged<FailedSend>,
}

struct Platform {
    name: &'static str,
    standing: Standing,
    error: Option<String>,
    last_heard: Option<When>,
    last_error: Option<(When, String)>,
}

struct Delivery {
    at: When,
    route: String,
    standing: Standing,
    detail: String,
}

pub(super) async fn show(State(gateway): State<Gateway>, Query(cursor): Query<Cursor>) -> Rendered {
    let overview = gateway.overview();
    let (newest, page) = (Cursor::default().page(SESSIONS), cursor.page(FAILED_SENDS));
    let sessions = gateway.records().sessions(Selection::OnPlatform(WEBHOOK), newest).await?;
    render(PlatformsPage {
        platforms: gateway.health().into_iter().map(Into::into).collect(),
        faults: gateway.faults(WEBHOOK),
        deliveries: gateway.deliveries(WEBHOOK).into_iter().map(Into::into).collect(),
        sessions: Paged::of(sessions, newest, |listed| listed.session.id.0),
        failed: Paged::of(overview.failed_sends(page).await?, page, |send| send.id.0),
    })
}

impl From<Health> for Platform {
    fn from(Health { platform, connection, last_heard, last_error }: Health) -> Self {
        let (tone, label, error) = match connection {
            Connection::Connected => ("achieved", "Connected", None),
            Connection::Connecting => ("waiting", "Connecting", None),
            Connection::Retrying(cause) => ("approval", "Retrying", Some(cause)),
            Connection::Failed(cause) => ("blocked", "Failed", Some(cause)),
        };
        let (last_heard, last_error) =
            (last_heard.map(When), last_error.map(|(at, cause)| (When(at), cause)));
        Self { name: platform, standing: Standing { tone, label }, error, last_heard, last_error }
    }
}

impl From<tenax_gateway::Delivery> for Delivery {
    fn from(tenax_gateway::Delivery { at, route, fate }: tenax_gateway::Delivery) -> Self {
        let (tone, label, detail) = match fate {
            Fate::Accepted(chat) => ("achieved", "Accepted", format!("in the chat {chat}")),
            Fate::Signalled => ("waiting", "Signal", "passed to any goal that waits for it".to_owned()),
            Fate::Duplicate => ("paused", "Duplicate", "it had come before".to_owned()),
            Fate::Ignored(reason) => ("paused", "Filtered out", reason),
            Fate::Refused(reason) => ("blocked", "Refused", reason),
        };
        Self { at: When(at), route, standing: Standing { tone, label }, detail }
    }
}
