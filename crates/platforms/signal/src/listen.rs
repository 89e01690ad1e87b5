//! Reading the daemon's event stream.
//!
//! Nothing on it comes twice. So a message that can't be stored is tried again with the stream
//! kept open, and a stop takes effect only between messages.

use std::pin::pin;
use std::time::Duration;

use eventsource_stream::{EventStreamError, Eventsource};
use futures::{Stream, StreamExt, stream};
use reqwest::Response;
use tenax_adapter::TransportError::{BadResponse, NoAnswer};
use tenax_adapter::{ConnectionError, Inbox, InboxError, json};
use tenax_core::inbound::Inbound;
use tenax_core::text::headline;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use tracing::{error, warn};

use crate::envelope::Notification;
use crate::failure::Failure;
use crate::{PLATFORM, Signal, intake};

/// The silence after which the stream is given up. The daemon writes a comment every 15 seconds.
pub(crate) const LONGEST_SILENCE: Duration = Duration::from_secs(45);
const FIRST_STORE_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_STORE_PAUSE: Duration = Duration::from_secs(30);

pub(crate) async fn listen(
    signal: &Signal,
    inbox: &dyn Inbox,
    cancel: &CancellationToken,
) -> Result<(), ConnectionError> {
    let opening = unless_silent(signal, signal.daemon.events());
    let Some(response) = cancel.run_until_cancelled(opening).await.transpose()? else { return Ok(()) };
    inbox.heard();
    let mut events = pin!(chunks(signal, response, inbox).eventsource());
    loop {
        let event = tokio::select! {
            // What has arrived goes before a stop.
            biased;
            event = events.next() => event,
            () = cancel.cancelled() => return Ok(()),
        };
        let data = match event {
            Some(Ok(event)) => event.data,
            Some(Err(EventStreamError::Transport(failure))) => return Err(failure.into()),
            Some(Err(_)) => return Err(Failure::Transport(BadResponse(200)).into()),
            None => return Err(Failure::Transport(NoAnswer("it closed the connection".to_owned())).into()),
        };
        if let Some(inbound) = open(signal, &data).await? {
            store(signal, inbox, inbound, cancel).await;
        }
    }
}

/// Returns the stream's text, in whole lines. The parser drops comments, so signs of life are looked for
/// before it.
fn chunks(
    signal: &Signal,
    response: Response,
    inbox: &dyn Inbox,
) -> impl Stream<Item = Result<String, Failure>> {
    let chunks =
        stream::try_unfold((response, Vec::new()), move |(mut response, mut unfinished)| async move {
            let Some(chunk) = unless_silent(signal, response.chunk()).await? else { return Ok(None) };
            inbox.heard();
            // Invalid UTF-8 would stall the parser, and only in a whole line can it be told from a cut character.
            let (end_of_lines, rest) =
                chunk.split_at(chunk.iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1));
            let mut lines =
                if end_of_lines.is_empty() { Vec::new() } else { std::mem::take(&mut unfinished) };
            lines.extend(end_of_lines);
            unfinished.extend(rest);
            Ok(Some((String::from_utf8_lossy(&lines).into_owned(), (response, unfinished))))
        });
    // The parser panics on a stream that opens with a byte order mark.
    stream::iter([Ok(":\n".to_owned())]).chain(chunks)
}

async fn unless_silent<T, E: Into<Failure>>(
    signal: &Signal,
    step: impl Future<Output = Result<T, E>>,
) -> Result<T, Failure> {
    let silent = |_| Failure::Transport(NoAnswer(format!("nothing came for {:?}", signal.longest_silence)));
    timeout(signal.longest_silence, step).await.map_err(silent)?.map_err(Into::into)
}

async fn open(signal: &Signal, data: &str) -> Result<Option<Inbound>, ConnectionError> {
    match json::read_event(PLATFORM, &json::repair(data.as_bytes()), &["envelope", "timestamp"]) {
        None => {}
        // A daemon with one account ignores which was asked for. Reading on would lose that one's messages.
        Some(Notification { account: Some(other), .. }) if !signal.is_me(Some(&other)) => {
            return Err(ConnectionError::Fatal(format!(
                "signal-cli serves the account {}; make platforms.signal.account or SIGNAL_ACCOUNT agree \
                     with it, and reload Tenax",
                headline(&other, 40)
            )));
        }
        Some(Notification { exception: Some(exception), .. }) => {
            warn!("skipped a message that signal-cli could not open ({})", headline(&exception.kind, 60));
        }
        Some(Notification { envelope, .. }) => return Ok(intake::read(signal, &envelope).await),
    }
    Ok(None)
}

async fn store(signal: &Signal, inbox: &dyn Inbox, inbound: Inbound, cancel: &CancellationToken) {
    let mut pause = FIRST_STORE_PAUSE;
    while let Err(cause) = accept_if_admitted(signal, inbox, &inbound).await {
        warn!("a Signal message is held in memory, to be tried again: {cause}");
        if cancel.run_until_cancelled(sleep(pause)).await.is_none() {
            return error!(chat = %inbound.chat, "a Signal message is lost, as Tenax is stopping");
        }
        pause = LONGEST_STORE_PAUSE.min(pause * 2);
    }
}

async fn accept_if_admitted(signal: &Signal, inbox: &dyn Inbox, inbound: &Inbound) -> Result<(), InboxError> {
    // Whoever writes to the owner must not get a pairing code in the owner's name.
    if let Some(sender) = inbound.event.sender()
        && signal.is_personal()
        && !inbox.admits(&sender.id).await?
    {
        return Ok(());
    }
    inbox.accept(vec![inbound.clone()], None).await
}
