//! From a delivery to the inbox: whom it is for, and which chat it belongs to.

use parking_lot::Mutex;
use slack_morphism::events::{SlackCommandEvent, SlackCommandEventResponse};
use slack_morphism::{SlackChannelId, SlackMessageContent};
use tenax_adapter::{ConnectionError, Inbox, InboxError};
use tenax_core::command::{COMMANDS, Command};
use tenax_core::inbound::{Audience, Choice, Event, Inbound, Post, Sender, Thread, is_heard_in_groups};

use crate::address::Address;
use crate::delivery::{Delivery, Press};
use crate::message::Message;
use crate::positions::{Change, Positions};
use crate::{Slack, lookup, mrkdwn};

const HELP: &str = "/help";

pub(crate) struct Intake<'a> {
    pub slack: &'a Slack,
    pub inbox: &'a dyn Inbox,
    pub positions: &'a Mutex<Positions>,
    /// The bot's user id.
    pub me: &'a str,
}

/// A person's message to the bot.
pub(crate) struct Addressed<'a> {
    pub author: &'a str,
    pub audience: Audience,
    /// The chat that the answer goes to.
    chat: Address,
}

impl<'a> Intake<'a> {
    pub async fn open(slack: &'a Slack, inbox: &'a dyn Inbox) -> Result<Self, ConnectionError> {
        // This call comes first, because its answer sets the clock to Slack's time, which the positions need.
        let identity = slack.identity.get_or_try_init(|| lookup::identity(&slack.api)).await?;
        let load = || async { Positions::load(inbox, slack.api.clock.now()).await.map(Mutex::new) };
        let positions = slack.positions.get_or_try_init(load).await?;
        Ok(Self { slack, inbox, positions, me: &identity.user_id })
    }

    /// Stores a delivery, which may then be acknowledged. It returns what only the sender is to be told.
    pub async fn take(
        &self,
        delivery: Option<Delivery>,
    ) -> Result<Option<SlackCommandEventResponse>, InboxError> {
        match delivery {
            Some(Delivery::Command(command)) => return self.command(command).await,
            Some(Delivery::Message { channel, message }) => self.message(&channel, &message).await?,
            Some(Delivery::Edit { channel, message }) => self.edit(&channel, &message).await?,
            Some(Delivery::Removal { channel, event_id }) => self.removal(channel, &event_id).await?,
            Some(Delivery::Press(press)) => self.press(press).await?,
            None => {}
        }
        Ok(None)
    }

    async fn message(&self, channel: &SlackChannelId, message: &Message) -> Result<(), InboxError> {
        let place = message.place(channel);
        if self.hear(&place, message).is_some() {
            self.catch_up_briefly(&place, &message.ts).await?;
        }
        self.store(&place, message).await
    }

    /// Stores a message, if it concerns the bot.
    pub async fn store(&self, place: &Address, message: &Message) -> Result<(), InboxError> {
        let ts = &message.ts;
        if self.is_first_reply_in(place, message) {
            let changes = self.positions.lock().after_first_reply(place, ts);
            return self.commit(Vec::new(), changes).await;
        }
        let Some(heard) = self.hear(place, message) else { return Ok(()) };
        let is_admitted = self.inbox.admits(heard.author).await?;
        let post = self.post(place, message, &heard, is_admitted).await;
        let is_lone_answer = post.audience == Audience::Group && !Command::is_known(&post.text);
        // The agent knows all of a thread that begins with this message.
        let briefs = match &post.thread.history {
            Some(history) => !history.messages.is_empty(),
            None => place.thread.is_none() && is_admitted,
        };
        let key = format!("{}/{ts}", place.channel);
        let inbound = Inbound { chat: heard.chat.key(), key, event: Event::Message(post) };
        if is_lone_answer {
            // A yes or no may be meant for anyone, so it does not call the bot into a thread.
            return self.commit(vec![inbound], Vec::new()).await;
        }
        let changes = self.positions.lock().after_message(place, &heard.chat, ts, heard.author, briefs);
        self.slack.reactions.note_heard(heard.chat, Some(ts));
        self.commit(vec![inbound], changes).await
    }

    /// Stores events and changes of position. The events go in with the first change, so no position ever
    /// passes a message that is not stored.
    pub async fn commit(&self, mut events: Vec<Inbound>, changes: Vec<Change>) -> Result<(), InboxError> {
        for change in changes {
            self.inbox.accept(std::mem::take(&mut events), Some(change.cursor())).await?;
            self.positions.lock().apply(change);
        }
        if events.is_empty() { Ok(()) } else { self.inbox.accept(events, None).await }
    }

    /// Returns whether this is the bot's first message in a thread. The bot's own messages come back to it,
    /// which is how it learns the threads that it is part of.
    fn is_first_reply_in(&self, place: &Address, message: &Message) -> bool {
        message.is_from(self.me) && place.thread.is_some() && !self.positions.lock().has_spoken_in(place)
    }

    fn hear<'m>(&self, place: &Address, message: &'m Message) -> Option<Addressed<'m>> {
        let author = message.author().filter(|&author| author != self.me)?;
        let replies_to_me = || {
            place.thread.is_some()
                && !mrkdwn::opens_with_a_mention(&message.text)
                && (message.is_in_thread_of(self.me)
                    || self.positions.lock().hears(place, author, &message.ts))
        };
        let (audience, thread) = if place.is_direct() {
            (Audience::Direct, place.thread.as_ref())
        } else if mrkdwn::mentions(&message.text, self.me) || replies_to_me() {
            (Audience::Mention, place.thread.as_ref().or(Some(&message.ts)))
        } else if is_heard_in_groups(&message.text) {
            (Audience::Group, place.thread.as_ref())
        } else {
            return None;
        };
        Some(Addressed {
            author,
            audience,
            chat: Address { channel: place.channel.clone(), thread: thread.cloned() },
        })
    }

    async fn edit(&self, channel: &SlackChannelId, message: &Message) -> Result<(), InboxError> {
        let place = message.place(channel);
        // Slack also changes a message when it adds a link's preview, and then does not say `edited`.
        let (Some(edited), Some(heard)) = (&message.edited, self.hear(&place, message)) else {
            return Ok(());
        };
        let key = format!("{channel}/{}/edit/{}", message.ts, edited.ts);
        let is_admitted = self.inbox.admits(heard.author).await?;
        let event = Event::Edit(self.post(&place, message, &heard, is_admitted).await);
        self.inbox.accept(vec![Inbound { chat: heard.chat.key(), key, event }], None).await
    }

    async fn removal(&self, channel: SlackChannelId, event_id: &str) -> Result<(), InboxError> {
        let mut chats: Vec<_> = self.positions.lock().threads_in(&channel).collect();
        chats.push(channel.into());
        let removed = |chat: &Address| Inbound {
            chat: chat.key(),
            key: format!("{event_id}/{chat}"),
            event: Event::Removed,
        };
        self.inbox.accept(chats.iter().map(removed).collect(), None).await
    }

    async fn press(&self, press: Press) -> Result<(), InboxError> {
        let pressed =
            press.actions.iter().find_map(|action| Choice::from_button_value(action.value.as_ref()?));
        let Some((choice, approval)) = pressed else { return Ok(()) };
        let event = Event::Press { sender: self.sender(&press.user.id).await, approval, choice };
        let chat = press.message.place(&press.channel.id).key();
        self.inbox.accept(vec![Inbound { chat, key: press.trigger_id, event }], None).await
    }

    async fn command(
        &self,
        command: SlackCommandEvent,
    ) -> Result<Option<SlackCommandEventResponse>, InboxError> {
        // A slash command can be typed anywhere, even where no answer could be posted.
        if lookup::is_outside(&self.slack.api, &command.channel_id).await {
            let cure = format!(
                "I am not in this chat. Add me with `/invite <@{}>`, or write to me directly.",
                self.me
            );
            return Ok(Some(SlackCommandEventResponse::new(SlackMessageContent::new().with_text(cure))));
        }
        let chat = Address::from(command.channel_id);
        let argument = mrkdwn::without_mentions(&command.text.unwrap_or_default(), self.me);
        let is_admitted = self.inbox.admits(&command.user_id.0).await?;
        let mut ids = vec![command.user_id.0.clone()];
        ids.extend(if is_admitted { mrkdwn::unnamed_ids(&argument) } else { Vec::new() });
        let names = self.slack.names.of(&self.slack.api, ids).await;
        let argument = mrkdwn::as_typed(&argument, &names);
        let post = Post {
            id: command.trigger_id.to_string(),
            sender: lookup::sender(&command.user_id.0, &names),
            text: command_line(&command.command.0, argument),
            quote: None,
            files: Vec::new(),
            thread: Thread::default(),
            album: None,
            audience: if chat.is_direct() { Audience::Direct } else { Audience::Mention },
            written_at: self.slack.api.clock.now(),
        };
        let inbound = Inbound { chat: chat.key(), key: command.trigger_id.0, event: Event::Message(post) };
        self.slack.reactions.note_heard(chat, None);
        self.inbox.accept(vec![inbound], None).await.map(|()| None)
    }

    async fn sender(&self, id: &str) -> Sender {
        lookup::sender(id, &self.slack.names.of(&self.slack.api, vec![id.to_owned()]).await)
    }
}

/// Returns a slash command as Tenax's own commands are typed. Slack keeps names such as `/status` for
/// itself, so a command that is not in the registry, by default `/tenax`, carries any other: `/tenax
/// status` is `/status`.
fn command_line(name: &str, argument: String) -> String {
    if COMMANDS.iter().any(|spec| name.strip_prefix('/') == Some(spec.name)) {
        return format!("{name} {argument}").trim_end().to_owned();
    }
    let carried = format!("/{argument}");
    match Command::parse(&carried) {
        Some(_) => carried,
        None if argument.is_empty() => HELP.to_owned(),
        None => argument,
    }
}
