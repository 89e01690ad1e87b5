//! An event is acknowledged only once it is stored, and one that can't be read holds up no other.

use std::sync::Arc;

use tenax_adapter::ConnectionError;
use tenax_adapter::fake::HALF_AN_EMOJI;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use super::{Log, Recorder, Service, Who};
use crate::stage::serve;

const FRAGILE: &str = "the disk is full just now";

pub async fn what_could_not_be_stored_comes_again<S: Service>() {
    let (service, recorder, _running) = connect::<S>().await;
    recorder.change(|record| record.fragile = Some(FRAGILE.to_owned()));
    for text in ["first", FRAGILE] {
        service.say(Who::Owner, text).await;
        recorder.texts_up_to(text).await;
    }
    assert_eq!(recorder.record().fragile, None, "it was never refused");
}

pub async fn half_an_emoji_loses_no_message<S: Service>() {
    let (service, recorder, _running) = connect::<S>().await;
    service.say(Who::Owner, &format!("a whole 😀 and half of one {HALF_AN_EMOJI}")).await;
    recorder.until("the message", |record| !record.events.is_empty()).await;
    assert_eq!(recorder.texts(), ["a whole 😀 and half of one \u{fffd}"]);
}

pub async fn an_unreadable_event_is_named_in_the_log_and_holds_up_no_other<S: Service>() {
    let log = Log::capture();
    let (service, recorder, _running) = connect::<S>().await;
    // The fakes of services that deliver batches don't yield here, so these three make one batch.
    service.say(Who::Owner, "before").await;
    let id = service.say_unreadable().await;
    service.say(Who::Owner, "after").await;
    assert_eq!(recorder.texts_up_to("after").await, ["before", "after"]);
    log.until_line_with(&["WARN", "can't be read", &format!("id={id}")]).await;

    service.say(Who::Owner, "later").await;
    assert_eq!(recorder.texts_up_to("later").await, ["before", "after", "later"]);
}

/// Connects an adapter to a new service and a recorder. It runs until the third value is dropped.
async fn connect<S: Service>() -> (S, Recorder, impl Sized) {
    let (service, recorder) = (S::start().await, Recorder::default());
    let (adapter, inbox) = (service.adapter(), Arc::new(recorder.clone()));
    let (base_url, callbacks) = serve(adapter.clone().callbacks(inbox.clone()).unwrap_or_default()).await;
    service.call_back_at(&base_url);
    let supervisor = AbortOnDropHandle::new(tokio::spawn(async move {
        while let Err(ConnectionError::Transient(_)) =
            adapter.run(inbox.clone(), CancellationToken::new()).await
        {}
    }));
    recorder.until("the connection", |record| record.heard).await;
    (service, recorder, (callbacks, supervisor))
}
