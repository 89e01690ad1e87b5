//! The worker that holds one turn, and commits its steps.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use futures::FutureExt;
use tenax_core::effort::Effort;
use tenax_core::goal;
use tenax_core::ids::{ChatKey, SessionId, TurnId};
use tenax_core::outbound::{Progress, Update};
use tenax_core::session::{Assignment, Session};
use tenax_core::transcript::Message;
use tenax_core::turn::{self, Turn};
use tenax_llm::{Model, Request};
use tenax_store::{Purpose, StoreError, history};

use crate::daily_limit;
use crate::models::Models;
use crate::runtime::{Metering, Stopwatch};
use crate::services::Services;
use crate::session::effects::{bill_worker, tell_goal, tell_turn};
use crate::session::{Operation, at_session};

pub(super) struct Worker<'a> {
    services: &'a Arc<Services>,
    session: SessionId,
    turn: TurnId,
    chat: ChatKey,
    assignment: Option<Assignment>,
    /// The turn is a job's, and so shows no sign of life.
    is_for_job: bool,
    /// Whether its model calls count toward a daily limit. A reviewer that has begun is let finish.
    has_daily_limit: bool,
    /// The models as they were when it took the turn. A reload does not change them.
    models: Arc<Models>,
    model: Arc<dyn Model>,
    effort: Option<Effort>,
    stopwatch: Stopwatch<'a>,
    /// Whether the last step found the budget spent. It spares a commit before each model call.
    is_over_budget: AtomicBool,
    /// Whether the next model call is one that has failed before.
    is_retry: AtomicBool,
}

/// The reason why a worker must not go on.
#[derive(Debug, thiserror::Error)]
pub(super) enum Halt {
    #[error("the turn has ended, or waits for a person")]
    NotOurs,
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl<'a> Worker<'a> {
    pub fn new(services: &'a Arc<Services>, session: &Session, turn: TurnId) -> Self {
        let models = services.models();
        Self {
            services,
            session: session.id,
            turn,
            chat: session.chat.clone(),
            assignment: session.assignment(),
            is_for_job: session.turn.as_ref().is_some_and(Turn::is_for_job),
            has_daily_limit: !session.is_reviewer()
                && session
                    .author()
                    .is_some_and(|author| !services.settings().daily_limits.of(author.role).is_none()),
            model: models.of(session),
            models,
            effort: session.effort,
            stopwatch: services.stopwatches.start(session.id),
            is_over_budget: AtomicBool::new(session.is_over_budget()),
            is_retry: AtomicBool::new(session.outage().is_some()),
        }
    }

    pub fn services(&self) -> &'a Arc<Services> {
        self.services
    }

    pub fn session(&self) -> SessionId {
        self.session
    }

    pub fn chat(&self) -> &ChatKey {
        &self.chat
    }

    /// Returns what its session is for, if that is a child.
    pub fn assignment(&self) -> Option<Assignment> {
        self.assignment
    }

    /// Returns the level of reasoning that `/reasoning` chose.
    pub fn effort(&self) -> Option<Effort> {
        self.effort
    }

    /// Returns the agent's model.
    pub fn model(&self) -> &dyn Model {
        &*self.model
    }

    pub fn models(&self) -> &Models {
        &self.models
    }

    /// Returns the session's history, as its model is sent it.
    pub async fn context(&self) -> Result<Vec<Message>, StoreError> {
        Ok(self.context_with_ids().await?.into_iter().map(|(_, message)| message).collect())
    }

    pub async fn context_with_ids(&self) -> Result<Vec<(i64, Message)>, StoreError> {
        history::context(&self.services.store, self.session, &self.services.settings().timezone).await
    }

    /// Returns a meter for the worker's model calls, by which a cancelled one is billed.
    pub fn metering(&self, purpose: Purpose) -> Metering<'a> {
        self.services.open_calls.open(self.session, purpose)
    }

    /// Runs `work`, and keeps the stopwatch ticking meanwhile.
    pub async fn timed<T>(&self, work: impl Future<Output = T>) -> T {
        tokio::select! {
            biased;
            done = work => done,
            never = self.stopwatch.tick() => match never {},
        }
    }

    /// Leaves the time since the last step unbilled, since it was spent waiting.
    pub fn discard_time(&self) {
        self.stopwatch.discard();
    }

    /// Shows a sign of life. Of a child the chat sees only the tool lines, which are marked as its.
    pub fn show(&self, mut progress: Progress) {
        match (self.assignment, &mut progress) {
            _ if self.is_for_job => return,
            (None, _) => {}
            (Some(assignment), Progress::ToolBegan { label } | Progress::ToolEnded { label, .. }) => {
                label.insert_str(0, if assignment == Assignment::Review { "Review: " } else { "Child: " })
            }
            _ => return,
        }
        self.services.outbox.show(&self.chat, Update::Progress(progress));
    }

    /// Commits `operation` only if the turn is still open. `/stop` ends the turn in a transaction of
    /// its own, so a worker that has not yet noticed can write nothing.
    pub async fn step<T: Send + 'static>(&self, operation: impl Operation<T>) -> Result<T, Halt> {
        self.stopwatch.pause();
        if self.services.store.fault().is_some() {
            // What is in hand, such as a tool's result, is worth keeping until there is room for it.
            self.services.store.writable().await;
        }
        let (turn, models) = (self.turn, self.models.clone());
        let stepped = at_session(self.services, self.session, move |tx| {
            async move {
                if tx.session().turn.as_ref().map(Turn::id) != Some(turn) {
                    return Ok(None);
                }
                tx.use_models(models);
                bill_worker(tx).await?;
                Ok(Some((operation(tx).await?, tx.session().is_over_budget())))
            }
            .boxed()
        });
        let (result, is_over_budget) = stepped.await?.ok_or(Halt::NotOurs)?;
        self.is_over_budget.store(is_over_budget, Ordering::Relaxed);
        self.stopwatch.resume();
        Ok(result)
    }

    /// Commits one event of the turn.
    pub async fn tell(&self, event: turn::Event) -> Result<(), Halt> {
        self.step(|tx| tell_turn(tx, event).boxed()).await
    }

    /// Halts unless the goal's budget and the author's daily limit allow another model call. Returns the time that the call may spend
    /// between attempts, which is none for a provider that is known to be down.
    pub async fn authorize_model_call(&self) -> Result<Duration, Halt> {
        let is_retry = self.is_retry.swap(false, Ordering::Relaxed);
        let patience = match (is_retry, self.assignment == Some(Assignment::Review)) {
            (true, _) => Duration::ZERO,
            // A reviewer fails open as the judge does, and so has the same patience.
            (false, true) => self.services.settings().judge_timeout / 2,
            (false, false) => Request::QUICK_RETRIES,
        };
        if !(self.has_daily_limit || self.is_over_budget.load(Ordering::Relaxed)) {
            return Ok(patience);
        }
        let is_open = self.step(|tx| {
            async {
                if tx.session().is_over_budget() {
                    tell_goal(tx, goal::Event::CallDue).await?;
                }
                daily_limit::hold_if_reached(tx).await?;
                Ok(tx.session().turn.is_some() && tx.session().held_until().is_none())
            }
            .boxed()
        });
        is_open.await?.then_some(patience).ok_or(Halt::NotOurs)
    }
}
