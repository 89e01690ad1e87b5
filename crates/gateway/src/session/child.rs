//! Child sessions. A child runs one turn on the usual loop, with a transcript of its own and no chat.
//!
//! What a child spends, asks and answers reaches its parent in the transaction of the child's own step.

use futures::FutureExt;
use futures::future::BoxFuture;
use tenax_agent::review;
use tenax_core::budget::Spending;
use tenax_core::ids::{GoalId, SessionId};
use tenax_core::outbound::Progress;
use tenax_core::session::Assignment;
use tenax_core::transcript::Origin;
use tenax_core::turn::{ChildRequest, Event, Prompt, Skip, Turn};
use tenax_store::{Result, history, sessions};

use super::effects::{bill, note_write, open_turn, tell_turn};
use super::tx::SessionTx;
use crate::outbox::Outgoing;

/// What one operation on a child has for its parent.
#[derive(Default)]
pub(super) struct Report {
    pub spent: Spending,
    /// The goal whose files the child's next call may change.
    pub writes_for: Option<GoalId>,
    pub request: Option<ChildRequest>,
    /// The notices that it waits for its provider.
    pub delays: Vec<Outgoing>,
    /// The child's last reply, or the reason why it has none, once its turn is over.
    pub answer: Option<Result<String, String>>,
}

impl Report {
    /// Adds a warning about the child's last reply, such as that it was cut off.
    pub fn add_to_answer(&mut self, warning: &str) {
        if let Some(Ok(answer)) = &mut self.answer {
            *answer += &format!("\n[{warning}]");
        }
    }
}

/// Starts a child with the rights, the folder and the model of the open turn, and returns its id.
pub async fn start(tx: &mut SessionTx<'_>, assignment: Assignment, task: String) -> Result<SessionId> {
    let (services, author, now) = (tx.services(), tx.author(), tx.now());
    let (db, parent) = tx.db();
    let (child, mut folders) =
        (sessions::create_child(db, parent, assignment, now).await?, parent.folders.clone());
    folders.choose(author.principal(), parent.working_folder().cloned());
    let (model, effort) = (parent.model.clone(), parent.effort);
    let mut tx = SessionTx::new(services, db, child);
    *tx.folders_mut() = folders;
    match assignment {
        Assignment::Review => {
            let (db, child) = tx.db();
            history::prepend(db, child.id, &review::instructions(), now).await?
        }
        Assignment::Task { .. } if services.models().delegate().is_some() => {}
        Assignment::Task { .. } => (tx.session_mut().model, tx.session_mut().effort) = (model, effort),
    }
    open_turn(&mut tx, Prompt::of_text(task, Origin::Note, author), false, None).await?;
    tx.save().await?;
    Ok(tx.session().id)
}

/// Ends a child's turn, and removes its shell. Returns what it has spent since its last step.
pub(super) async fn stop(tx: &mut SessionTx<'_>, id: SessionId) -> Result<Spending> {
    tx.after_commit(move |services| {
        let tools = services.tools();
        services.tasks.spawn(async move { tools.delete_session(id).await });
    });
    tell(tx, id, Event::Stopped).await
}

/// Lets the call about which a child has asked run, or gives it the `refusal`.
pub(super) async fn answer(tx: &mut SessionTx<'_>, id: SessionId, refusal: Option<Skip>) -> Result<()> {
    tell(tx, id, Event::ParentAnswered(refusal)).await.map(drop)
}

fn tell<'a>(tx: &'a mut SessionTx<'_>, id: SessionId, event: Event) -> BoxFuture<'a, Result<Spending>> {
    async move {
        let (services, db) = (tx.services(), tx.db().0);
        let Some(child) = sessions::get(db, id).await? else { return Ok(Spending::default()) };
        let mut tx = SessionTx::new(services, db, child);
        tell_turn(&mut tx, event).await?;
        tx.save().await?;
        Ok(tx.report().spent)
    }
    .boxed()
}

/// Hands a child's report to its parent, whose goal pays. Once its budget is spent, all its children are stopped.
pub(super) fn report_to_parent<'a>(tx: &'a mut SessionTx<'_>) -> BoxFuture<'a, Result<()>> {
    async move {
        let Some(parent) = tx.session().parent else { return Ok(()) };
        let Report { spent, writes_for, request, delays, answer } = std::mem::take(tx.report());
        let (services, child, db) = (tx.services(), tx.session().id, tx.db().0);
        let Some(parent) = sessions::get(db, parent.session).await? else { return Ok(()) };
        let tx = &mut SessionTx::new(services, db, parent);
        bill(tx, spent).await?;
        if let Some(goal) = writes_for {
            note_write(tx, goal).await?;
        }
        if let Some(request) = request {
            tell_turn(tx, Event::ChildAsked(request)).await?;
        }
        for notice in delays {
            tx.say(notice).await?;
        }
        if let Some(answer) = answer {
            end(tx, child, answer).await?;
        }
        stop_all_if_over_budget(tx).await?;
        tx.save().await
    }
    .boxed()
}

/// Ends the wait for every child, if the goal that pays for them has spent its budget.
pub async fn stop_all_if_over_budget(tx: &mut SessionTx<'_>) -> Result<()> {
    let session = tx.session();
    let limit = session.goal.as_ref().and_then(|goal| goal.budget().forbids_call(goal.spent()));
    let Some(limit) = limit.filter(|_| session.is_over_budget()) else { return Ok(()) };
    for child in session.turn.as_ref().map(Turn::children).unwrap_or_default() {
        end(tx, child, Err(limit.to_string())).await?;
    }
    Ok(())
}

async fn end(tx: &mut SessionTx<'_>, child: SessionId, answer: Result<String, String>) -> Result<()> {
    if let Some(delegation) = tx.session().turn.as_ref().and_then(Turn::delegation)
        && let Some(task) = delegation.task_of(child)
    {
        let took = tx.now().duration_since(delegation.began_at()).unsigned_abs();
        tx.show(Progress::ToolEnded { label: task.label.clone(), took, failed: answer.is_err() });
    }
    tell_turn(tx, Event::ChildEnded(child, answer)).await
}
