//! Telling chats that nothing can be stored.
//!
//! The outbox is out of use too, so the news goes straight to the chats that are kept waiting, once each.

use std::sync::Arc;

use tenax_core::ids::{ChatKey, PieceId};
use tenax_core::outbound::{Kind, NoticeKind, Piece, Text, Update};
use tenax_core::terms::Outlet;
use tenax_store::sessions;

use crate::platforms::Platform;
use crate::services::Services;

const NEWS: &str = "⚠ My disk is full, so I can't store or answer anything for now. I'll go on by myself once \
                    my owner has made room.";

/// Tells the busy chats, each time that the disk fills up.
pub async fn watch(services: Arc<Services>) {
    loop {
        services.store.full().await;
        for (_, chat) in sessions::busy(&services.store).await.unwrap_or_default() {
            tell(&services, chat);
        }
        services.store.writable().await;
        services.outbox.forget_full_disk();
    }
}

/// Tells the senders of messages that could not be taken, if they are admitted. `writers` has each
/// one's chat and user id.
pub async fn tell_writers(services: &Services, platform: &Platform, writers: Vec<(ChatKey, String)>) {
    let paired = services.store.overview().paired_users().await.unwrap_or_default();
    for (chat, user) in writers {
        let is_paired = paired.iter().any(|it| it.platform == chat.platform() && it.user_id == user);
        if is_paired || platform.adapter().allowed_users().contains(&user) {
            tell(services, chat);
        }
    }
}

fn tell(services: &Services, chat: ChatKey) {
    if services.platforms.terms(&chat).outlet != Outlet::Here
        || !services.outbox.note_told_of_full_disk(&chat)
    {
        return;
    }
    let id = PieceId(services.store.next_id());
    let piece = move |text| Piece { id, text, kind: Kind::Notice(NoticeKind::Warning), silent: false };
    match services.platforms.of(&chat).map(|platform| platform.adapter()) {
        None => services.outbox.show(&chat, Update::Piece(piece(NEWS.into()))),
        // What the message costs could not be counted.
        Some(adapter) if adapter.meter().is_some() => {}
        Some(adapter) => services.tasks.spawn(async move {
            let text = adapter.format().render(&Text::Plain(NEWS.into())).concat();
            adapter.send(chat.address(), &piece(text)).await.ok();
        }),
    }
}
