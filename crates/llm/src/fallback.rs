//! Models that stand in when the first is down or out of credit.

use std::sync::Arc;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use parking_lot::Mutex;
use tenax_core::effort::Effort;

use crate::billing;
use crate::model::{Completion, Delta, Model, ModelError, Request, StandIn, Trouble};

/// The time for which a model that was down is skipped, so that not every step waits out its retries.
const OUTAGE_COOLDOWN: Duration = Duration::from_secs(300);

/// Returns a model that tries `others` in order when `first` is down, or `first` itself if there are none.
pub fn with_fallbacks(first: Arc<dyn Model>, others: Vec<Arc<dyn Model>>) -> Arc<dyn Model> {
    if others.is_empty() { first } else { Arc::new(Chain { first, others, outage: Mutex::default() }) }
}

struct Chain {
    first: Arc<dyn Model>,
    others: Vec<Arc<dyn Model>>,
    outage: Mutex<Option<Outage>>,
}

#[derive(Clone)]
struct Outage {
    since: Instant,
    cause: String,
    /// The position of the model that answered.
    stand_in: usize,
}

impl Chain {
    fn all(&self) -> impl Iterator<Item = &Arc<dyn Model>> + Clone {
        [&self.first].into_iter().chain(&self.others)
    }

    /// Returns the model that the next call goes to first.
    fn current(&self) -> Option<&Arc<dyn Model>> {
        self.all().nth(self.outage().map_or(0, |outage| outage.stand_in))
    }

    fn outage(&self) -> Option<Outage> {
        self.outage.lock().clone().filter(|outage| outage.since.elapsed() < OUTAGE_COOLDOWN)
    }
}

#[async_trait]
impl Model for Chain {
    fn name(&self) -> &str {
        self.first.name()
    }

    fn context_length(&self) -> Option<u64> {
        self.current()?.context_length()
    }

    fn price_tier(&self) -> Option<u64> {
        self.current()?.price_tier()
    }

    fn is_priced(&self) -> bool {
        self.all().all(|model| model.is_priced())
    }

    fn effort(&self) -> Option<Effort> {
        self.first.effort()
    }

    async fn listed_models(&self) -> Option<Vec<String>> {
        self.first.listed_models().await
    }

    fn sibling(&self, name: &str) -> Arc<dyn Model> {
        with_fallbacks(self.first.sibling(name), self.others.clone())
    }

    async fn complete(
        &self,
        request: Request<'_>,
        on_delta: &(dyn Fn(Delta) + Sync),
    ) -> Result<Completion, ModelError> {
        let known = self.outage();
        let mut order: Vec<_> = self.all().enumerate().collect();
        order.rotate_left(known.as_ref().map_or(0, |outage| outage.stand_in));
        let (mut causes, mut troubles, mut billed) = (Vec::new(), Vec::new(), None);
        for (position, model) in order {
            match model.complete(request, on_delta).await {
                Ok(completion) => {
                    let is_news = !causes.is_empty();
                    let found =
                        || Outage { since: Instant::now(), cause: causes.join(" "), stand_in: position };
                    let outage = if is_news { Some(found()) } else { known }.filter(|_| position > 0);
                    self.outage.lock().clone_from(&outage);
                    let stand_in =
                        outage.map(|it| StandIn { model: model.name().to_owned(), cause: it.cause, is_news });
                    return Ok(Completion {
                        usage: billing::total(billed, completion.usage),
                        stand_in,
                        ..completion
                    });
                }
                Err(error) => {
                    billed = error.usage.map(|usage| billing::total(billed, usage)).or(billed);
                    causes.push(error.message);
                    if !is_passed_on(error.trouble, position) {
                        return Err(ModelError { message: causes.join(" "), usage: billed, ..error });
                    }
                    troubles.push(error.trouble);
                    on_delta(Delta::Discarded);
                }
            }
        }
        Err(ModelError { message: causes.join(" "), usage: billed, trouble: mildest(&troubles) })
    }
}

/// Returns whether the next model is tried after `trouble` with the one at `position`. A mistake in the
/// first model's settings is reported at once, but one in a fallback's must not hide that the first is only down.
fn is_passed_on(trouble: Trouble, position: usize) -> bool {
    match trouble {
        Trouble::Down { .. } | Trouble::NoCredit => true,
        Trouble::Other => position > 0,
        Trouble::Overflow | Trouble::Flawed(_) => false,
    }
}

/// Returns the trouble of the model that may be back soonest.
fn mildest(troubles: &[Trouble]) -> Trouble {
    let waits = troubles.iter().filter_map(|trouble| match trouble {
        Trouble::Down { retry_after } => Some(*retry_after),
        _ => None,
    });
    waits.min().map_or(Trouble::NoCredit, |retry_after| Trouble::Down { retry_after })
}
