//! From Discord's events to the inbox. Each call returns once its event is stored.

use jiff::Timestamp;
use parking_lot::Mutex;
use serenity::all::{MessageId, Route, UserId};
use tenax_adapter::TransportError::BadResponse;
use tenax_adapter::{ConnectionError, Inbox};
use tenax_core::inbound::Event;
use tokio::task::JoinSet;
use tracing::warn;

use crate::chats::{Chat, Chats};
use crate::failure::Failure;
use crate::wire::{Channel, Interaction, Message};
use crate::{Discord, backfill, interaction, post};

pub(crate) struct Intake<'a> {
    discord: &'a Discord,
    inbox: &'a dyn Inbox,
    chats: Chats<'a>,
    me: UserId,
    /// Answers to interactions, which the next event must not wait for.
    receipts: Mutex<JoinSet<()>>,
}

impl<'a> Intake<'a> {
    pub fn new(discord: &'a Discord, inbox: &'a dyn Inbox, chats: Chats<'a>, me: UserId) -> Self {
        Self { discord, inbox, chats, me, receipts: Mutex::default() }
    }

    pub async fn missed_messages(&self) -> Result<(), ConnectionError> {
        backfill::all(&self.discord.api, &self.chats, self.me).await
    }

    pub async fn message(&self, message: Message) -> Result<(), ConnectionError> {
        let post = post::read(&message, message.guild_id.is_none(), self.me);
        let chat = match self.chats.get(message.channel_id) {
            // Other people's talk moves the cursor too, or a backfill would wade through all of it.
            Some(chat) if message.author.id != self.me => Some(chat),
            None if post.is_some() => self.new_chat(&message).await?,
            _ => None,
        };
        let Some(chat) = chat else { return Ok(()) };
        let events = post.map(|post| chat.inbound(message.id, Event::Message(post))).into_iter().collect();
        Ok(self.chats.record(Chat { read_to: chat.read_to.max(message.id), ..chat }, events).await?)
    }

    pub async fn edit(&self, message: Message) -> Result<(), ConnectionError> {
        if let Some(chat) = self.chats.get(message.channel_id)
            && let Some(edited_at) = &message.edited_timestamp
            && let Some(post) = post::read(&message, chat.guild.is_none(), self.me)
        {
            let edit = chat.inbound(format_args!("{}:{edited_at}", message.id), Event::Edit(post));
            self.inbox.accept(vec![edit], None).await?;
        }
        Ok(())
    }

    pub async fn interaction(&self, interaction: Interaction) -> Result<(), ConnectionError> {
        let Some(event) = interaction::event(&interaction) else { return Ok(()) };
        let chat = Chat {
            channel: interaction.channel.id,
            parent: interaction.channel.thread_parent(),
            guild: interaction.guild_id,
            read_to: MessageId::new(interaction.id.get()),
        };
        let events = vec![chat.inbound(interaction.id, event)];
        match self.chats.get(chat.channel) {
            // Its cursor stays, since this may have overtaken messages that are still being fetched.
            Some(_) => self.inbox.accept(events, None).await?,
            None => self.chats.record(chat, events).await?,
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

    /// Looks up the chat of a first message. It returns `None` if the bot could not answer there.
    async fn new_chat(&self, first: &Message) -> Result<Option<Chat>, ConnectionError> {
        let chat = Chat { channel: first.channel_id, parent: None, guild: first.guild_id, read_to: first.id };
        if chat.guild.is_none() {
            return Ok(Some(chat));
        }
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
