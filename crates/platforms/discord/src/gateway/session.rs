//! What it takes to resume, kept as a cursor so that a restart can too.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use serde_json::json;
use serenity::all::{GatewayIntents, UserId};
use tenax_adapter::{Cursor, Inbox, InboxError};
use url::Url;

use crate::bot::Bot;
use crate::wire::Ready;

const CURSOR: &str = "session";

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Session {
    pub id: String,
    pub url: Url,
    /// The number of the last stored event. Every event up to this one is stored.
    pub sequence: u64,
    user: UserId,
    intents: GatewayIntents,
}

impl Session {
    pub fn new(ready: Ready, bot: &Bot) -> Self {
        let Ready { session_id: id, resume_gateway_url: url } = ready;
        Self { id, url, sequence: 0, user: bot.user, intents: bot.intents }
    }

    /// Loads the saved session, if it can be resumed. A session keeps the intents that it began with, so
    /// one from before they changed won't do.
    pub fn load(cursors: &HashMap<String, String>, bot: &Bot) -> Option<Self> {
        let session: Self = serde_json::from_str(cursors.get(CURSOR)?).ok()?;
        (session.user == bot.user && session.intents == bot.intents).then_some(session)
    }

    pub async fn save(&self, inbox: &dyn Inbox) -> Result<(), InboxError> {
        store(inbox, json!(self).to_string()).await
    }

    pub async fn forget(inbox: &dyn Inbox) -> Result<(), InboxError> {
        store(inbox, String::new()).await
    }
}

async fn store(inbox: &dyn Inbox, value: String) -> Result<(), InboxError> {
    inbox.accept(Vec::new(), Some(Cursor { name: CURSOR.to_owned(), value })).await
}
