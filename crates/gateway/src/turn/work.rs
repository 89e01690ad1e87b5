//! The stage in which the model and its tools take turns. The loop is in `tenax-agent`, and this is its journal.

use std::time::Duration;

use futures::FutureExt;
use parking_lot::Mutex;
use tenax_agent::{Agent, Ending, Journal, Permission, StepEnd, review};
use tenax_core::goal::{self, Goal, Review};
use tenax_core::ids::GoalId;
use tenax_core::outbound::Progress;
use tenax_core::tool::{Concern, Toolbox};
use tenax_core::transcript::{Message, Origin};
use tenax_core::turn::{Event, Flaw, Turn};
use tenax_llm::{Completion, StandIn};
use tenax_store::{Purpose, Result, history};

use super::worker::{Halt, Worker};
use super::{approval, compact, failure};
use crate::changes::journal::Row;
use crate::changes::recording::{self, Recording, Site};
use crate::outbox::Outgoing;
use crate::session::effects::{bill_call, tell_goal, tell_turn};
use crate::session::{SessionTx, queue};

/// The journal of one run of the loop: it commits each step, and records the folder around each call that can write.
struct WorkJournal<'a> {
    worker: &'a Worker<'a>,
    /// The site to record. It is taken away when it can't be, so that a huge folder is not searched for every call.
    site: Mutex<Option<&'a Site>>,
    /// The call that is running, if it is being recorded.
    recording: Mutex<Option<Recording>>,
}

/// Runs the agent, in a turn that has made `steps` model calls so far. A reviewer, which can't write, has no `site`.
pub(super) async fn run(
    worker: &Worker<'_>,
    tools: &Toolbox<'_>,
    history: Vec<Message>,
    steps: u32,
    site: Option<&Site>,
) -> Result<(), Halt> {
    let limit = if worker.is_child() { review::STEPS } else { worker.services().settings.max_steps };
    let metering = worker.metering(Purpose::Agent);
    let agent = Agent { model: worker.model(), meter: metering.meter(), tools };
    let journal = WorkJournal { worker, site: Mutex::new(site), recording: Mutex::default() };
    let ending = agent.run(history, limit.saturating_sub(steps), &journal).await?;
    drop(metering);
    match ending {
        Ending::Replied(completion) => commit_reply(worker, completion).await,
        Ending::OutOfSteps => worker.tell(Event::OutOfSteps { limit }).await,
        Ending::OutOfRoom(history) => compact::run(worker, history).await,
        Ending::Failed(error) => failure::record(worker, Purpose::Agent, error).await,
    }
}

impl Journal for WorkJournal<'_> {
    type Halt = Halt;

    async fn begin_step(&self) -> Result<Duration, Halt> {
        self.worker.authorize_model_call().await
    }

    async fn record_reply(&self, completion: &Completion) -> Result<(), Halt> {
        commit_reply(self.worker, completion.clone()).await
    }

    async fn begin_call(&self, mut concern: Option<Concern>, writes: bool) -> Result<Permission, Halt> {
        let (services, site) = (self.worker.services(), self.site.lock().filter(|_| writes));
        let recording = match site {
            Some(site) => Recording::begin(services, site).await?,
            None => None,
        };
        if let (Some(recording), Some(globs)) =
            (&recording, concern.as_ref().and_then(|it| it.deletes.clone()))
            && recording.can_undo_deleting(globs).await
        {
            concern = None;
        }
        let (goal, row) = (site.and_then(|site| site.affected_goal), recording.as_ref().map(Recording::row));
        let permission = self
            .worker
            .step(move |tx| authorize(tx, concern, goal, row).boxed())
            .await?
            .ok_or(Halt::NotOurs)?;
        services.store.confirm().await?;
        if site.is_some() && recording.is_none() && permission == Permission::Granted {
            self.site.lock().take();
        }
        *self.recording.lock() = recording;
        Ok(permission)
    }

    async fn record_result(&self, result: Message, end: Option<StepEnd>) -> Result<Vec<Message>, Halt> {
        let recording = self.recording.lock().take();
        if let Some(recording) = recording {
            recording.finish().await;
        }
        self.worker.step(move |tx| record_result(tx, result, end).boxed()).await
    }

    fn show(&self, progress: Progress) {
        self.worker.show(progress);
    }
}

/// Decides whether the next call may run. If it may, its `row` is stored, and the `goal` in whose folder it writes is told.
async fn authorize(
    tx: &mut SessionTx<'_>,
    concern: Option<Concern>,
    goal: Option<GoalId>,
    row: Option<Row>,
) -> Result<Option<Permission>> {
    let permission = approval::authorize_call(tx, concern).await?;
    if permission != Some(Permission::Granted) {
        return Ok(permission);
    }
    if goal.is_some() && goal == tx.session().goal.as_ref().map(Goal::id) {
        tell_goal(tx, goal::Event::WriteDue).await?;
    }
    if let Some(row) = row {
        recording::open(tx, &row).await?;
    }
    Ok(permission)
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
    // An objection in prose must not pass for a review that failed.
    if tx.session().parent.is_some()
        && reply.calls.is_empty()
        && let Review::Failed(cause) = review::read(&reply.text)
    {
        return tell_turn(tx, Event::ReplyFlawed(Flaw::NoVerdict, cause)).await;
    }
    tell_turn(tx, Event::Replied(reply)).await
}

/// Stores a tool's result, and returns what `/steer` has added after it. A steer that no model call
/// would read stays in the queue, and gets a turn of its own. A reviewer is only told when its last step has come.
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
    let steps = tx.session().turn.as_ref().map(Turn::steps);
    let (texts, origin) = match tx.session().parent {
        Some(_) => (Vec::from_iter(steps.and_then(review::note_after)), Origin::Note),
        None => (queue::pop_steering(tx).await?, Origin::Person),
    };
    let steering: Vec<_> = texts.into_iter().map(|text| Message::User { text }).collect();
    let (scope, now) = (tx.session().scope(), tx.now());
    for message in &steering {
        history::append(tx.db().0, scope, message, origin, now).await?;
    }
    Ok(steering)
}
