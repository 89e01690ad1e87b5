//! The stage in which the model and its tools take turns. The loop is in `tenax-agent`, and this is its journal.

use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use parking_lot::Mutex;
use tenax_agent::{Agent, Ending, Journal, Permission, StepEnd, review, trimming};
use tenax_core::goal::Review;
use tenax_core::ids::GoalId;
use tenax_core::image::{Image, ImageRef};
use tenax_core::outbound::Progress;
use tenax_core::session::{Assignment, Session};
use tenax_core::tool::{Concern, Toolbox};
use tenax_core::transcript::{Message, Origin, unanswered_calls};
use tenax_core::turn::{Event, Flaw, Turn};
use tenax_llm::{Completion, StandIn};
use tenax_store::{Purpose, Result, history};
use tenax_tools::Tools;

use super::images::{self, SessionImages};
use super::worker::{Halt, Worker};
use super::{approval, compact, failure};
use crate::changes::joint::JointRecordings;
use crate::changes::journal::Row;
use crate::changes::recording::{self, Recording, Site};
use crate::outbox::Outgoing;
use crate::session::effects::{bill_call, note_write, tell_turn};
use crate::session::{SessionTx, queue};

/// The journal of one run of the loop: it commits each step, and records the folder around each call that can write.
struct WorkJournal<'a> {
    worker: &'a Worker<'a>,
    /// The model has the tool with which to read again what a trim drops.
    may_trim: bool,
    /// What to record. It is taken away when it can't be, so that a huge folder is not searched for every call.
    recorded: Mutex<Option<Recorded<'a>>>,
    /// The call that is running, if it is being recorded.
    recording: Mutex<Option<Arc<Recording>>>,
}

/// The site whose changes are recorded, with the recordings that its calls may join.
#[derive(Clone, Copy)]
pub(super) struct Recorded<'a> {
    pub site: &'a Site,
    pub recordings: &'a JointRecordings,
}

/// Runs the agent, in a turn that has made `steps` model calls so far. A reviewer, which can't write, has nothing
/// `recorded`. A child agent's long answer is shortened, and saved where its `parents_tools` can read it.
pub(super) async fn run(
    worker: &Worker<'_>,
    tools: &Toolbox<'_>,
    history: Vec<Message>,
    steps: u32,
    recorded: Option<Recorded<'_>>,
    parents_tools: Option<&Tools>,
) -> Result<(), Halt> {
    let is_reviewer = worker.assignment() == Some(Assignment::Review);
    let limit = if is_reviewer { review::STEPS } else { worker.services().settings().max_steps };
    let metering = worker.metering(Purpose::Agent);
    let (model, effort, images) = (worker.model(), worker.effort(), SessionImages::of(worker));
    let agent = Agent { model, effort, meter: metering.meter(), tools, images: Some(&images) };
    let may_trim = tools.names().contains(&trimming::REREAD);
    let journal =
        WorkJournal { worker, may_trim, recorded: Mutex::new(recorded), recording: Mutex::default() };
    let ending = agent.run(history, limit.saturating_sub(steps), &journal).await?;
    drop(metering);
    match ending {
        Ending::Replied(mut completion) => {
            if let Some(tools) = parents_tools {
                completion.reply.text = tools.shorten(&completion.reply.text);
            }
            commit_reply(worker, completion).await
        }
        Ending::OutOfSteps => worker.tell(Event::OutOfSteps { limit }).await,
        Ending::OutOfRoom(history) => compact::run(worker, history).await,
        Ending::Failed(error) => failure::record(worker, Purpose::Agent, error).await,
    }
}

impl Journal for WorkJournal<'_> {
    type Halt = Halt;

    async fn trim(&self, history: Vec<Message>) -> Result<Vec<Message>, Halt> {
        if self.may_trim && trimming::is_due(&history) {
            compact::trim(self.worker).await
        } else {
            Ok(history)
        }
    }

    async fn begin_step(&self) -> Result<Duration, Halt> {
        self.worker.authorize_model_call().await
    }

    async fn record_reply(&self, completion: &Completion) -> Result<(), Halt> {
        commit_reply(self.worker, completion.clone()).await
    }

    async fn begin_call(&self, mut concern: Option<Concern>, writes: bool) -> Result<Permission, Halt> {
        let (services, recorded) = (self.worker.services(), self.recorded.lock().filter(|_| writes));
        let recording = match recorded {
            Some(Recorded { site, recordings }) => recordings.join(services, site).await?,
            None => None,
        };
        if let (Some(recording), Some(globs)) =
            (&recording, concern.as_ref().and_then(|it| it.deletes.clone()))
            && recording.can_undo_deleting(globs).await
        {
            concern = None;
        }
        let (goal, row) =
            (recorded.and_then(|it| it.site.affected_goal), recording.as_deref().map(Recording::row));
        let permission = self
            .worker
            .step(move |tx| authorize(tx, concern, goal, row).boxed())
            .await?
            .ok_or(Halt::NotOurs)?;
        services.store.confirm().await?;
        if recorded.is_some() && recording.is_none() && permission == Permission::Granted {
            self.recorded.lock().take();
        }
        *self.recording.lock() = recording;
        Ok(permission)
    }

    async fn store_images(&self, shown: Vec<Image>) -> Result<Vec<ImageRef>, Halt> {
        let mut stored = Vec::new();
        for image in shown {
            stored.push(images::store(self.worker, image).await?);
        }
        Ok(stored)
    }

    async fn record_result(&self, result: Message, end: Option<StepEnd>) -> Result<Vec<Message>, Halt> {
        let recording = self.recording.lock().take().and_then(Arc::into_inner);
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
    if let Some(goal) = goal {
        note_write(tx, goal).await?;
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
    if tx.session().is_reviewer()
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
    if model_is_next { take_steering(tx).await } else { Ok(Vec::new()) }
}

/// Takes in what `/steer` has added while the turn had no worker, as when it waited for its child agents.
pub(super) async fn steering_that_waited(
    worker: &Worker<'_>,
    session: &Session,
    turn: &Turn,
    history: &[Message],
) -> Result<Vec<Message>, Halt> {
    let model_is_next = (1..worker.services().settings().max_steps).contains(&turn.steps())
        && unanswered_calls(history).is_empty();
    match session.queued > 0 && model_is_next {
        true => worker.step(|tx| take_steering(tx).boxed()).await,
        false => Ok(Vec::new()),
    }
}

async fn take_steering(tx: &mut SessionTx<'_>) -> Result<Vec<Message>> {
    if tx.session().turn.is_none() || tx.session().is_over_budget() {
        return Ok(Vec::new());
    }
    let steps = tx.session().turn.as_ref().map(Turn::steps);
    let (texts, origin) = match tx.session().is_reviewer() {
        true => (Vec::from_iter(steps.and_then(review::note_after)), Origin::Note),
        false => (queue::pop_steering(tx).await?, Origin::Person),
    };
    let steering: Vec<_> = texts.into_iter().map(|text| Message::User { text }).collect();
    let (scope, now) = (tx.session().scope(), tx.now());
    for message in &steering {
        history::append(tx.db().0, scope, message, origin, now).await?;
    }
    let zone = &tx.services().settings().timezone;
    Ok(steering.into_iter().map(|message| message.dated(origin, now, zone)).collect())
}
