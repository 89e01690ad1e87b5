//! `POST /webhooks/<route>`: store, then acknowledge.

use std::sync::Arc;

use axum::body::Body;
use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Json, Router};
use jiff::Timestamp;
use serde::Serialize;
use tenax_adapter::{Fate, Inbox, Offered};
use tenax_core::ids::ChatKey;
use tenax_core::inbound::{Event, Inbound};
use tenax_core::text::headline;
use tokio::sync::Semaphore;
use tracing::{debug, error, warn};

use crate::body::{LargeBodyPermits, Upload};
use crate::refusal::Refusal;
use crate::route::{Decision, Route};
use crate::{PLATFORM, Webhook};

/// The most deliveries of one route that may wait for the agent.
const MAX_WAITING: u32 = 100;
/// The most bodies that are parsed at once. It bounds the memory of a burst, and leaves room beside the
/// two large bodies that may be among them.
const MAX_PARSING: usize = 4;
/// The longest reason that is kept, since a reason can quote the payload.
const REASON_CHARS: usize = 200;

struct Receiver {
    webhook: Arc<Webhook>,
    inbox: Arc<dyn Inbox>,
    large_bodies: LargeBodyPermits,
    parsing: Arc<Semaphore>,
}

#[derive(Debug, Serialize)]
#[serde(tag = "status", rename_all = "lowercase")]
enum Receipt {
    Accepted {
        /// The chat that got the work. A signal has none.
        #[serde(skip_serializing_if = "Option::is_none")]
        chat: Option<ChatKey>,
    },
    Duplicate,
    Ignored {
        reason: String,
    },
}

pub(crate) fn router(webhook: Arc<Webhook>, inbox: Arc<dyn Inbox>) -> Router {
    let receiver = Receiver {
        webhook,
        inbox,
        large_bodies: LargeBodyPermits::default(),
        parsing: Arc::new(Semaphore::new(MAX_PARSING)),
    };
    Router::new()
        .route("/webhooks/{route}", post(handle))
        .route("/webhooks/{route}/", post(handle))
        .with_state(Arc::new(receiver))
}

async fn handle(
    State(receiver): State<Arc<Receiver>>,
    Path(name): Path<String>,
    headers: HeaderMap,
    body: Body,
) -> Result<Receipt, Refusal> {
    let mut upload = Upload::new(body);
    let outcome = match receiver.webhook.routes.get(&name) {
        _ if receiver.webhook.faults.has(&name) => Err(Refusal::SwitchedOff),
        Some(route) => receiver.receive(route, headers, &mut upload).await,
        None => Err(Refusal::UnknownRoute),
    };
    upload.discard();
    match &outcome {
        Ok(receipt) => debug!(route = name, ?receipt, "a delivery came"),
        Err(refusal) => debug!(route = name, %refusal, "a delivery came"),
    }
    receiver.webhook.recent.record(&name, fate_of(&outcome));
    outcome
}

fn fate_of(outcome: &Result<Receipt, Refusal>) -> Fate {
    match outcome {
        Ok(Receipt::Accepted { chat }) => chat.clone().map_or(Fate::Signalled, Fate::Accepted),
        Ok(Receipt::Duplicate) => Fate::Duplicate,
        Ok(Receipt::Ignored { reason }) => Fate::Ignored(headline(reason, REASON_CHARS)),
        Err(refusal) => Fate::Refused(headline(&refusal.to_string(), REASON_CHARS)),
    }
}

impl Receiver {
    async fn receive(
        &self,
        route: &Arc<Route>,
        headers: HeaderMap,
        upload: &mut Upload,
    ) -> Result<Receipt, Refusal> {
        let (body, decider) = (upload.read(&self.large_bodies).await?, route.clone());
        let permit = self.parsing.clone().acquire_owned().await;
        // Hashing and parsing 25 MB would stall every chat that shares the thread.
        let deciding = tokio::task::spawn_blocking(move || {
            let _permit = permit;
            decider.decide(&headers, body.bytes(), Timestamp::now())
        });
        let outcome = match deciding.await.unwrap_or(Err(Refusal::NotStored)) {
            // Only a verified sender gets further, so a stranger can't fill the log.
            Err(refusal) if refusal.status() == StatusCode::UNAUTHORIZED => return Err(refusal),
            Err(refusal) => Err(refusal),
            Ok(Decision::Ignore { reason }) => Ok(Receipt::Ignored { reason }),
            Ok(Decision::Act(inbound)) => self.store(route, *inbound).await,
        };
        self.inbox.heard();
        outcome.inspect_err(|refusal| warn!(route = route.name, "refused a verified delivery: {refusal}"))
    }

    async fn store(&self, route: &Route, inbound: Inbound) -> Result<Receipt, Refusal> {
        let chat = matches!(inbound.event, Event::Order(_)).then(|| inbound.chat.clone());
        match self.inbox.offer(inbound, ChatKey::new(PLATFORM, &route.name), MAX_WAITING).await {
            Ok(Offered::Taken) => Ok(Receipt::Accepted { chat }),
            Ok(Offered::SeenBefore) => Ok(Receipt::Duplicate),
            Ok(Offered::NoRoom) => Err(Refusal::Full),
            Err(cause) => {
                error!(route = route.name, "{cause}");
                Err(Refusal::NotStored)
            }
        }
    }
}

impl IntoResponse for Receipt {
    fn into_response(self) -> Response {
        let status =
            if matches!(self, Self::Accepted { .. }) { StatusCode::ACCEPTED } else { StatusCode::OK };
        (status, Json(self)).into_response()
    }
}
