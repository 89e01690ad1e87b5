//! Calling a model, in a span and with a meter.

use std::time::Duration;

use tenax_llm::{Completion, Delta, Meter, Model, ModelError, Request};
use tracing::{Instrument, info_span};

/// A model, with the terms on which one worker calls it.
#[derive(Clone, Copy)]
pub struct Caller<'a> {
    pub model: &'a dyn Model,
    /// The meter has a reading only while a call is under way, or after it has been cancelled.
    pub meter: &'a Meter,
    /// The time that a call may spend between its attempts.
    pub patience: Duration,
}

impl Caller<'_> {
    /// Makes one call. Its span holds the model's name and the `purpose`, and never a message's text.
    pub(crate) async fn call(
        self,
        purpose: &'static str,
        request: Request<'_>,
        on_delta: &(dyn Fn(Delta) + Sync),
    ) -> Result<Completion, ModelError> {
        let request = Request { patience: self.patience, meter: Some(self.meter), ..request };
        let span = info_span!("model_call", model = self.model.name(), purpose);
        let ended = self.model.complete(request, on_delta).instrument(span).await;
        self.meter.set(None);
        ended
    }
}
