//! From Discord's events to the inbox. Each call returns once its event is stored.

use std::collections::HashSet;
use std::time::Duration;

use jiff::Timestamp;
use parking_lot::Mutex;
use serenity::all::{ChannelId, MessageId, UserId};
use tenax_adapter::TransportError::BadResponse;
use tenax_adapter::{ConnectionError, Inbox, body};
use tenax_core::command::yes_or_no;
use tenax_core::inbound::{Audience, Event};
use tokio::task::JoinSet;
use tokio::time::timeout;
use tracing::warn;

use crate::chats::{Chat, Chats};
use crate::failure::Failure;
use crate::names::Names;
use crate::post::Reader;
use crate::route::Route;
use crate::wire::{Channel, Interaction, Message};
use crate::{Discord, backfill, interaction};

const MAX_PASSED_OVER: usize = 10_000;
/// How long a slash command waits to learn what its thread hangs under.
const ORIGIN_TIMEOUT: Duration = Duration::from_secs(1);

pub(crate) struct Intake<'a> {
    discord: &'a Discord,
    inbox: &'a dyn Inbox,
    chats: Chats<'a>,
    reader: Reader<'a>,
    /// The unknown channels that were looked up, and are no thread under a message of the bot's.
    passed_over: Mutex<HashSet<ChannelId>>,
    /// Answers to interactions, which the next event must not wait for.
    receipts: Mutex<JoinSet<()>>,
}

impl<'a> Intake<'a> {
    pub fn new(discord: &'a Discord, inbox: &'a dyn Inbox, chats: Chats<'a>, me: UserId) -> Self {
        let reader = Reader { api: &discord.api, inbox, me, names: Names::new(me) };
        Self { discord, inbox, chats, reader, passed_over: Mutex::default(), receipts: Mutex::default() }
    }

    pub async fn missed_messages(&self) -> Result<(), ConnectionError> {
        backfill::all(&self.reader, &self.chats).await
    }

    pub async fn message(&self, message: Message) -> Result<(), ConnectionError> {
        let known = self.chats.get(message.channel_id);
        let chat = if known.is_some() { known } else { self.new_chat(&message).await? };
        let Some(mut chat) = chat else { return Ok(()) };
        let post = self.reader.read(&mut chat, &message).await?;
        // Other people's talk moves the cursor too, or a backfill would wade through all of it.
        if message.author.id == self.reader.me && known == Some(chat) {
            return Ok(());
        }
        let events = post.map(|post| chat.inbound(message.id, Event::Message(post))).into_iter().collect();
        Ok(self.chats.record(Chat { read_to: chat.read_to.max(message.id), ..chat }, events).await?)
    }

    pub async fn edit(&self, message: Message) -> Result<(), ConnectionError> {
        if let Some(mut chat) = self.chats.get(message.channel_id)
            && let Some(edited_at) = &message.edited_timestamp
            && let Some(post) = self.reader.read(&mut chat, &message).await?
        {
            let edit = chat.inbound(format_args!("{}:{edited_at}", message.id), Event::Edit(post));
            self.inbox.accept(vec![edit], None).await?;
        }
        Ok(())
    }

    pub async fn interaction(&self, interaction: Interaction) -> Result<(), ConnectionError> {
        let Some(mut event) = interaction::event(&interaction) else { return Ok(()) };
        let (id, channel) = (MessageId::new(interaction.id.get()), &interaction.channel);
        // A known chat's cursor stays, since this may have overtaken messages that are still being fetched.
        let known = self.chats.get(channel.id);
        let mut chat =
            known.unwrap_or(Chat::new(channel.id, channel.thread_parent(), interaction.guild_id, id));
        if let Event::Message(post) = &mut event
            && chat.parent.is_some()
            && self.inbox.admits(&post.sender.id).await?
        {
            if !matches!(timeout(ORIGIN_TIMEOUT, self.reader.learn_origin(&mut chat)).await, Ok(Ok(()))) {
                warn!("could not tell in time what the thread {} hangs under", chat.address().key());
            }
            let starts_a_turn = body::starts_a_turn(&post.text, post.audience);
            (post.thread, post.files) = self.reader.thread(&mut chat, id, starts_a_turn).await;
        }
        let events = vec![chat.inbound(interaction.id, event)];
        if known == Some(chat) {
            self.inbox.accept(events, None).await?;
        } else {
            self.chats.record(chat, events).await?;
        }
        let receipt = interaction::receipt(&interaction, &self.discord.allowed_users);
        let mut receipts = self.receipts.lock();
        while receipts.try_join_next().is_some() {}
        receipts.spawn(interaction::answer(self.discord.api.clone(), interaction, receipt));
        Ok(())
    }

    pub async fn removal(&self, is_gone: impl Fn(&Chat) -> bool) -> Result<(), ConnectionError> {
        for chat in self.chats.all().into_iter().filter(is_gone) {
            // It has no id of its own. A replay finds the chat forgotten.
            let key = format!("{}:removed:{}", chat.channel, Timestamp::now());
            self.chats.forget(chat, vec![chat.inbound(key, Event::Removed)]).await?;
        }
        Ok(())
    }

    /// Looks up the chat of a first message. It returns `None` if the message does not concern the bot, or if
    /// the bot could not answer there.
    async fn new_chat(&self, first: &Message) -> Result<Option<Chat>, ConnectionError> {
        let chat = Chat::new(first.channel_id, None, first.guild_id, first.id);
        if chat.guild.is_none() {
            return Ok(first.sender().map(|_| chat));
        }
        if first.author.id == self.reader.me {
            return self.with_parent(chat).await;
        }
        let Some(sender) = first.sender() else { return Ok(None) };
        // The bot has asked nothing in a chat that it does not know.
        let is_lone_answer = yes_or_no(&first.content.text).is_some();
        let audience = self.reader.audience(&chat, first).await?;
        if audience.is_some_and(|audience| audience == Audience::Mention || !is_lone_answer) {
            return self.with_parent(chat).await;
        }

        // A message does not say whether it is in a thread under one of the bot's, so that is asked once.
        let is_ruled_out =
            (is_lone_answer && first.position.is_none()) || self.passed_over.lock().contains(&chat.channel);
        if is_ruled_out || !self.inbox.admits(&sender.id).await? {
            return Ok(None);
        }
        if let Some(mut chat) = self.with_parent(chat).await? {
            self.reader.learn_origin(&mut chat).await?;
            if chat.is_under_bot == Some(true) {
                return Ok(Some(chat));
            }
        }
        let mut passed_over = self.passed_over.lock();
        if passed_over.len() >= MAX_PASSED_OVER {
            passed_over.clear();
        }
        passed_over.insert(chat.channel);
        Ok(None)
    }

    /// Adds the channel that a thread lies in. It returns `None` if the bot could not answer there.
    async fn with_parent(&self, chat: Chat) -> Result<Option<Chat>, ConnectionError> {
        match self.discord.api.get::<Channel>(Route::Channel { channel_id: chat.channel }, &[]).await {
            // The message is replayed until it is stored, so waiting for a better answer would stall every chat.
            Err(Failure::Transport(BadResponse(200))) => Ok(Some(chat)),
            Err(failure) if failure.is_about_the_chat() => {
                warn!("skipped a message in {}: {failure}", chat.address().key());
                Ok(None)
            }
            channel => Ok(Some(Chat { parent: channel?.thread_parent(), ..chat })),
        }
    }
}
