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
use tenax_adapter::{ConnectionError, Inbox, InboxError};
use tenax_core::inbound::Inbound;
use tenax_core::text::headline;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use tracing::{error, warn};

use crate::envelope::Notification;
use crate::failure::Failure;
use crate::{Signal, intake};

/// The daemon writes a comment every 15 seconds.
pub(crate) const LONGEST_SILENCE: Duration = Duration::from_secs(45);
const FIRST_STORE_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_STORE_PAUSE: Duration = Duration::from_secs(30);

pub(crate) async fn listen(
    signal: &Signal,
    inbox: &dyn Inbox,
    cancel: &CancellationToken,
) -> Result<(), ConnectionError> {
    let opening = before_silence(signal, signal.daemon.events());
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

/// The parser drops comments, so signs of life are looked for before it.
fn chunks(
    signal: &Signal,
    response: Response,
    inbox: &dyn Inbox,
) -> impl Stream<Item = Result<Vec<u8>, Failure>> {
    let chunks = stream::try_unfold(response, move |mut response| async move {
        let chunk = before_silence(signal, response.chunk()).await?;
        inbox.heard();
        Ok(chunk.map(|chunk| (chunk.into(), response)))
    });
    // The parser panics on a stream that opens with a byte order mark.
    stream::iter([Ok(b":\n".to_vec())]).chain(chunks)
}

async fn before_silence<T, E: Into<Failure>>(
    signal: &Signal,
    step: impl Future<Output = Result<T, E>>,
) -> Result<T, Failure> {
    let silent = |_| Failure::Transport(NoAnswer(format!("nothing came for {:?}", signal.longest_silence)));
    timeout(signal.longest_silence, step).await.map_err(silent)?.map_err(Into::into)
}

async fn open(signal: &Signal, data: &str) -> Result<Option<Inbound>, ConnectionError> {
    match serde_json::from_str::<Notification>(data) {
        // The error's text could quote a private message.
        Err(cause) => warn!(column = cause.column(), "skipped an unreadable event from signal-cli"),
        // A daemon with one account ignores which was asked for. Reading on would lose that one's messages.
        Ok(Notification { account: Some(other), .. }) if !signal.is_me(Some(&other)) => {
            return Err(ConnectionError::Fatal(format!(
                "signal-cli serves the account {}; make platforms.signal.account or SIGNAL_ACCOUNT agree \
                     with it, and restart Tenax",
                headline(&other, 40)
            )));
        }
        Ok(Notification { exception: Some(exception), .. }) => {
            warn!("skipped a message that signal-cli could not open ({})", headline(&exception.kind, 60));
        }
        Ok(Notification { envelope, .. }) => return Ok(intake::read(signal, &envelope).await),
    }
    Ok(None)
}

async fn store(signal: &Signal, inbox: &dyn Inbox, inbound: Inbound, cancel: &CancellationToken) {
    let mut pause = FIRST_STORE_PAUSE;
    while let Err(cause) = hand_over(signal, inbox, &inbound).await {
        warn!("a Signal message is held in memory, to be tried again: {cause}");
        if cancel.run_until_cancelled(sleep(pause)).await.is_none() {
            return error!(chat = %inbound.chat, "a Signal message is lost, as Tenax is stopping");
        }
        pause = LONGEST_STORE_PAUSE.min(pause * 2);
    }
}

async fn hand_over(signal: &Signal, inbox: &dyn Inbox, inbound: &Inbound) -> Result<(), InboxError> {
    // Whoever writes to the owner must not get a pairing code in the owner's name.
    if let Some(sender) = inbound.event.sender()
        && signal.is_personal()
        && !inbox.admits(&sender.id).await?
    {
        return Ok(());
    }
    inbox.accept(vec![inbound.clone()], None).await
}
