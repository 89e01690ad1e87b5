//! From an envelope to the gateway's event: who wrote what, and to whom.

use std::time::Duration;

use jiff::Timestamp;
use tenax_adapter::FetchError;
use tenax_adapter::body::{self, Body, PostParts};
use tenax_core::ids::ChatKey;
use tenax_core::inbound::{Audience, Event, Inbound, MAX_MESSAGE_BYTES, Post, Sender, Thread};
use tokio::time::timeout;
use tracing::{info, warn};

use crate::address::Address;
use crate::envelope::{Attachment, Edit, Envelope, Mention, Message, Quote};
use crate::recent::Entry;
use crate::{PLATFORM, Signal, cards, files};

/// The character that a text has in the place of a mention.
const PLACEHOLDER: char = '\u{fffc}';
const FETCH_TIMEOUT: Duration = Duration::from_secs(10);

/// Converts a message for the gateway. It returns `None` for what no person said to the bot.
pub(crate) async fn read(signal: &Signal, envelope: &Envelope) -> Option<Inbound> {
    let (message, edited) = content(signal, envelope)?;
    let number = envelope.source_number.as_deref();
    let author = envelope.source_uuid.as_deref().or(number)?;
    // The number may come and go, so a chat is named by the UUID.
    let address = match &message.group_info {
        Some(group) => Address::Group(group.group_id.clone()),
        None if signal.is_me(number) => Address::Person(signal.daemon.account.clone()),
        None => Address::Person(author.to_owned()),
    };
    let id = number.filter(|number| signal.allowed_users.contains(number)).unwrap_or(author);
    let name = envelope.source_name.as_deref().filter(|name| !name.is_empty()).unwrap_or(id);

    let long_text = long_text(signal, &message.attachments, &address).await;
    let files = files::attachments(message, &address, long_text.is_some());
    let written = long_text.as_deref().or(message.message.as_deref());
    let words = with_names(signal, written.unwrap_or_default(), &message.mentions);
    let own = Body { words, extras: cards::of(message), files };
    if written.is_none() && own.is_empty() {
        return None;
    }
    let chat = ChatKey::new(PLATFORM, &address);
    signal.recent.note(Entry {
        chat: chat.clone(),
        timestamp: envelope.timestamp,
        author: author.to_owned(),
        name: name.to_owned(),
        files: own.files.clone(),
    });

    let quoted = message.quote.as_ref();
    let is_mentioned = message.mentions.iter().any(|mention| signal.is_me(mention.number.as_deref()));
    let is_answered = quoted.is_some_and(|quote| signal.is_me(quote.author_number.as_deref()));
    let parts = PostParts::new(own, quoted.map(|quote| quoted_body(signal, &chat, quote)));
    let PostParts { text, quote, files } =
        if is_mentioned { parts.or_bare_mention(&Thread::default()) } else { parts };

    let post = Post {
        id: format!("{author}:{}", edited.unwrap_or(envelope.timestamp)),
        sender: Sender { id: id.to_owned(), name: name.to_owned() },
        text,
        quote,
        files,
        thread: Thread::default(),
        album: None,
        audience: match address {
            Address::Person(_) => Audience::Direct,
            Address::Group(_) if is_mentioned || is_answered => Audience::Mention,
            Address::Group(_) => Audience::Group,
        },
        written_at: Timestamp::from_millisecond(envelope.timestamp).unwrap_or_else(|_| Timestamp::now()),
    };
    Some(Inbound {
        chat,
        key: format!("{author}:{}", envelope.timestamp),
        event: if edited.is_some() { Event::Edit(post) } else { Event::Message(post) },
    })
}

/// Returns the message, and the timestamp of the one that it replaces.
fn content<'a>(signal: &Signal, envelope: &'a Envelope) -> Option<(&'a Message, Option<i64>)> {
    let of_edit = |edit: &'a Edit| (&edit.data_message, Some(edit.target_sent_timestamp));
    if let Some(synced) = &envelope.sync_message {
        // Of all that the account's other devices send, only a note to self is for the bot.
        let sent =
            synced.sent_message.as_ref().filter(|it| signal.is_me(it.destination_number.as_deref()))?;
        if !signal.is_personal() {
            info!("a note to self was ignored; to be heard there, add the account's number to allowed_users");
            return None;
        }
        return Some(sent.edit_message.as_ref().map_or((&sent.message, None), of_edit));
    }
    let original = envelope.data_message.as_ref().map(|message| (message, None));
    let content = original.or(envelope.edit_message.as_ref().map(of_edit));
    if content.is_none() && !envelope.is_routine() {
        warn!(timestamp = envelope.timestamp, "skipped a Signal envelope of an unknown kind");
    }
    content.filter(|_| !signal.is_me(envelope.source_number.as_deref()))
}

/// Returns what a message quotes, with its files if that message is remembered.
fn quoted_body(signal: &Signal, chat: &ChatKey, quote: &Quote) -> Body {
    let mut body =
        Body::of_words(with_names(signal, quote.text.as_deref().unwrap_or_default(), &quote.mentions));
    let named = quote.attachments.iter().filter(|file| !file.is_long_text()).map(files::quoted);
    let original = quote.author_uuid.as_deref().zip(quote.id);
    match original.and_then(|(author, timestamp)| signal.recent.files_of(chat, author, timestamp)) {
        Some(files) => body.files = files,
        // The agent has the files that it sent itself.
        None if signal.is_me(quote.author_number.as_deref()) => {
            body.extras.extend(named.map(|it| body::file(&it.name)))
        }
        None => body.files.extend(named),
    }
    if body.is_empty() { Body::unreadable() } else { body }
}

/// Returns the text with `@` and a name or an id for each mention, but nothing for one of the bot.
fn with_names(signal: &Signal, text: &str, mentions: &[Mention]) -> String {
    let (mut named, mut position, mut follows_me) = (String::new(), 0, false);
    for c in text.chars() {
        let here = || mentions.iter().find(|mention| mention.start == position);
        match (c == PLACEHOLDER).then(here).flatten() {
            Some(mention) if signal.is_me(mention.number.as_deref()) => follows_me = true,
            Some(Mention { number, uuid, .. }) => {
                let name = uuid.as_deref().and_then(|uuid| signal.recent.name_of(uuid));
                named.extend([
                    "@",
                    name.as_deref().or(number.as_deref()).or(uuid.as_deref()).unwrap_or("someone"),
                ]);
                follows_me = false;
            }
            None if follows_me && named.is_empty() && ",: ".contains(c) => {}
            None if follows_me && named.ends_with(' ') && c == ' ' => {}
            None => {
                named.push(c);
                follows_me = false;
            }
        }
        position += c.len_utf16();
    }
    named.trim_end().to_owned()
}

/// Fetches the whole of a long text. One that can't be had counts as a file, so the person is told.
async fn long_text(signal: &Signal, attachments: &[Attachment], chat: &Address) -> Option<String> {
    let attachment = attachments.iter().find(|it| it.is_long_text())?;
    attachment.size.filter(|size| *size <= MAX_MESSAGE_BYTES)?;
    let fetched =
        timeout(FETCH_TIMEOUT, files::fetch_attachment(&signal.daemon, attachment.id.as_deref(), chat)).await;
    let fetched =
        fetched.unwrap_or_else(|_| Err(FetchError::Transient("signal-cli was too slow".to_owned())));
    let text = fetched.inspect_err(|error| warn!("a long text was cut short: {error}")).ok()?;
    Some(String::from_utf8_lossy(&text).into_owned())
}
