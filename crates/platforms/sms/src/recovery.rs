//! Reading Twilio's list of messages for the texts whose webhook never arrived.

use std::collections::HashSet;
use std::convert::Infallible;
use std::time::Duration;

use jiff::Timestamp;

use tenax_adapter::TransportError::BadResponse;
use tenax_adapter::{ConnectionError, Cursor, Inbox, json};
use tenax_core::file::Attachment;
use tenax_core::inbound::{Event, Inbound};

use crate::api::Message;
use crate::failure::Failure;
use crate::files::{MAX_FILES, attachment, is_sid};
use crate::incoming::Incoming;
use crate::{PLATFORM, Sms};

pub(crate) const TIME_BETWEEN_SWEEPS: Duration = Duration::from_secs(60);
/// How far back each sweep begins, since a text can enter the list some time after its date.
const OVERLAP: Duration = Duration::from_secs(10 * 60);
/// The age of the oldest text that is read. An older text has stopped waiting for its answer.
const OLDEST: Duration = Duration::from_secs(24 * 3600);
const MAX_PAGES: usize = 25;

pub(crate) async fn forever(sms: &Sms, inbox: &dyn Inbox) -> Result<Infallible, ConnectionError> {
    // The cursor is the Unix time before which every text is stored, or was never ours to answer.
    let name = sms.number.to_string();
    let mut stored_until: Option<i64> =
        inbox.cursors().await?.get(&name).and_then(|second| second.parse().ok());
    sms.api.check_credentials(&sms.number).await?;
    let mut unreadable = HashSet::new();
    loop {
        let now = sms.api.clock.now();
        // One that lies in the future was noted by a wrong clock.
        stored_until = stored_until.filter(|second| *second <= now.as_second());
        let since = stored_until.unwrap_or(now.as_second()).max((now - OLDEST).as_second());
        let texts = texts_since(sms, Timestamp::from_second(since).unwrap_or(now), &mut unreadable).await?;
        // An idle number costs no writes.
        if stored_until.is_none() || !texts.is_empty() {
            let next = since.max((now - OVERLAP).as_second());
            inbox.accept(texts, Some(Cursor { name: name.clone(), value: next.to_string() })).await?;
            stored_until = Some(next);
        }
        inbox.heard();
        tokio::time::timeout(sms.time_between_sweeps, sms.store_failed.notified()).await.ok();
    }
}

/// Returns the texts since a time, oldest first. `unreadable` holds the entries that the last sweep
/// could not read, so that each is logged only once.
async fn texts_since(
    sms: &Sms,
    since: Timestamp,
    unreadable: &mut HashSet<String>,
) -> Result<Vec<Inbound>, ConnectionError> {
    let mut page = sms.api.first_page(&sms.number, since).await?;
    let (mut texts, logged) = (Vec::new(), std::mem::take(unreadable));
    for number in 1.. {
        for entry in page.messages.iter().map(|entry| entry.get()) {
            match (!logged.contains(entry)).then(|| json::read_event(PLATFORM, entry, &["sid"])).flatten() {
                Some(message) => texts.extend(read(sms, message, since)),
                None => drop(unreadable.insert(entry.to_owned())),
            }
        }
        match sms.api.page_after(&page).await? {
            Some(next) if number < MAX_PAGES => page = next,
            Some(_) => {
                tracing::warn!("too many texts came since {since}, so the oldest of them are not read");
                break;
            }
            None => break,
        }
    }
    texts.reverse();
    for text in &mut texts {
        if let Event::Message(post) = &mut text.event
            && !post.files.is_empty()
            && let Some(files) = files_of(sms, &post.id).await?
        {
            post.files = files;
        }
    }
    Ok(texts)
}

/// Returns a message's files, or `None` if Twilio no longer has them.
async fn files_of(sms: &Sms, sid: &str) -> Result<Option<Vec<Attachment>>, Failure> {
    if !is_sid(sid) {
        return Ok(None);
    }
    let listed = match sms.api.media_of(sid).await {
        Err(Failure::Refused(_) | Failure::Transport(BadResponse(200..500))) => Vec::new(),
        outcome => outcome?,
    };
    let files = listed.iter().take(MAX_FILES).map(|it| attachment(sid, &it.sid, it.content_type.as_deref()));
    Ok((!listed.is_empty()).then(|| files.collect()))
}

fn read(sms: &Sms, message: Message, since: Timestamp) -> Option<Inbound> {
    let is_whole = message.direction? == "inbound" && message.status.as_deref() != Some("receiving");
    let has_files = message.num_media.is_some_and(|count| count.parse().is_ok_and(|count: u32| count > 0));
    let text = Incoming {
        sid: &message.sid,
        from: &message.from?,
        to: &message.to?,
        body: &message.body.unwrap_or_default(),
        // The list only counts them. Unless they are found, this one has the person told of the loss.
        files: Vec::from_iter(has_files.then(|| attachment(&message.sid, "", None))),
        opts_out: false,
        written_at: message.date_created,
    };
    text.read(&sms.number).filter(|_| is_whole && message.date_created >= since)
}
