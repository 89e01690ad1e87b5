//! Where an adapter hands over what it receives.

use std::collections::HashMap;

use async_trait::async_trait;
use tenax_core::ids::ChatKey;
use tenax_core::inbound::Inbound;

use crate::InboxError;

/// The gateway, as one adapter sees it.
#[async_trait]
pub trait Inbox: Send + Sync {
    /// Commits the events, in order, and then the cursor. It never waits for a turn. An event
    /// that was seen before or that comes from a stranger counts as accepted. Keys are forgotten
    /// after 30 days, so only a cursor keeps an older event from being taken twice.
    async fn accept(&self, events: Vec<Inbound>, cursor: Option<Cursor>) -> Result<(), InboxError>;

    /// Commits one event unless `limit` messages already wait for their turns in `group` and the
    /// chats within it. For a sender that can be told to come back later.
    async fn offer(&self, event: Inbound, group: ChatKey, limit: u32) -> Result<Offered, InboxError>;

    /// Returns whether the person is listed or paired. It serves for what is no event, such as an
    /// invitation.
    async fn admits(&self, user_id: &str) -> Result<bool, InboxError>;

    /// Returns the newest value of each cursor that this platform has committed.
    async fn cursors(&self) -> Result<HashMap<String, String>, InboxError>;

    /// Marks the platform as connected. Call it whenever the service shows that it is there: an empty poll
    /// and a heartbeat count.
    fn heard(&self);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Offered {
    Taken,
    SeenBefore,
    /// Too many events are waiting. Nothing was stored, so the event may be offered again.
    NoRoom,
}

/// A position that an adapter needs after a restart, such as the last message seen in a channel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cursor {
    pub name: String,
    /// The position, in any form. An empty value forgets the cursor.
    pub value: String,
}
