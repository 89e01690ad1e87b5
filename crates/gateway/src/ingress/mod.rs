//! The way in: who wrote it, has it been seen, and what kind of event is it? A `message` then goes to
//! the control plane or into the queue.

mod message;

use std::sync::Arc;

use futures::FutureExt;
use tenax_adapter::{Cursor, Offered};
use tenax_agent::prompt;
use tenax_core::command::Command;
use tenax_core::ids::ChatKey;
use tenax_core::inbound::{Audience, Event, Inbound, MAX_MESSAGE_BYTES, Order, Post};
use tenax_core::memory::person_key;
use tenax_store::{Result, StoreError, Tx};

use self::message::starts_a_turn;
use crate::desk::Desk;
use crate::hub::Hub;
use crate::platform::Platform;
use crate::queue::Manner;

impl Hub {
    /// Commits a platform's events and its cursor, all or none.
    pub async fn accept(
        self: &Arc<Self>,
        platform: &Arc<Platform>,
        mut events: Vec<Inbound>,
        cursor: Option<Cursor>,
    ) -> Result<()> {
        events.retain(|inbound| is_for_the_bot(&inbound.event));
        if events.is_empty() && cursor.is_none() {
            return Ok(());
        }
        let writers = events.iter().filter_map(|it| Some((it.chat.clone(), it.event.sender()?.id.clone())));
        let (writers, hub, source) = (writers.collect(), self.clone(), platform.clone());
        let accepted = self.store.write(|tx| {
            Box::pin(async move {
                for inbound in events {
                    hub.take_in(tx, &source, inbound).await?;
                }
                match cursor {
                    Some(cursor) => {
                        tx.set_cursor(source.adapter.platform(), &cursor.name, &cursor.value).await
                    }
                    None => Ok(()),
                }
            })
        });
        let accepted = accepted.await;
        if let Err(StoreError::Full(_)) = accepted {
            self.apologise(platform, writers).await;
        }
        accepted
    }

    /// Commits one event, unless it would add to a backlog of `limit` in `group`.
    pub async fn offer(
        self: &Arc<Self>,
        platform: &Arc<Platform>,
        inbound: Inbound,
        group: ChatKey,
        limit: u32,
    ) -> Result<Offered> {
        let (hub, platform) = (self.clone(), platform.clone());
        self.store
            .write(move |tx| {
                Box::pin(async move {
                    if tx.has_seen(inbound.chat.platform(), &inbound.key).await? {
                        return Ok(Offered::SeenBefore);
                    }
                    if needs_a_turn(&inbound.event) && tx.backlog(&group).await? >= limit.into() {
                        return Ok(Offered::NoRoom);
                    }
                    hub.take_in(tx, &platform, inbound).await.map(|()| Offered::Taken)
                })
            })
            .await
    }

    async fn take_in(self: &Arc<Self>, tx: &mut Tx, platform: &Platform, inbound: Inbound) -> Result<()> {
        let Inbound { chat, key, event } = inbound;
        if let Some(sender) = event.sender()
            && !platform.admits(tx, &sender.id).await?
        {
            return match &event {
                Event::Message(_) if platform.adapter.meter().is_some() => {
                    // It may be listed again once they are admitted. Its sender pays, so there are few.
                    if tx.first_sight(chat.platform(), &key, self.clock.now()).await? {
                        tracing::info!(%chat, "a stranger got no answer; to let them in, add them to allowed_users");
                    }
                    Ok(())
                }
                Event::Message(post @ Post { audience: Audience::Direct, .. }) => {
                    self.offer_pairing(tx, chat, post).await
                }
                _ => Ok(()),
            };
        }
        if !tx.first_sight(chat.platform(), &key, self.clock.now()).await? {
            return Ok(());
        }
        match &event {
            Event::Message(post) => self.open_window(tx, &chat, post.written_at).await?,
            Event::Press { .. } => self.open_window(tx, &chat, self.clock.now()).await?,
            _ => {}
        }
        let desk = match &event {
            Event::Signal(signal) => return self.signal(tx, signal).await,
            Event::Bounced(bounce) => return self.take_back(tx, &chat, bounce).await,
            Event::Message(post) if is_addressed(post) => Desk::of_chat(self, tx, &chat).await?,
            Event::Order(_) => Desk::of_chat(self, tx, &chat).await?,
            _ => match tx.current_session(&chat).await? {
                Some(session) => Desk::new(self, tx, session),
                None => return Ok(()),
            },
        };
        desk.run(|desk| desk.handle(event).boxed()).await
    }
}

/// In a group the bot hears only mentions, replies to it and its own commands.
fn is_addressed(post: &Post) -> bool {
    post.audience != Audience::Group
        || !matches!(Command::parse(&post.text), None | Some(Command::Unknown { .. }))
}

/// Only one part of an album has the mention, so the others need a closer look.
fn is_for_the_bot(event: &Event) -> bool {
    match event {
        Event::Message(post) => is_addressed(post) || post.album.is_some(),
        Event::Edit(post) => is_addressed(post),
        _ => true,
    }
}

/// A full queue must never keep out a `/stop`.
fn needs_a_turn(event: &Event) -> bool {
    match event {
        Event::Order(Order::Command(command)) => starts_a_turn(command),
        other => matches!(other, Event::Order(Order::Message(_))),
    }
}

impl Desk<'_> {
    async fn handle(&mut self, event: Event) -> Result<()> {
        match event {
            Event::Message(post) if !is_addressed(&post) => self.add_to_album(post).await,
            Event::Message(post) => {
                let person = person_key(self.session.chat.platform(), &post.sender.id);
                self.note_person((post.audience == Audience::Direct).then_some(person)).await?;
                self.receive(post).await
            }
            Event::Edit(post) if post.text.len() > MAX_MESSAGE_BYTES => Ok(()),
            Event::Edit(post) => {
                self.tx
                    .replace_queued(self.session.id, &post.id, &prompt::user_message(&post, &post.text))
                    .await
            }
            Event::Press { approval, choice, .. } => self.press(approval, choice).await,
            Event::Order(Order::Command(command)) => self.obey(command, &self.post_of(String::new())).await,
            Event::Order(Order::Message(text)) => self.enqueue(&self.post_of(text), Manner::Plain).await,
            Event::Signal(_) | Event::Bounced(_) => Ok(()),
            Event::Removed => self.lose_chat("the bot was blocked or removed").await,
            Event::Moved { to } => self.move_to(to).await,
        }
    }
}
