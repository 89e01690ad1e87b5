//! One route, and what it makes of a delivery.

use axum::http::HeaderMap;
use jiff::Timestamp;

use tenax_core::command::Command;
use tenax_core::ids::ChatKey;
use tenax_core::inbound::{Event, Inbound, MAX_MESSAGE_BYTES, Order, Signal};
use tenax_core::wait::OUTSIDE_DATA_BYTES;

use crate::callback::Callback;
use crate::filter::Filter;
use crate::prompt::Prompt;
use crate::refusal::Refusal;
use crate::template::{Context, Rendered, Template};
use crate::tree::Json;
use crate::verify::{Verifier, digest};
use crate::{PLATFORM, payload};

const LONGEST_SESSION_KEY: usize = 4096;
const LONGEST_PLAIN_NAME: usize = 128;

pub(crate) struct Route {
    pub name: String,
    pub verifier: Verifier,
    pub filter: Filter,
    pub purpose: Purpose,
    /// The template of the session key. Deliveries for which this gives the same key share a session.
    pub session: Option<Template>,
    pub tools: Vec<String>,
    /// Where results go. Without one, results are only stored.
    pub destination: Option<Destination>,
}

pub(crate) enum Purpose {
    Prompt(Prompt),
    /// The body's `text` is taken as if a person had typed it.
    Commands,
    Wake(Template),
}

pub(crate) enum Destination {
    Chat(ChatKey),
    Callback(Callback),
}

pub(crate) enum Decision {
    Act(Box<Inbound>),
    Ignore { reason: String },
}

impl Route {
    pub fn decide(&self, headers: &HeaderMap, body: &[u8], now: Timestamp) -> Result<Decision, Refusal> {
        self.verifier.verify(headers, body, now)?;
        let payload = payload::parse(headers, body)?;
        let event_type = self.verifier.event_type(headers, &payload);
        if let Some(reason) = self.filter.reason_to_ignore(event_type, &payload) {
            return Ok(Decision::Ignore { reason });
        }
        let context = Context::new(event_type, &payload);
        let event = match &self.purpose {
            Purpose::Prompt(prompt) => Event::Order(prompt.order(&context)?),
            Purpose::Commands => Event::Order(typed(&payload)?),
            Purpose::Wake(template) => Event::Signal(Signal {
                source: self.name.clone(),
                fields: payload::fields(&payload),
                text: template.render(&context, OUTSIDE_DATA_BYTES)?.text,
            }),
        };
        let delivery = self.address(&self.verifier.delivery_id(headers, body, &payload));
        let address = match &self.session {
            Some(template) => self.address(&session_key(template, &context)?),
            None => delivery.clone(),
        };
        Ok(Decision::Act(Box::new(Inbound { chat: ChatKey::new(PLATFORM, address), key: delivery, event })))
    }

    /// Returns the chat address for a name. An address is shown in logs and lists, so a name that is long
    /// or odd gives way to its digest.
    fn address(&self, name: &str) -> String {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_.:/#".contains(c);
        if name.len() <= LONGEST_PLAIN_NAME && name.chars().all(is_plain) {
            format!("{}/{name}", self.name)
        } else {
            format!("{}/~{}", self.name, digest(name.as_bytes()))
        }
    }
}

fn session_key(template: &Template, context: &Context) -> Result<String, Refusal> {
    match template.render(context, LONGEST_SESSION_KEY)? {
        Rendered { is_cut: true, .. } => Err(template.refusal("it comes to over 4 KB")),
        Rendered { text, .. } if text.is_empty() => Err(template.refusal("it comes out empty")),
        Rendered { text, .. } => Ok(text),
    }
}

fn typed(payload: &Json) -> Result<Order, Refusal> {
    match payload.string("text").map(str::trim) {
        None | Some("") => Err(Refusal::BadBody(
            r#"this route takes a message or a command as `text`, as in {"text": "/goal status"}"#.into(),
        )),
        Some(text) if text.len() > MAX_MESSAGE_BYTES => {
            Err(Refusal::TooLarge("`text` is over 1 MB; send less"))
        }
        Some(text) => {
            Ok(Command::parse(text).map_or_else(|| Order::Message(text.to_owned()), Order::Command))
        }
    }
}
