//! Fetching what was written while no session was listening.

use futures::{TryStreamExt, stream};
use jiff::SignedDuration;
use serde::Deserialize;
use serde_json::value::RawValue;
use serenity::all::MessageId;
use tenax_adapter::ConnectionError;
use tenax_core::inbound::Event;
use tracing::warn;

use crate::chats::{Chat, Chats};
use crate::post::Reader;
use crate::route::Route;
use crate::snowflake;
use crate::wire::{self, Message};

const PAGE: usize = 100;
/// The most chats that are read at once, which keeps well within Discord's fifty calls a second.
const CHATS_AT_ONCE: usize = 4;
const FURTHEST_BACK: SignedDuration = SignedDuration::from_hours(7 * 24);

/// A message's id, which is enough to move past it even if the rest can't be read.
#[derive(Deserialize)]
struct Position {
    id: MessageId,
}

pub(crate) async fn all(reader: &Reader<'_>, chats: &Chats<'_>) -> Result<(), ConnectionError> {
    let known = stream::iter(chats.all().into_iter().map(Ok));
    known.try_for_each_concurrent(CHATS_AT_ONCE, |chat| one(reader, chats, chat)).await
}

async fn one(reader: &Reader<'_>, chats: &Chats<'_>, mut chat: Chat) -> Result<(), ConnectionError> {
    let api = reader.api;
    let route = Route::ChannelMessages { channel_id: chat.channel };
    chat.read_to = chat.read_to.max(snowflake::first_at(api.clock.now() - FURTHEST_BACK));
    loop {
        let query = [("after", chat.read_to.get()), ("limit", PAGE as u64)];
        let page: Vec<Box<RawValue>> = match api.get(route, &query).await {
            Err(failure) if failure.is_about_the_chat() => {
                warn!("could not look for missed messages in {}: {failure}", chat.address().key());
                return Ok(chats.forget(chat, Vec::new()).await?);
            }
            page => page?,
        };
        let ids = page.iter().filter_map(|json| serde_json::from_str(json.get()).ok());
        let Some(newest) = ids.map(|Position { id }| id).max().filter(|&id| id > chat.read_to) else {
            return Ok(());
        };
        let mut messages: Vec<Message> = page.iter().filter_map(|json| wire::read(json)).collect();
        messages.sort_by_key(|message| message.id);
        let mut events = Vec::new();
        for message in &messages {
            let post = reader.read(&mut chat, message).await?;
            events.extend(post.map(|post| chat.inbound(message.id, Event::Message(post))));
        }
        chat.read_to = newest;
        chats.record(chat, events).await?;
        if page.len() < PAGE {
            return Ok(());
        }
    }
}
