//! The model calls that are under way.
//!
//! Their meters are kept outside the workers, so that `/stop` can bill a call that it cancels.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use tenax_core::ids::SessionId;
use tenax_core::usage::Usage;
use tenax_llm::Meter;
use tenax_store::Purpose;

#[derive(Default)]
pub(crate) struct OpenCalls(Mutex<HashMap<SessionId, (Purpose, Arc<Meter>)>>);

/// The meter of one worker's calls. Dropping it discards its reading.
pub(crate) struct Metering<'a> {
    all: &'a OpenCalls,
    session: SessionId,
    meter: Arc<Meter>,
}

impl OpenCalls {
    pub fn open(&self, session: SessionId, purpose: Purpose) -> Metering<'_> {
        let meter = Arc::<Meter>::default();
        self.0.lock().insert(session, (purpose, meter.clone()));
        Metering { all: self, session, meter }
    }

    /// Takes the estimated usage of the session's call, if one is under way.
    pub fn take(&self, session: SessionId) -> Option<(Purpose, Usage)> {
        let (purpose, meter) = self.0.lock().get(&session)?.clone();
        Some((purpose, meter.take()?))
    }
}

impl Metering<'_> {
    pub fn meter(&self) -> &Meter {
        &self.meter
    }
}

impl Drop for Metering<'_> {
    fn drop(&mut self) {
        self.all.0.lock().remove(&self.session);
    }
}
