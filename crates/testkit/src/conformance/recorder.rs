//! An inbox that records, for running an adapter without a gateway.

use std::collections::HashMap;

use async_trait::async_trait;
use tenax_adapter::{Cursor, Inbox, InboxError, Offered};
use tenax_core::ids::ChatKey;
use tenax_core::inbound::{Event, Inbound, Post};
use tokio::sync::watch;

use crate::soon;

/// An inbox that records what it is given. Clones share it, so it can outlive an adapter as the database
/// does.
#[derive(Clone, Default)]
pub struct Recorder(watch::Sender<Record>);

#[derive(Default)]
pub struct Record {
    /// The events, each key once, as the gateway takes them.
    pub events: Vec<Inbound>,
    /// The events with their repeats.
    pub arrivals: Vec<Inbound>,
    pub cursors: HashMap<String, String>,
    pub heard: bool,
    /// The people who are not admitted. Everyone else is.
    pub strangers: Vec<String>,
    /// Whether events are refused.
    pub is_full: bool,
    /// Whether events wait to be stored.
    pub is_stalled: bool,
    /// The text of a message to refuse once.
    pub fragile: Option<String>,
}

impl Recorder {
    pub fn record(&self) -> watch::Ref<'_, Record> {
        self.0.borrow()
    }

    pub fn change(&self, edit: impl FnOnce(&mut Record)) {
        self.0.send_modify(edit);
    }

    /// Waits until `holds` is true of the record. It panics, naming `what`, if that never happens.
    pub async fn until(&self, what: &str, holds: impl FnMut(&Record) -> bool) {
        soon(what, self.0.subscribe().wait_for(holds)).await.unwrap();
    }

    /// Returns each message's chat address, with the message.
    pub fn posts(&self) -> Vec<(String, Post)> {
        let addressed = |inbound: &Inbound| Some((inbound.chat.address().to_owned(), post(inbound)?.clone()));
        self.record().events.iter().filter_map(addressed).collect()
    }

    pub fn texts(&self) -> Vec<String> {
        self.posts().into_iter().map(|(_, post)| post.text).collect()
    }

    /// Returns every message's text, once `last` is among them.
    pub async fn texts_up_to(&self, last: &str) -> Vec<String> {
        self.until(last, |record| has_text(&record.events, last)).await;
        self.texts()
    }
}

fn post(inbound: &Inbound) -> Option<&Post> {
    if let Event::Message(post) = &inbound.event { Some(post) } else { None }
}

fn has_text(events: &[Inbound], text: &str) -> bool {
    events.iter().filter_map(post).any(|post| post.text == text)
}

#[async_trait]
impl Inbox for Recorder {
    async fn accept(&self, events: Vec<Inbound>, cursor: Option<Cursor>) -> Result<(), InboxError> {
        drop(self.0.subscribe().wait_for(|record| !record.is_stalled || events.is_empty()).await);
        let mut outcome = Ok(());
        self.change(|record| {
            let is_fragile = record.fragile.take_if(|text| has_text(&events, text)).is_some();
            if is_fragile || (record.is_full && !events.is_empty()) {
                outcome = Err(InboxError("the disk is full".to_owned()));
                return;
            }
            for event in events {
                if record.events.iter().all(|earlier| earlier.key != event.key) {
                    record.events.push(event.clone());
                }
                record.arrivals.push(event);
            }
            record.cursors.extend(cursor.map(|cursor| (cursor.name, cursor.value)));
            record.cursors.retain(|_, value| !value.is_empty());
        });
        outcome
    }

    async fn offer(&self, event: Inbound, _: ChatKey, _: u32) -> Result<Offered, InboxError> {
        self.accept(vec![event], None).await.map(|()| Offered::Taken)
    }

    async fn admits(&self, user_id: &str) -> Result<bool, InboxError> {
        Ok(self.record().strangers.iter().all(|stranger| stranger != user_id))
    }

    async fn cursors(&self) -> Result<HashMap<String, String>, InboxError> {
        Ok(self.record().cursors.clone())
    }

    fn heard(&self) {
        self.change(|record| record.heard = true);
    }
}
