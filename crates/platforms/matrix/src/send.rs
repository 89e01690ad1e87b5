//! Messages, edits and the typing indicator. The SDK encrypts them where the room asks for it.

use std::time::Duration;

use async_trait::async_trait;
use jiff::Timestamp;
use matrix_sdk::ruma::api::client::typing::create_typing_event::v3 as typing;
use matrix_sdk::ruma::{EventId, OwnedEventId, TransactionId};
use matrix_sdk::{Room, RoomState};
use serde_json::Value;
use tenax_adapter::{Editor, SendError, Sent, Typing};
use tenax_core::inbound::Choice;
use tenax_core::outbound::{Kind, Piece};

use crate::address::Address;
use crate::failure::Failure;
use crate::wire::RoomEvent;
use crate::{Matrix, content};

const MESSAGE: &str = "m.room.message";
/// The least time between two previews. An edit is an event, of which Synapse by default allows one in five
/// seconds.
const EDIT_PACE: Duration = Duration::from_secs(6);
const TYPING_LASTS: Duration = Duration::from_secs(30);
const TYPING_RENEWAL: Duration = Duration::from_secs(20);

impl Matrix {
    pub(crate) async fn send_piece(&self, address: &Address, piece: &Piece) -> Result<Sent, SendError> {
        let room = self.room(address).await?;
        let content = content::message(piece, address.thread.as_deref());
        let id = put_piece(&room, content, piece).await?;
        let mut at = Timestamp::now();
        if let Kind::Request(_) = piece.kind {
            // Only a request's time is compared with that of an answer, and so worth asking for.
            at = RoomEvent::fetch(&room, &id).await.ok().flatten().map_or(at, |event| event.at);
            offer_choices(&room, &id, piece).await;
        }
        Ok(Sent { id: id.to_string(), at })
    }

    pub(crate) async fn room(&self, address: &Address) -> Result<Room, SendError> {
        let synced = tokio::time::timeout(self.timeout, self.synced.wait()).await;
        let client = synced.map_err(|_| SendError::Transient("Matrix is not connected yet".to_owned()))?;
        match client.get_room(&address.room) {
            Some(room) if room.state() == RoomState::Joined => Ok(room),
            Some(room) if room.state() == RoomState::Invited => {
                Err(SendError::Transient(format!("the bot has not joined the room {} yet", address.room)))
            }
            _ => {
                Err(SendError::Unreachable(format!("the bot is not in the room {}; invite it", address.room)))
            }
        }
    }
}

/// Sends a piece's event. The server takes a transaction id once, so a repeat makes no second message.
pub(crate) async fn put_piece(room: &Room, content: Value, piece: &Piece) -> Result<OwnedEventId, SendError> {
    match put(room, MESSAGE, content, &piece.id.to_string()).await {
        // If the bot was removed, the next sync says so, and the next attempt finds the room gone.
        Err(failure @ Failure::Refused { status: 403, .. }) => Err(SendError::Transient(format!(
            "{failure}; invite the bot again, or give it a role that may send messages"
        ))),
        sent => Ok(sent?),
    }
}

async fn put(room: &Room, kind: &str, content: Value, transaction: &str) -> Result<OwnedEventId, Failure> {
    Ok(room.send_raw(kind, content).with_transaction_id(transaction.into()).await?.response.event_id)
}

/// Adds reactions to a request, which a person need only click. The request can be answered without them.
async fn offer_choices(room: &Room, request: &EventId, piece: &Piece) {
    for choice in Choice::ALL {
        let transaction = format!("{}-{}", piece.id, choice.label());
        if let Err(failure) = put(room, "m.reaction", content::reaction(request, choice), &transaction).await
        {
            return tracing::warn!("could not add reactions to a request for approval: {failure}");
        }
    }
}

fn event_id(message: &str) -> Result<OwnedEventId, SendError> {
    message.parse().map_err(|_| SendError::Permanent(format!("`{message}` is not a Matrix event's id")))
}

#[async_trait]
impl Editor for Matrix {
    fn pace(&self, _chat: &str) -> Duration {
        EDIT_PACE
    }

    /// Replaces a message's text. A request loses its legend. Its reactions stay: taking them back would
    /// use up the rate limit.
    async fn edit(&self, chat: &str, message: &str, text: &str) -> Result<(), SendError> {
        let room = self.room(&chat.parse()?).await?;
        put(&room, MESSAGE, content::edit(&event_id(message)?, text), TransactionId::new().as_str()).await?;
        Ok(())
    }

    async fn delete(&self, chat: &str, message: &str) -> Result<(), SendError> {
        let room = self.room(&chat.parse()?).await?;
        room.redact(&event_id(message)?, None, None).await.map_err(Failure::from)?;
        Ok(())
    }
}

#[async_trait]
impl Typing for Matrix {
    fn renew_every(&self) -> Duration {
        TYPING_RENEWAL
    }

    /// Sets the typing indicator by a call of its own, since the SDK's lasts only four seconds.
    async fn set(&self, chat: &str, working: bool) -> Result<(), SendError> {
        let room = self.room(&chat.parse()?).await?;
        let state = if working {
            typing::Typing::Yes(typing::TypingInfo::new(TYPING_LASTS))
        } else {
            typing::Typing::No
        };
        let request = typing::Request::new(room.own_user_id().to_owned(), room.room_id().to_owned(), state);
        room.client().send(request).await.map_err(Failure::from)?;
        Ok(())
    }
}
