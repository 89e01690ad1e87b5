//! Putting a goal to sleep, and waking it for a signal or for the end of a process.
//!
//! A sleeping goal is a row and an entry in `alarms`, which sees to timers and time-outs.

use std::sync::Arc;

use futures::FutureExt;
use tenax_core::goal::{Event, Notice, Refusal};
use tenax_core::ids::SessionId;
use tenax_core::inbound::Signal;
use tenax_core::text::headline;
use tenax_core::wait::{Awaited, WaitRequest};
use tenax_store::{Result, Tx};

use crate::desk::Desk;
use crate::hub::Hub;
use crate::outbox::Outgoing;

/// How a request to wait went.
pub(crate) enum Sleep {
    /// The chat has been told.
    Begun,
    /// The goal had no turn left to wake for, and the chat has been told that it is paused.
    Paused,
    Refused(String),
}

impl Desk<'_> {
    pub async fn begin_wait(
        &mut self,
        request: WaitRequest,
        tell: impl Fn(Notice) -> Outgoing,
    ) -> Result<Sleep> {
        if let Some(refusal) = self.could_never_come(&request.awaited) {
            return Ok(Sleep::Refused(refusal));
        }
        if let Err(refusal) = self.drive_goal(Event::Wait(request.beginning(self.now))).await? {
            return Ok(Sleep::Refused(refusal.to_string()));
        }
        let Some(wait) = self.session.wait().cloned() else { return Ok(Sleep::Paused) };
        self.say(tell(Notice::Waiting(wait.clone()))).await?;
        self.watch_process();
        // What is awaited may have come while the turn was still on its way to asking for it.
        if let (Awaited::Webhook { route, .. }, Some(turn)) = (&wait.awaited, &self.session.turn) {
            let signals = self.tx.signals_since(route, turn.id).await?;
            if let Some(signal) = signals.iter().find(|signal| wait.awaited.is_met_by(signal)) {
                self.tell_goal(Event::Woken(signal.into())).await?;
            }
        }
        Ok(Sleep::Begun)
    }

    fn could_never_come(&self, awaited: &Awaited) -> Option<String> {
        let sources = &self.hub.signal_sources;
        match awaited {
            _ if self.session.goal.is_none() => Some(Refusal::NoGoal.to_string()),
            Awaited::Webhook { route, .. } if !sources.contains(route) => {
                let route = headline(route, 60);
                let cure = match &sources[..] {
                    [] => "Add one to platforms.webhook.routes, with wake_only: true".to_owned(),
                    _ => format!("Those that can: {}", sources.join(", ")),
                };
                Some(format!("No webhook route named \"{route}\" can be waited for. {cure}."))
            }
            Awaited::Process { id } if !self.hub.tools.has_process(self.session.id, id) => {
                Some(format!("This session has no background process {}.", headline(id, 60)))
            }
            _ => None,
        }
    }

    /// If the goal waits for a process, wakes it when that ends.
    pub fn watch_process(&mut self) {
        if let Some(Awaited::Process { id }) = self.session.wait().map(|wait| wait.awaited.clone()) {
            let session = self.session.id;
            self.after_commit(move |hub| hub.spawn(wake_at_its_end(hub.clone(), session, id)));
        }
    }
}

async fn wake_at_its_end(hub: Arc<Hub>, session: SessionId, id: String) {
    let ended = hub.stopping.run_until_cancelled(hub.tools.wait_for_process(session, &id));
    let Some(wake) = ended.await else { return };
    let record = || {
        let (id, wake) = (id.clone(), wake.clone());
        hub.at_session(session, |desk| {
            async move {
                if desk.session.wait().is_some_and(|wait| wait.awaited == Awaited::Process { id }) {
                    desk.tell_goal(Event::Woken(wake)).await?;
                }
                Ok(())
            }
            .boxed()
        })
    };
    if let Err(error) = hub.once_there_is_room(record).await {
        tracing::error!(%session, "the end of a process could not be recorded, so its goal sleeps on: {error}");
    }
}

impl Hub {
    /// Wakes every goal that waits for `signal`.
    pub async fn signal(self: &Arc<Self>, tx: &mut Tx, signal: &Signal) -> Result<()> {
        tx.keep_signal(signal).await?;
        for id in tx.waiting_for(signal).await? {
            let Some(session) = tx.session(id).await? else { continue };
            let woken = Event::Woken(signal.into());
            Desk::new(self, tx, session).run(|desk| desk.tell_goal(woken).boxed()).await?;
        }
        Ok(())
    }
}
