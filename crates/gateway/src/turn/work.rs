//! The stage in which the model and its tools take turns. The loop is in `tenax-agent`, and this is its journal.

use futures::FutureExt;
use tenax_agent::{Agent, Ending, Journal, Permission};
use tenax_core::outbound::Progress;
use tenax_core::tool::{Concern, Toolbox};
use tenax_core::transcript::{Message, Origin};
use tenax_core::turn::{Event, Turn};
use tenax_llm::{Completion, ModelError, StandIn, Trouble};
use tenax_store::{Purpose, Result, history};
use tenax_tools::Tools;

use super::worker::{Halt, Worker};
use super::{approval, briefing, compact, usage};
use crate::outbox::Outgoing;
use crate::session::effects::tell_turn;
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
    match (Agent { model: worker.model(), tools }).run(history, limit.saturating_sub(steps), worker).await? {
        Ending::Replied(completion) => worker.step(|tx| record_reply(tx, completion).boxed()).await,
        Ending::OutOfSteps => worker.tell(Event::OutOfSteps { limit }).await,
        Ending::OutOfRoom(history) => compact::run(worker, history).await,
        Ending::Failed(error) => worker.step(|tx| record_failure(tx, error).boxed()).await,
    }
}

impl Journal for Worker<'_> {
    type Halt = Halt;

    async fn begin_step(&self) -> Result<(), Halt> {
        self.authorize_model_call().await
    }

    async fn record_reply(&self, completion: &Completion) -> Result<(), Halt> {
        let completion = completion.clone();
        self.step(|tx| record_reply(tx, completion).boxed()).await
    }

    async fn begin_call(&self, concern: Option<Concern>) -> Result<Permission, Halt> {
        let permission =
            self.step(|tx| approval::authorize_call(tx, concern).boxed()).await?.ok_or(Halt::NotOurs)?;
        self.services().store.confirm().await?;
        Ok(permission)
    }

    async fn record_result(&self, result: &Message, model_is_next: bool) -> Result<Vec<Message>, Halt> {
        let result = result.clone();
        self.step(move |tx| record_result(tx, result, model_is_next).boxed()).await
    }

    fn show(&self, progress: Progress) {
        Worker::show(self, progress);
    }
}

fn is_first_step(tx: &SessionTx<'_>) -> bool {
    tx.session().turn.as_ref().map(Turn::steps) == Some(0)
}

async fn record_reply(
    tx: &mut SessionTx<'_>,
    Completion { reply, usage, stand_in }: Completion,
) -> Result<()> {
    usage::record(tx, Purpose::Agent, stand_in.as_ref(), Some(usage)).await?;
    if let Some(StandIn { model, cause, is_news }) = stand_in
        && (is_news || is_first_step(tx))
    {
        tx.say(Outgoing::warning(format!("{model} is standing in. {cause}")).silent(true)).await?;
    }
    tell_turn(tx, Event::Replied(reply)).await
}

/// Stores a tool's result, and returns what `/steer` has added after it. A steer that no model call
/// would read stays in the queue, and gets a turn of its own.
async fn record_result(tx: &mut SessionTx<'_>, result: Message, model_is_next: bool) -> Result<Vec<Message>> {
    tell_turn(tx, Event::CallEnded(result)).await?;
    if !model_is_next || tx.session().is_over_budget() {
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

async fn record_failure(tx: &mut SessionTx<'_>, error: ModelError) -> Result<()> {
    usage::record(tx, Purpose::Agent, None, error.usage).await?;
    // No summary has made room for the message itself, and if it stayed every later turn would fail.
    if error.trouble == Trouble::Overflow && is_first_step(tx) {
        let (db, session) = tx.db();
        history::withdraw_turn(db, session.id).await?;
        let cure = "The message is left out of the conversation. Send it in parts, or as a file.";
        return tell_turn(tx, Event::Failed(format!("{} {cure}", error.message))).await;
    }
    tell_turn(tx, Event::Failed(error.message)).await
}
