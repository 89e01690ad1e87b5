//! The stage in which the model and its tools take turns. The loop is in `tenax-agent`, and this is its journal.

use std::time::Duration;

use futures::FutureExt;
use tenax_agent::{Agent, Ending, Journal, Permission, StepEnd};
use tenax_core::outbound::Progress;
use tenax_core::tool::{Concern, Toolbox};
use tenax_core::transcript::{Message, Origin};
use tenax_core::turn::{Event, Turn};
use tenax_llm::{Completion, StandIn};
use tenax_store::{Purpose, Result, history};
use tenax_tools::Tools;

use super::worker::{Halt, Worker};
use super::{approval, briefing, compact, failure};
use crate::outbox::Outgoing;
use crate::session::effects::{bill_call, tell_turn};
use crate::session::{SessionTx, queue};

/// Returns what the model is sent. A session gets its system prompt here, in its first turn.
pub(super) async fn briefed_history(worker: &Worker<'_>, tools: &Tools) -> Result<Vec<Message>, Halt> {
    let mut history = history::context(&worker.services().store, worker.session()).await?;
    if !matches!(history.first(), Some(Message::System { .. })) {
        let surroundings = tools.surroundings().await;
        history.insert(0, worker.step(|tx| briefing::brief(tx, surroundings, "").boxed()).await?);
    }
    Ok(history)
}

/// Runs the agent, in a turn that has made `steps` model calls so far.
pub(super) async fn run(
    worker: &Worker<'_>,
    tools: &Toolbox<'_>,
    history: Vec<Message>,
    steps: u32,
) -> Result<(), Halt> {
    let limit = worker.services().settings.max_steps;
    let metering = worker.metering(Purpose::Agent);
    let agent = Agent { model: worker.model(), meter: metering.meter(), tools };
    let ending = agent.run(history, limit.saturating_sub(steps), worker).await?;
    drop(metering);
    match ending {
        Ending::Replied(completion) => commit_reply(worker, completion).await,
        Ending::OutOfSteps => worker.tell(Event::OutOfSteps { limit }).await,
        Ending::OutOfRoom(history) => compact::run(worker, history).await,
        Ending::Failed(error) => failure::record(worker, Purpose::Agent, error).await,
    }
}

impl Journal for Worker<'_> {
    type Halt = Halt;

    async fn begin_step(&self) -> Result<Duration, Halt> {
        self.authorize_model_call().await
    }

    async fn record_reply(&self, completion: &Completion) -> Result<(), Halt> {
        commit_reply(self, completion.clone()).await
    }

    async fn begin_call(&self, concern: Option<Concern>) -> Result<Permission, Halt> {
        let permission =
            self.step(|tx| approval::authorize_call(tx, concern).boxed()).await?.ok_or(Halt::NotOurs)?;
        self.services().store.confirm().await?;
        Ok(permission)
    }

    async fn record_result(&self, result: Message, end: Option<StepEnd>) -> Result<Vec<Message>, Halt> {
        self.step(move |tx| record_result(tx, result, end).boxed()).await
    }

    fn show(&self, progress: Progress) {
        Worker::show(self, progress);
    }
}

async fn commit_reply(worker: &Worker<'_>, completion: Completion) -> Result<(), Halt> {
    let rendered = worker.services().outbox.render_ahead(worker.chat(), &completion.reply.text).await;
    let committed = worker.step(|tx| {
        tx.supply_rendered_reply(rendered);
        record_reply(tx, completion).boxed()
    });
    committed.await
}

async fn record_reply(
    tx: &mut SessionTx<'_>,
    Completion { reply, usage, stand_in }: Completion,
) -> Result<()> {
    bill_call(tx, Purpose::Agent, stand_in.as_ref(), usage).await?;
    if let Some(StandIn { model, cause, is_news }) = stand_in
        && (is_news || tx.session().turn.as_ref().map(Turn::steps) == Some(0))
    {
        tx.say(Outgoing::warning(format!("{model} is standing in. {cause}")).silent(true)).await?;
    }
    tell_turn(tx, Event::Replied(reply)).await
}

/// Stores a tool's result, and returns what `/steer` has added after it. A steer that no model call
/// would read stays in the queue, and gets a turn of its own.
async fn record_result(
    tx: &mut SessionTx<'_>,
    result: Message,
    end: Option<StepEnd>,
) -> Result<Vec<Message>> {
    tell_turn(tx, Event::CallEnded(result)).await?;
    let Some(StepEnd { fingerprint, model_is_next }) = end else { return Ok(Vec::new()) };
    tell_turn(tx, Event::StepEnded(fingerprint)).await?;
    if !model_is_next || tx.session().turn.is_none() || tx.session().is_over_budget() {
        return Ok(Vec::new());
    }
    let steering: Vec<_> =
        queue::pop_steering(tx).await?.into_iter().map(|text| Message::User { text }).collect();
    let (scope, now) = (tx.session().scope(), tx.now());
    for message in &steering {
        history::append(tx.db().0, scope, message, Origin::Person, now).await?;
    }
    Ok(steering)
}
