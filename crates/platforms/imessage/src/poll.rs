//! Reading the Mac's history, again and again.

use std::convert::Infallible;

use serde_json::json;
use serde_json::value::RawValue;
use tenax_adapter::{ConnectionError, Inbox};
use tokio::time::{sleep, timeout};

use crate::IMessage;
use crate::intake::{self, Identity};
use crate::position::Position;

const PAGE: usize = 200;

pub(crate) async fn forever(imessage: &IMessage, inbox: &dyn Inbox) -> Result<Infallible, ConnectionError> {
    let me: Identity = imessage.api.get(&["server", "info"]).await?;
    let mut position = Position::load(inbox).await?;
    let hints = match &imessage.hints {
        Some(hints) if hints.register(&imessage.api).await? => Some(hints),
        _ => None,
    };
    loop {
        poll(imessage, inbox, &me, &mut position).await?;
        inbox.heard();
        match hints {
            Some(hints) => {
                timeout(imessage.timing.between_polls_with_hints, hints.next()).await.unwrap_or(())
            }
            None => sleep(imessage.timing.between_polls).await,
        }
    }
}

/// Reads and stores the new messages. After an error `position` is ahead of what is stored, and must be
/// loaded again.
async fn poll(
    imessage: &IMessage,
    inbox: &dyn Inbox,
    me: &Identity,
    position: &mut Position,
) -> Result<(), ConnectionError> {
    position.clamp(imessage.api.clock.now());
    let mut query = json!({
        "after": position.from,
        "sort": "ASC",
        "limit": PAGE,
        "with": ["chat", "attachment", "attributed-body"],
        // The bot's own messages would carry the position past those that wait for a Mac that is offline.
        "where": [{ "statement": "message.is_from_me = :mine", "args": { "mine": 0 } }],
    });
    for offset in (0..).step_by(PAGE) {
        query["offset"] = json!(offset);
        let rows: Vec<Box<RawValue>> = imessage.api.post(&["message", "query"], &query).await?;
        let new: Vec<&str> = rows.iter().map(|row| row.get()).filter(|row| position.note(row)).collect();
        if !new.is_empty() {
            let mut events = Vec::new();
            for row in new {
                events.extend(intake::read(&imessage.api, me, row).await?);
            }
            position.advance(imessage.api.clock.now());
            inbox.accept(events, Some(position.cursor())).await?;
        }
        if rows.len() < PAGE {
            break;
        }
    }
    // A position that has moved back is stored only now, when all of the old history has been noted.
    if position.has_moved_back() {
        inbox.accept(Vec::new(), Some(position.cursor())).await?;
    }
    Ok(())
}
