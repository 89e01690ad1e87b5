//! While nothing can be stored. The outbox is out of use too, so the news of it goes straight to the
//! chats that are kept waiting, once each.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tenax_core::ids::{ChatKey, PieceId};
use tenax_core::outbound::{Kind, Piece, Text, Update};
use tenax_core::terms::Outlet;
use tenax_store::Result;

use crate::hub::Hub;
use crate::platform::Platform;

const NEWS: &str = "⚠ My disk is full, so I can't store or answer anything for now. I'll go on by myself once \
                    my owner has made room.";

#[derive(Default)]
pub(crate) struct Told(Mutex<HashSet<ChatKey>>);

pub(crate) async fn watch(hub: Arc<Hub>) {
    loop {
        hub.store.full().await;
        for (_, chat) in hub.store.busy_sessions().await.unwrap_or_default() {
            hub.tell_of_full_disk(chat);
        }
        hub.store.writable().await;
        hub.told_of_full_disk.0.lock().clear();
    }
}

impl Hub {
    /// Of the chats and senders of messages that could not be taken, only the admitted hear why.
    pub async fn apologise(self: &Arc<Self>, platform: &Platform, writers: Vec<(ChatKey, String)>) {
        let members = self.store.records().members().await.unwrap_or_default();
        for (chat, user) in writers {
            let is_paired = members.iter().any(|it| it.platform == chat.platform() && it.user_id == user);
            if is_paired || platform.adapter.allowed_users().contains(&user) {
                self.tell_of_full_disk(chat);
            }
        }
    }

    fn tell_of_full_disk(self: &Arc<Self>, chat: ChatKey) {
        if self.terms(&chat).outlet != Outlet::Here || !self.told_of_full_disk.0.lock().insert(chat.clone()) {
            return;
        }
        let id = PieceId(self.store.next_id());
        let piece = move |text| Piece { id, text, kind: Kind::Notice, silent: false };
        match self.platform_of(&chat).map(|platform| platform.adapter.clone()) {
            None => self.feeds.publish(&chat, Update::Piece(piece(NEWS.into()))),
            // What it costs could not be counted.
            Some(adapter) if adapter.meter().is_some() => {}
            Some(adapter) => self.spawn(async move {
                let text = adapter.format().render(&Text::Plain(NEWS.into())).concat();
                adapter.send(chat.address(), &piece(text)).await.ok();
            }),
        }
    }

    /// For a write of something that has happened, and that nothing else would try again.
    pub async fn once_there_is_room<F: Future<Output = Result<()>>>(
        &self,
        write: impl Fn() -> F,
    ) -> Result<()> {
        loop {
            match write().await {
                Err(error) if error.concerns_all() => self.store.writable().await,
                written => return written,
            }
        }
    }

    /// A back-off that began on a full disk ends as soon as there is room.
    pub async fn sleep_or_find_room(&self, duration: Duration) {
        tokio::select! {
            () = self.clock.sleep(duration) => {}
            () = self.store.writable(), if self.store.fault().is_some() => {}
        }
    }
}
