//! The newest deliveries and what became of them. They are kept in memory, since a request that
//! nobody has signed must not write to disk.

use std::collections::VecDeque;
use std::sync::{Mutex, PoisonError};

use jiff::Timestamp;
use tenax_adapter::{Delivery, Fate};
use tenax_core::text::headline;

/// The number of refusals that are kept, and again of other deliveries, so that a stranger can't push out
/// what was taken.
const KEPT: usize = 20;
/// The longest route name that is kept, since the name of an unknown route is the sender's to choose.
const ROUTE_CHARS: usize = 60;

#[derive(Default)]
pub(crate) struct Recent(Mutex<VecDeque<Delivery>>);

impl Recent {
    pub fn record(&self, route: &str, fate: Fate) {
        let is_refusal = |fate: &Fate| matches!(fate, Fate::Refused(_));
        let (refused, mut alike) = (is_refusal(&fate), 0);
        let mut deliveries = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        deliveries.push_front(Delivery { at: Timestamp::now(), route: headline(route, ROUTE_CHARS), fate });
        deliveries.retain(|delivery| {
            let is_alike = is_refusal(&delivery.fate) == refused;
            alike += usize::from(is_alike);
            !is_alike || alike <= KEPT
        });
    }

    pub fn newest_first(&self) -> Vec<Delivery> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).iter().cloned().collect()
    }
}
