//! The [`Inbox`] that the gateway gives each adapter.

use std::collections::HashMap;
use std::sync::Arc;

use async_trait::async_trait;
use futures::FutureExt;
use tenax_adapter::{Cursor, Inbox, InboxError, Offered};
use tenax_core::ids::ChatKey;
use tenax_core::inbound::{Event, Inbound, Order, is_heard_in_groups};
use tenax_store::{StoreError, ingress, queue};

use super::event::take_in;
use super::message::is_addressed;
use super::paste;
use crate::delivery::full_disk;
use crate::outbox::Outgoing;
use crate::people;
use crate::platforms::{Connection, Platform};
use crate::services::Services;

pub fn inbox(services: &Arc<Services>, platform: &Arc<Platform>) -> Arc<dyn Inbox> {
    Arc::new(PlatformInbox { services: services.clone(), platform: platform.clone() })
}

#[derive(Clone)]
struct PlatformInbox {
    services: Arc<Services>,
    platform: Arc<Platform>,
}

#[async_trait]
impl Inbox for PlatformInbox {
    async fn accept(&self, mut events: Vec<Inbound>, cursor: Option<Cursor>) -> Result<(), InboxError> {
        events.retain(|inbound| self.may_be_for_the_bot(&inbound.event));
        if events.is_empty() && cursor.is_none() {
            return Ok(());
        }
        let writer = |it: &Inbound| Some((it.chat.clone(), it.event.sender()?.id.clone()));
        let writers = events.iter().filter_map(writer).collect();
        let accepted = match self.commit(events.clone(), cursor.clone()).await {
            Err(error) if would_recur(&error) => self.commit_one_by_one(events, cursor).await,
            committed => committed,
        };
        if let Err(StoreError::Full(_)) = accepted {
            full_disk::tell_writers(&self.services, &self.platform, writers).await;
        }
        accepted.map_err(inbox_error)
    }

    async fn offer(&self, inbound: Inbound, group: ChatKey, limit: u32) -> Result<Offered, InboxError> {
        let Self { services, platform } = self.clone();
        let offered = self.services.store.write(move |db| {
            async move {
                if ingress::has_seen(db, inbound.chat.platform(), &inbound.key).await? {
                    return Ok(Offered::SeenBefore);
                }
                if needs_a_turn(&inbound.event) && queue::backlog(db, &group).await? >= limit.into() {
                    return Ok(Offered::NoRoom);
                }
                take_in(&services, db, &platform, inbound, true).await.map(|()| Offered::Taken)
            }
            .boxed()
        });
        offered.await.map_err(inbox_error)
    }

    async fn admits(&self, user_id: &str) -> Result<bool, InboxError> {
        let (platform, user_id) = (self.platform.clone(), user_id.to_owned());
        let admitted = self.services.store.write(|db| {
            async move { Ok(people::admitted(db, &platform, &user_id).await?.is_some()) }.boxed()
        });
        admitted.await.map_err(inbox_error)
    }

    async fn cursors(&self) -> Result<HashMap<String, String>, InboxError> {
        ingress::cursors(&self.services.store, self.platform.name()).await.map_err(inbox_error)
    }

    fn heard(&self) {
        if self.platform.set_connection(Connection::Connected, self.services.clock.now()) {
            tracing::info!(platform = self.platform.name(), "connected");
        }
    }
}

impl PlatformInbox {
    async fn commit(&self, events: Vec<Inbound>, cursor: Option<Cursor>) -> Result<(), StoreError> {
        let Self { services, platform } = self.clone();
        let committed = self.services.store.write(|db| {
            async move {
                let last_of_chat: HashMap<_, _> = events.iter().map(|it| it.chat.clone()).zip(0..).collect();
                for (inbound, position) in events.into_iter().zip(0..) {
                    let is_last = last_of_chat[&inbound.chat] == position;
                    take_in(&services, db, &platform, inbound, is_last).await?;
                }
                match cursor {
                    Some(cursor) => {
                        ingress::set_cursor(db, platform.name(), &cursor.name, &cursor.value).await
                    }
                    None => Ok(()),
                }
            }
            .boxed()
        });
        committed.await
    }

    /// Commits the events that can be, and skips the others, which would stall their whole platform.
    async fn commit_one_by_one(
        &self,
        events: Vec<Inbound>,
        cursor: Option<Cursor>,
    ) -> Result<(), StoreError> {
        for inbound in events {
            match self.commit(vec![inbound.clone()], None).await {
                Err(error) if would_recur(&error) => self.skip(inbound, error).await?,
                committed => committed?,
            }
        }
        self.commit(Vec::new(), cursor).await
    }

    /// Logs an event that can't be taken, and tells its sender if they are admitted.
    async fn skip(&self, Inbound { chat, key, event }: Inbound, error: StoreError) -> Result<(), StoreError> {
        tracing::error!(%chat, key, "an event is skipped, because {error}");
        let Some(sender) = event.sender().map(|sender| sender.id.clone()) else { return Ok(()) };
        let Self { services, platform } = self.clone();
        let told = self.services.store.write(|db| {
            async move {
                if people::admitted(db, &platform, &sender).await?.is_some() {
                    let news =
                        Outgoing::warning(format!("That message could not be taken, because {error}."));
                    services.outbox.post(db, &chat, None, news).await?;
                }
                Ok(())
            }
            .boxed()
        });
        told.await
    }

    /// Sorts out a group's chatter without a transaction. Only the first part of an album or of a long
    /// paste names the bot, so what may be a later part needs a closer look.
    fn may_be_for_the_bot(&self, event: &Event) -> bool {
        let now = self.services.clock.uptime();
        match event {
            Event::Message(post) if is_addressed(post) || self.platform.expects_rest_of_paste(now) => {
                if paste::may_be_split(&self.platform, post) {
                    self.platform.expect_rest_of_paste(now + paste::LONGEST_GAP);
                }
                true
            }
            Event::Message(post) => post.album.is_some() || is_heard_in_groups(&post.text),
            Event::Edit(post) => is_addressed(post),
            _ => true,
        }
    }
}

/// Returns whether `event` counts toward a backlog. A full queue must never keep out a `/stop`.
fn needs_a_turn(event: &Event) -> bool {
    match event {
        Event::Order(Order::Command(command)) => command.reaches_agent(),
        other => matches!(other, Event::Order(Order::Message(_))),
    }
}

/// Returns whether an event that met `error` would meet it again at every delivery.
fn would_recur(error: &StoreError) -> bool {
    matches!(error, StoreError::Unreadable(_) | StoreError::Panicked)
}

fn inbox_error(error: StoreError) -> InboxError {
    InboxError(error.to_string())
}
