//! One event from a platform: who wrote it, whether it has been seen, and which feature it concerns.

use std::sync::Arc;

use futures::FutureExt;
use tenax_agent::prompt;
use tenax_core::author::{Author, Role};
use tenax_core::ids::{ChatKey, PersonId};
use tenax_core::inbound::{Audience, Event, Inbound, MAX_MESSAGE_BYTES, Order, Post};
use tenax_store::{Result, Tx, ingress, queue};

use super::message::{self, answer_refusal, is_addressed};
use super::{paste, thread};
use crate::delivery::{bounce, window};
use crate::platforms::Platform;
use crate::refusal::Outcome;
use crate::services::Services;
use crate::session::{SessionTx, chat, open};
use crate::turn::approval;
use crate::turn::claim::claim_at_once;
use crate::{control, goal, people};

/// Takes in one event from `platform`. `is_last` says that no later event in this commit is from the same chat.
/// Only then may a message's turn begin at once, since a later event could edit the message.
pub(super) async fn take_in(
    services: &Arc<Services>,
    db: &mut Tx,
    platform: &Platform,
    inbound: Inbound,
    is_last: bool,
) -> Result<()> {
    let author = match inbound.event.sender() {
        Some(sender) => people::admitted(db, platform, &sender.id).await?,
        None => Some(route_of(&inbound.chat)),
    };
    let Some(author) = author else { return meet_stranger(services, db, platform, inbound).await };
    let (Inbound { chat, key, event }, now) = (inbound, services.clock.now());
    if !ingress::first_sight(db, chat.platform(), &key, now).await? {
        return Ok(());
    }
    match &event {
        Event::Message(post) => window::open(services, db, &chat, post.written_at).await?,
        Event::Press { .. } => window::open(services, db, &chat, now).await?,
        _ => {}
    }
    let chat = addressee(services, db, chat, &event).await?;
    let mut tx = match &event {
        Event::Signal(signal) => return goal::wait::wake_for(services, db, signal).await,
        Event::Bounced(bounced) => return bounce::take_back(services, db, &chat, bounced).await,
        Event::Message(post) if is_addressed(post) => open::of_chat(services, db, &chat).await?,
        Event::Order(_) => open::of_chat(services, db, &chat).await?,
        _ => match open::current(services, db, &chat).await? {
            Some(session) => SessionTx::new(services, db, session),
            None => return Ok(()),
        },
    };
    tx.act_as(author);
    let may_claim = is_last && matches!(event, Event::Message(_));
    let handled = tx.run(move |tx| {
        async move {
            let outcome = handle(tx, event).await;
            answer_refusal(tx, outcome).await?;
            if may_claim { claim_at_once(tx).await } else { Ok(()) }
        }
        .boxed()
    });
    handled.await
}

/// Returns the chat that an event in `chat` is meant for.
async fn addressee(services: &Arc<Services>, db: &mut Tx, chat: ChatKey, event: &Event) -> Result<ChatKey> {
    let (Event::Message(post) | Event::Edit(post)) = event else { return Ok(chat) };
    let Some(outer) = thread::chat_of_goal(db, &chat, post).await? else { return Ok(chat) };
    if matches!(event, Event::Message(_)) && is_addressed(post) {
        thread::point_to_answer(services, db, &chat).await?;
    }
    Ok(outer)
}

/// Returns the author of an event that no person sent. A program goes by the outermost of its chats, as a
/// webhook does by its route.
fn route_of(chat: &ChatKey) -> Author {
    let route = chat.address().split('/').next().unwrap_or_default();
    Author { person: PersonId::new(chat.platform(), route), role: Role::Route }
}

async fn meet_stranger(
    services: &Services,
    db: &mut Tx,
    platform: &Platform,
    inbound: Inbound,
) -> Result<()> {
    let (Inbound { chat, key, event }, now) = (inbound, services.clock.now());
    match event {
        // The platform may list the message again once they are admitted. Its sender pays, so there are few.
        Event::Message(_) if platform.adapter().meter().is_some() => {
            let is_new = ingress::first_sight(db, chat.platform(), &key, now).await?;
            if is_new {
                tracing::info!(%chat, "a stranger got no answer; to let them in, add them to allowed_users");
            }
        }
        Event::Message(Post { audience: Audience::Direct, sender, written_at, .. }) => {
            if let Some(offer) = people::offer_code(db, &chat, &sender, now).await? {
                window::open(services, db, &chat, written_at).await?;
                services.outbox.post(db, &chat, None, offer).await?;
            }
        }
        _ => {}
    }
    Ok(())
}

async fn handle(tx: &mut SessionTx<'_>, event: Event) -> Outcome {
    match event {
        Event::Message(post) => paste::receive(tx, post).await?,
        Event::Edit(post) if post.text.len() > MAX_MESSAGE_BYTES || paste::edit(tx, &post) => {}
        Event::Edit(post) => {
            let (db, session) = tx.db();
            queue::replace(db, session.id, &post.id, &prompt::user_message(&post, &post.text)).await?;
        }
        Event::Press { approval, choice, .. } => approval::press(tx, approval, choice).await?,
        Event::Order(Order::Command(command)) => {
            control::run(tx, command, &message::as_post(tx, String::new())).await?
        }
        Event::Order(Order::Message(text)) => {
            control::enqueue(tx, &message::as_post(tx, text), false).await?
        }
        Event::Signal(_) | Event::Bounced(_) => {}
        Event::Removed => chat::lose(tx, "the bot was blocked or removed").await?,
        Event::Moved { to } => chat::move_to(tx, to).await?,
    }
    Ok(())
}
