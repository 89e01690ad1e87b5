//! Fetching what was written while no session was listening.

use futures::{TryStreamExt, stream};
use jiff::SignedDuration;
use serde::Deserialize;
use serde_json::value::RawValue;
use serenity::all::{MessageId, Route, UserId};
use tenax_adapter::ConnectionError;
use tenax_core::inbound::Event;
use tracing::warn;

use crate::api::Api;
use crate::chats::{Chat, Chats};
use crate::wire::{self, Message};
use crate::{post, snowflake};

const PAGE: usize = 100;
/// The most chats that are read at once, which keeps well within Discord's fifty calls a second.
const CHATS_AT_ONCE: usize = 4;
const FURTHEST_BACK: SignedDuration = SignedDuration::from_hours(7 * 24);

/// A message's id, which is enough to move past it even if the rest can't be read.
#[derive(Deserialize)]
struct Position {
    id: MessageId,
}

pub(crate) async fn all(api: &Api, chats: &Chats<'_>, me: UserId) -> Result<(), ConnectionError> {
    let known = stream::iter(chats.all().into_iter().map(Ok));
    known.try_for_each_concurrent(CHATS_AT_ONCE, |chat| one(api, chats, chat, me)).await
}

async fn one(api: &Api, chats: &Chats<'_>, mut chat: Chat, me: UserId) -> Result<(), ConnectionError> {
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
        let events = messages.iter().filter_map(|message| {
            Some(chat.inbound(message.id, Event::Message(post::read(message, chat.guild.is_none(), me)?)))
        });
        chats.record(Chat { read_to: newest, ..chat }, events.collect()).await?;
        chat.read_to = newest;
        if page.len() < PAGE {
            return Ok(());
        }
    }
}
