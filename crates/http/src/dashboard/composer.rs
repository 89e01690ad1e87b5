//! The box in which a message is written, and the stream that tells a conversation's page of news.

use askama::Template;
use askama::filters::HtmlSafe;
use tenax_core::ids::ChatKey;
use tenax_core::session::Session;
use tenax_gateway::Gateway;

use super::page::encoded;

#[derive(Template)]
#[template(path = "parts/composer.html")]
pub(super) struct Composer {
    /// The address to which messages are posted.
    action: String,
    /// A draft is kept under its name.
    chat: ChatKey,
}

impl HtmlSafe for Composer {}

impl Composer {
    pub fn of_chat(chat: &ChatKey) -> Self {
        Self { action: format!("/api/chats/{}/messages", encoded(chat)), chat: chat.clone() }
    }

    /// Returns `None` for a session that takes no messages.
    pub fn of_session(session: &Session) -> Option<Self> {
        let action = format!("/api/sessions/{}/messages", session.id);
        session.is_current.then(|| Self { action, chat: session.chat.clone() })
    }
}

/// Returns the address of the stream that tells most about a session. Only a chat's has each word of a reply.
pub(super) fn events_of(gateway: &Gateway, session: &Session) -> String {
    match session.is_current && gateway.serves(&session.chat) {
        true => format!("/api/chats/{}/events", encoded(&session.chat)),
        false => "/api/events".to_owned(),
    }
}
