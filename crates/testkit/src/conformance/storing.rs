//! An event is acknowledged only once it is stored.

use std::sync::Arc;

use tenax_adapter::ConnectionError;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use super::{Recorder, Service, Who};
use crate::stage::serve;

const FRAGILE: &str = "the disk is full just now";

pub async fn what_could_not_be_stored_comes_again<S: Service>() {
    let (service, recorder) = (S::start().await, Recorder::default());
    recorder.change(|record| record.fragile = Some(FRAGILE.to_owned()));
    let (adapter, inbox) = (service.adapter(), Arc::new(recorder.clone()));
    let (base_url, _callbacks) = serve(adapter.clone().callbacks(inbox.clone()).unwrap_or_default()).await;
    service.call_back_at(&base_url);
    let _supervisor = AbortOnDropHandle::new(tokio::spawn(async move {
        while let Err(ConnectionError::Transient(_)) =
            adapter.run(inbox.clone(), CancellationToken::new()).await
        {}
    }));

    recorder.until("the connection", |record| record.heard).await;
    for text in ["first", FRAGILE] {
        service.say(Who::Owner, text).await;
        recorder.texts_up_to(text).await;
    }
    assert_eq!(recorder.record().fragile, None, "it was never refused");
}
