//! Joining the rooms that admitted people invite the bot to, and declining all others.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use matrix_sdk::ruma::OwnedRoomId;
use matrix_sdk::ruma::api::client::membership::leave_room;
use matrix_sdk::{Client, Room};
use tenax_adapter::Inbox;

use crate::failure::Failure;

/// The wait before an invitation is tried again. A room on a server that is down must not slow every sync.
const RETRY_AFTER: Duration = Duration::from_secs(120);

/// The invitations that could not be answered lately. The SDK's store lists an invitation until it is
/// answered, so a crash loses none.
#[derive(Default)]
pub(crate) struct Invitations {
    failed: HashMap<OwnedRoomId, Instant>,
}

impl Invitations {
    pub async fn answer_all(&mut self, client: &Client, inbox: &dyn Inbox) {
        self.failed.retain(|_, at| at.elapsed() < RETRY_AFTER);
        for room in client.invited_rooms() {
            if !self.failed.contains_key(room.room_id())
                && let Err(failure) = Box::pin(answer(&room, inbox)).await
            {
                tracing::warn!(room = %room.room_id(), "could not answer a Matrix invitation: {failure}");
                self.failed.insert(room.room_id().to_owned(), Instant::now());
            }
        }
    }
}

async fn answer(room: &Room, inbox: &dyn Inbox) -> Result<(), Failure> {
    let inviter = room.invite_details().await?.inviter_id;
    if inbox.admits(inviter.as_str()).await? {
        room.join().await?;
        tracing::info!(room = %room.room_id(), "joined a Matrix room at the invitation of {inviter}");
    } else {
        // `Room::leave` would also leave whichever room the stranger names as this one's predecessor.
        room.client().send(leave_room::v3::Request::new(room.room_id().to_owned())).await?;
        tracing::warn!(
            "declined a Matrix invitation from {inviter}; to let them in, add that id to \
             MATRIX_ALLOWED_USERS, reload Tenax and have them invite the bot again"
        );
    }
    Ok(())
}
