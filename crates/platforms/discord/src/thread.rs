//! The message that a thread hangs under, and what the thread held before the bot was called into it.
//!
//! A thread that was started from a message has that message's id. A forum post has that of its first message.

use std::time::Duration;

use serde_json::value::RawValue;
use serenity::all::{ChannelId, MessageId, MessageType};
use tenax_adapter::body::{self, described};
use tenax_core::file::Attachment;
use tenax_core::inbound::Thread;
use tenax_core::thread_history::{Extent, Quoted, ThreadHistory};
use tokio::time::timeout;
use tracing::warn;

use crate::chats::Chat;
use crate::failure::Failure;
use crate::post::Reader;
use crate::route::Route;
use crate::wire::{self, Channel, Message};
use crate::{content, snowflake};

/// The time limit for reading a thread. A slash command, which Discord wants answered within 3 s, may wait.
const TIMEOUT: Duration = Duration::from_millis(1500);
const PAGE: u64 = 100;

impl Reader<'_> {
    /// Finds out, once for each thread, whether it hangs under a message of the bot's own.
    pub async fn learn_origin(&self, chat: &mut Chat) -> Result<(), Failure> {
        if let Some(parent) = chat.parent.filter(|_| chat.is_under_bot.is_none()) {
            let starter = self.starter(parent, chat.channel).await?;
            chat.is_under_bot = Some(starter.is_some_and(|message| message.author.id == self.me));
        }
        Ok(())
    }

    /// Returns what is known of the thread around the message or slash command `id`. If that is the first to
    /// start a turn there, it gets the thread's history, and the files of the thread's first message.
    pub async fn thread(
        &self,
        chat: &mut Chat,
        id: MessageId,
        starts_a_turn: bool,
    ) -> (Thread, Vec<Attachment>) {
        let under_bot_message =
            (chat.is_under_bot == Some(true)).then(|| snowflake::time_of(chat.channel.get()));
        // An edit of the first call brings the history again, since it takes that message's place.
        let is_first_call = starts_a_turn && chat.briefed_at.is_none_or(|first| first == id);
        let Some(parent) = chat.parent.filter(|_| is_first_call) else {
            return (Thread { under_bot_message, history: None }, Vec::new());
        };
        let read = timeout(TIMEOUT, self.history(parent, chat.channel, id)).await;
        let read =
            read.map_err(|_| "it was too slow".to_owned()).and_then(|it| it.map_err(|it| it.to_string()));
        let (history, files) = match read {
            Ok(read) => {
                chat.briefed_at = Some(id);
                read
            }
            Err(cause) => {
                warn!("could not read the thread {}: {cause}", chat.address().key());
                (ThreadHistory::new(Vec::new(), Extent::Unreadable), Vec::new())
            }
        };
        let history = Some(history).filter(|it| !it.messages.is_empty() || it.extent != Extent::Whole);
        (Thread { under_bot_message, history }, files)
    }

    async fn history(
        &self,
        parent: ChannelId,
        thread: ChannelId,
        call: MessageId,
    ) -> Result<(ThreadHistory, Vec<Attachment>), Failure> {
        // The call is asked for too, so that an empty page shows that the bot may not read the history.
        let latest = self.page(thread, [("before", call.get().saturating_add(1)), ("limit", PAGE)]);
        let (starter, mut messages) = tokio::try_join!(self.starter(parent, thread), latest)?;
        let mut extent = match messages.len() as u64 {
            0 => Extent::Unreadable,
            PAGE.. => Extent::Part,
            _ => Extent::Whole,
        };
        let mut title = None;
        if starter.is_none() {
            title = self.api.get_once::<Channel>(Route::Channel { channel_id: thread }).await?.name;
            if extent == Extent::Part {
                messages.extend(self.page(thread, [("after", thread.get() - 1), ("limit", 1)]).await?);
            }
        }
        messages.extend(starter);
        messages.retain(|message| message.id < call && has_content(message.kind));
        messages.sort_by_key(|message| message.id);
        messages.dedup_by_key(|message| message.id);

        let mut quoted: Vec<_> = messages.iter().map(|message| self.quoted(message)).collect();
        // Without the Message Content intent, other people's messages come empty.
        if quoted.iter().any(|message| message.text.is_empty()) {
            quoted.retain(|message| !message.text.is_empty());
            extent = Extent::Unreadable;
        }
        match (title, quoted.first_mut()) {
            (Some(title), Some(first)) => {
                first.text = body::lines([&described("Title", [title]), &first.text])
            }
            (Some(title), None) => quoted.push(Quoted { name: "Title".to_owned(), text: title }),
            (None, _) => {}
        }
        let files = messages.first().map(|first| content::read(&first.content, first, &self.names).files);
        Ok((ThreadHistory::new(quoted, extent), files.unwrap_or_default()))
    }

    /// Returns the message in `parent` that `thread` was started from, if there is one that the bot can read.
    async fn starter(&self, parent: ChannelId, thread: ChannelId) -> Result<Option<Message>, Failure> {
        let route = Route::ChannelMessage { channel_id: parent, message_id: MessageId::new(thread.get()) };
        match self.api.get(route, &[]).await {
            Err(failure) if !failure.is_transient() => Ok(None),
            outcome => outcome.map(Some),
        }
    }

    async fn page(&self, channel_id: ChannelId, query: [(&str, u64); 2]) -> Result<Vec<Message>, Failure> {
        let page: Vec<Box<RawValue>> = self.api.get(Route::ChannelMessages { channel_id }, &query).await?;
        Ok(page.iter().filter_map(|json| wire::read(json)).collect())
    }

    fn quoted(&self, message: &Message) -> Quoted {
        let text = |content| content::read(content, message, &self.names).to_text();
        let forwards = message.content.forwards().map(|forward| body::block_quote(&text(forward)));
        let text = body::lines([text(&message.content)].into_iter().chain(forwards));
        Quoted { name: message.author.name().to_owned(), text }
    }
}

/// Returns whether a person or an app wrote a message of this kind, as opposed to Discord.
fn has_content(kind: MessageType) -> bool {
    use MessageType::{AutoModAction, ChatInputCommand, ContextMenuCommand, InlineReply, Regular};
    matches!(kind, Regular | InlineReply | ChatInputCommand | ContextMenuCommand | AutoModAction)
}
