//! One piece of a session's work: run its turn as far as it goes, judge it or check it.
//!
//! This future may be dropped at any point. Whatever it had recorded stands, and the next claim
//! goes on from there.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use futures::FutureExt;
use parking_lot::Mutex;
use tenax_agent::{Agent, Case, Clearance, Ending, Journal, compaction, evidence, judge};
use tenax_core::budget::Spending;
use tenax_core::goal::{Goal, Verdict};
use tenax_core::ids::{ChatKey, SessionId, TurnId};
use tenax_core::outbound::{Progress, Update};
use tenax_core::terms::Terms;
use tenax_core::text::headline;
use tenax_core::tool::{Concern, ToolResult};
use tenax_core::transcript::Message;
use tenax_llm::{Completion, Model};
use tenax_store::{Purpose, StoreError};
use tenax_tools::Tools;

use super::steps::{Claim, Work};
use super::tools::toolbox;
use crate::clock::Uptime;
use crate::desk::Operation;
use crate::hub::Hub;

pub(crate) async fn work(hub: &Arc<Hub>, session: SessionId, is_retry: bool) -> Result<(), StoreError> {
    if is_retry {
        // It is a write, so no model is called while nothing can be stored.
        hub.at_session(session, |desk| desk.count_start("The database failed").boxed()).await?;
    }
    let claim = hub.at_session(session, |desk| desk.claim().boxed()).await?;
    let Some(Claim { turn, chat, model, work, over_budget }) = claim else { return Ok(()) };
    let (charged_until, over_budget) = (Mutex::new(hub.clock.uptime()), AtomicBool::new(over_budget));
    let worker = Worker { hub, session, turn, chat, model, charged_until, over_budget };
    let done = match AssertUnwindSafe(worker.carry_out(work)).catch_unwind().await {
        Ok(done) => done,
        Err(_) => worker.fail("Tenax hit a bug in this turn; please report it with the log".to_owned()).await,
    };
    match done {
        Ok(()) | Err(Halt::NotOurs) => Ok(()),
        Err(Halt::Store(error)) => Err(error),
    }
}

pub(super) struct Worker<'a> {
    pub hub: &'a Arc<Hub>,
    pub session: SessionId,
    turn: TurnId,
    pub chat: ChatKey,
    model: Arc<dyn Model>,
    /// A goal's working time is the time that workers spend on it, so waiting of any kind is free.
    charged_until: Mutex<Uptime>,
    /// As of the last step, which spares a commit before each model call that the budget allows.
    over_budget: AtomicBool,
}

#[derive(Debug, thiserror::Error)]
pub(super) enum Halt {
    #[error("the turn has ended, or waits for a person")]
    NotOurs,
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl Worker<'_> {
    async fn carry_out(&self, work: Work) -> Result<(), Halt> {
        let terms = self.hub.terms(&self.chat);
        match (work, self.hub.tools.for_session(self.session, &terms.folder)) {
            (Work::Judge { goal, reply }, _) => self.judge(&goal, reply).await,
            (Work::Compact, _) => self.compact(self.hub.store.context(self.session).await?).await,
            (Work::Receive(prompt), Ok(tools)) => self.receive(&tools, prompt).await,
            (Work::Run { steps_left }, Ok(tools)) => self.run(tools, &terms, steps_left).await,
            (Work::Check { goal, verdict }, Ok(tools)) => self.check(&tools, &goal, verdict).await,
            (_, Err(error)) => self.fail(error.to_string()).await,
        }
    }

    async fn run(&self, tools: Tools, terms: &Terms, steps_left: u32) -> Result<(), Halt> {
        let history = self.briefed_history(&tools).await?;
        let tools = &toolbox(self, &tools, terms).await;
        match (Agent { model: &*self.model, tools }).run(history, steps_left, self).await? {
            Ending::Replied(completion) => self.step(|desk| desk.finish_with_reply(completion).boxed()).await,
            Ending::OutOfSteps => self.step(|desk| desk.finish_out_of_steps().boxed()).await,
            Ending::OutOfRoom(history) => self.compact(history).await,
            Ending::Failed(error) => self.step(|desk| desk.fail_call(Purpose::Agent, error).boxed()).await,
        }
    }

    async fn compact(&self, history: Vec<Message>) -> Result<(), Halt> {
        if !compaction::can_shrink(&history) {
            return self.step(|desk| desk.end_compaction("There is nothing to summarise.").boxed()).await;
        }
        self.begin_step().await?;
        match compaction::summarise(&*self.model, &history).await {
            Ok(summary) => {
                self.step(|desk| desk.record_summary(history.into_iter().next(), summary).boxed()).await
            }
            Err(error) => self.step(|desk| desk.fail_call(Purpose::Compaction, error).boxed()).await,
        }
    }

    async fn judge(&self, goal: &Goal, reply: String) -> Result<(), Halt> {
        let history = self.hub.store.history_of_goal(self.session, goal.id(), evidence::MESSAGES).await?;
        let case = Case {
            criteria: goal.criteria().clone(),
            last_reason: goal.last_reason().map(str::to_owned),
            evidence: Some(evidence::digest(&history)),
            reply,
        };
        self.begin_step().await?;
        let judgement = judge(&*self.hub.judge, &case, self.hub.settings.judge_timeout).await;
        self.step(|desk| desk.record_judgement(case.criteria, judgement).boxed()).await
    }

    async fn check(&self, tools: &Tools, goal: &Goal, verdict: Verdict) -> Result<(), Halt> {
        let (criteria, mut results) = (goal.criteria().clone(), Vec::new());
        for command in &criteria.checks {
            let label = format!("🧪 {}", headline(command, 120));
            self.show(Progress::ToolBegan { label: label.clone() });
            let result = tools.run_check(command).await;
            self.show(Progress::ToolEnded { label, took: result.took, failed: !result.passed });
            results.push(result);
        }
        self.step(|desk| desk.record_checks(criteria, verdict, results).boxed()).await
    }

    async fn fail(&self, cause: String) -> Result<(), Halt> {
        self.step(|desk| desk.fail_turn(cause).boxed()).await
    }

    /// Commits `operation` only if the turn is still open. `/stop` ends it in a transaction of its
    /// own, so a worker that has not yet noticed can write nothing.
    pub async fn step<T: Send + 'static>(&self, operation: impl Operation<T>) -> Result<T, Halt> {
        let (turn, now) = (self.turn, self.hub.clock.uptime());
        let worked = now.saturating_sub(std::mem::replace(&mut *self.charged_until.lock(), now));
        if self.hub.store.fault().is_some() {
            // What is in hand, such as a tool's result, is worth keeping until there is room for it.
            self.hub.store.writable().await;
            *self.charged_until.lock() = self.hub.clock.uptime();
        }
        let stepped = self.hub.at_session(self.session, move |desk| {
            async move {
                if desk.session.turn.as_ref().is_none_or(|open| open.id != turn) {
                    return Ok(None);
                }
                desk.spend(Spending::of_time(worked)).await?;
                Ok(Some((operation(desk).await?, desk.is_over_budget())))
            }
            .boxed()
        });
        let (result, over_budget) = stepped.await?.ok_or(Halt::NotOurs)?;
        self.over_budget.store(over_budget, Ordering::Relaxed);
        Ok(result)
    }

    /// Commits a tool's `operation` as a [`step`](Self::step), and words a halt as the tool's failure.
    pub async fn tool_step(&self, operation: impl Operation<ToolResult>) -> ToolResult {
        self.step(operation).await.map_err(|halt| halt.to_string())?
    }
}

impl Journal for Worker<'_> {
    type Halt = Halt;

    async fn begin_step(&self) -> Result<(), Halt> {
        let within_budget = !self.over_budget.load(Ordering::Relaxed);
        let cleared = within_budget || self.step(|desk| desk.clear_model_call().boxed()).await?;
        cleared.then_some(()).ok_or(Halt::NotOurs)
    }

    async fn record_reply(&self, completion: &Completion) -> Result<(), Halt> {
        let completion = completion.clone();
        self.step(|desk| desk.record_reply(completion).boxed()).await
    }

    async fn begin_call(&self, concern: Option<Concern>) -> Result<Clearance, Halt> {
        let clearance = self.step(|desk| desk.clear_call(concern).boxed()).await?.ok_or(Halt::NotOurs)?;
        self.hub.store.confirm().await?;
        Ok(clearance)
    }

    async fn record_result(&self, result: &Message, last: bool) -> Result<Vec<Message>, Halt> {
        let result = result.clone();
        self.step(move |desk| {
            async move {
                desk.record_result(result).await?;
                if last { desk.take_steering().await } else { Ok(Vec::new()) }
            }
            .boxed()
        })
        .await
    }

    fn show(&self, progress: Progress) {
        self.hub.show(&self.chat, Update::Progress(progress));
    }
}
