//! Long polling that stores before it confirms.
//!
//! Telegram forgets an update once a poll asks for a later one, so the offset moves only after the
//! inbox has accepted the batch. It is never stored: a poll without one returns whatever is still
//! unconfirmed, and the inbox knows a repeat by its key.

use std::convert::Infallible;

use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use teloxide_core::payloads::{AnswerCallbackQuery, GetUpdates};
use teloxide_core::types::CallbackQueryId;
use tenax_adapter::{ConnectionError, Inbox, json};
use tokio::task::JoinSet;
use tracing::debug;

use crate::api::Api;
use crate::update::{self, Update};
use crate::{Telegram, receiving, webhook};

pub(crate) async fn forever(telegram: &Telegram, inbox: &dyn Inbox) -> Result<Infallible, ConnectionError> {
    let (api, me) = (&telegram.api, receiving::me(telegram).await?);
    webhook::remove_own(api, inbox).await?;
    // Calls that polling must not wait for. They end with it.
    let mut background_calls = JoinSet::new();
    // The first poll returns at once, so that a quiet bot is seen to be connected.
    let mut poll = GetUpdates { timeout: Some(0), ..GetUpdates::new() };
    poll.allowed_updates = Some(update::KINDS.to_vec());
    let mut connected = false;
    loop {
        let batch: Vec<Box<RawValue>> = api.call_waiting_out_limits(&poll).await?;
        let offset = offset_after(&batch)?;
        let updates: Vec<Update> = batch.iter().filter_map(|update| Update::read(update.get())).collect();
        let events: Vec<_> = updates.iter().filter_map(|update| update.inbound(me)).collect();
        if !events.is_empty() {
            inbox.accept(events, None).await?;
        }
        poll.offset = offset;
        poll.timeout = telegram.heartbeat.as_secs().try_into().ok();
        inbox.heard();

        if !connected {
            connected = true;
            background_calls.spawn(receiving::announce(api, me));
        }
        for press in updates.into_iter().filter_map(Update::into_press) {
            background_calls.spawn(acknowledge_press(api.clone(), press));
        }
        while background_calls.try_join_next().is_some() {}
    }
}

/// Returns the offset that confirms `batch`. An empty one needs none, and must not keep the last: after a
/// quiet week Telegram starts again from a random id, which may be lower.
fn offset_after(batch: &[Box<RawValue>]) -> Result<Option<i32>, ConnectionError> {
    let ids = batch.iter().filter_map(|update| json::get::<i32>(update.get(), update::ID));
    match ids.filter_map(|id| id.checked_add(1)).max() {
        None if !batch.is_empty() => Err(ConnectionError::Transient(
            "updates came without ids; check that platforms.telegram.api_url is a Bot API server".to_owned(),
        )),
        offset => Ok(offset),
    }
}

/// Acknowledges a button press. The buttons stay, as the press may be a stranger's. The gateway edits an
/// answered request.
async fn acknowledge_press(api: Api, press: CallbackQueryId) {
    if let Err(failure) = api.call::<IgnoredAny, _>(&AnswerCallbackQuery::new(press)).await {
        debug!("a button press was not acknowledged: {failure}");
    }
}
