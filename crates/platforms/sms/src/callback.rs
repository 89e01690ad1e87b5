//! `/webhooks/sms`, where Twilio posts people's texts and what became of ours.

use std::sync::{Arc, Once};

use axum::Router;
use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, RawQuery, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use secrecy::{ExposeSecret, SecretString};
use tenax_adapter::Inbox;
use tenax_core::ids::{ChatKey, PieceId};
use tenax_core::inbound::{Event, Inbound};
use url::{Url, form_urlencoded};

use crate::failure::Code;
use crate::files::{MAX_FILES, attachment};
use crate::incoming::Incoming;
use crate::signature::{self, Fields};
use crate::{PLATFORM, Sms};

pub(crate) const PATH: &str = "/webhooks/sms";
const MAX_BODY_BYTES: usize = 64 << 10;
/// The query parameter by which a status names its piece.
const PIECE: &str = "piece";
/// The URL fragment that asks Twilio for more retries. By default Twilio tries again only once, and only if
/// it could not connect.
const MORE_RETRIES: &str = "rc=5&rp=all";
const BAD_SIGNATURE: &str = "the signature is wrong; check that SMS_WEBHOOK_URL is exactly the address that Twilio \
                             calls, and that TWILIO_ACCOUNT_SID and TWILIO_AUTH_TOKEN are the account's own";

pub(crate) struct Endpoint {
    /// The address that Twilio calls. Behind a proxy a request does not show it, and headers that claim to
    /// are anybody's to write.
    public_url: Url,
    account: String,
    token: SecretString,
    /// A guard that lets the warning be logged only once, since anybody can send a bad request.
    warned: Once,
}

impl Endpoint {
    pub fn new(public_url: Url, account: String, token: SecretString) -> Self {
        Self { public_url, account, token, warned: Once::new() }
    }

    pub fn status_url(&self, piece: PieceId) -> Url {
        let mut url = self.public_url.clone();
        url.query_pairs_mut().append_pair(PIECE, &piece.to_string());
        url.set_fragment(Some(MORE_RETRIES));
        url
    }
}

pub(crate) fn routes(sms: Arc<Sms>, inbox: Arc<dyn Inbox>) -> Router {
    let route = post(receive).layer(DefaultBodyLimit::max(MAX_BODY_BYTES));
    Router::new().route(PATH, route).with_state((sms, inbox))
}

async fn receive(
    State((sms, inbox)): State<(Arc<Sms>, Arc<dyn Inbox>)>,
    RawQuery(query): RawQuery,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let Endpoint { public_url, account, token, warned } = &sms.endpoint;
    let mut called = public_url.clone();
    called.set_query(query.as_deref());
    let fields: Fields = form_urlencoded::parse(&body).into_owned().collect();
    let signature = headers.get("x-twilio-signature").and_then(|it| it.to_str().ok()).unwrap_or_default();
    let is_ours =
        fields.iter().any(|(name, value)| name == "AccountSid" && value.eq_ignore_ascii_case(account));
    if !(is_ours && signature::is_valid(signature, token.expose_secret(), &called, &fields)) {
        warned.call_once(|| tracing::warn!("a request to {PATH} was refused: {BAD_SIGNATURE}"));
        return (StatusCode::UNAUTHORIZED, BAD_SIGNATURE).into_response();
    }
    match inbox.accept(Vec::from_iter(read(&sms, &called, &fields)), None).await {
        // Twilio would text the person whatever else stood here.
        Ok(()) => ([(header::CONTENT_TYPE, "text/xml")], "<Response/>").into_response(),
        Err(error) => {
            tracing::warn!("turning a request from Twilio away: {error}");
            sms.store_failed.notify_one();
            StatusCode::SERVICE_UNAVAILABLE.into_response()
        }
    }
}

fn read(sms: &Sms, called: &Url, fields: &Fields) -> Option<Inbound> {
    let field =
        |wanted: &str| fields.iter().find(|(name, _)| name == wanted).map(|(_, value)| value.as_str());
    let text = |name| field(name).unwrap_or_default();
    let file = |index: usize| {
        let url = field(&format!("MediaUrl{index}")).unwrap_or_default();
        let media_sid = url.rsplit('/').next().unwrap_or_default();
        attachment(text("MessageSid"), media_sid, field(&format!("MediaContentType{index}")))
    };
    let piece = called.query_pairs().find(|(name, _)| name == PIECE).and_then(|(_, id)| id.parse().ok());
    match (piece, field("MessageStatus"), field("Body")) {
        (Some(piece), Some("failed" | "undelivered"), _) => Some(Inbound {
            chat: ChatKey::new(PLATFORM, text("To")),
            key: format!("{} bounced", text("MessageSid")),
            event: Event::Bounced(Code(text("ErrorCode").parse().unwrap_or_default()).bounce(piece)),
        }),
        (Some(_), ..) => None,
        (None, None | Some("received"), Some(body)) => Incoming {
            sid: text("MessageSid"),
            from: text("From"),
            to: text("To"),
            body,
            files: (0..text("NumMedia").parse().unwrap_or(0).min(MAX_FILES)).map(file).collect(),
            opts_out: text("OptOutType") == "STOP",
            written_at: sms.api.clock.now(),
        }
        .read(&sms.number),
        (None, ..) => {
            tracing::info!("skipping a request from Twilio that is neither a text nor a status of ours");
            None
        }
    }
}
