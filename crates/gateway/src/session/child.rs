//! Child sessions. A child runs one turn on the usual loop, with a transcript of its own and no chat.
//!
//! What a child spends and answers reaches its parent in the transaction of the child's own step.

use futures::FutureExt;
use futures::future::BoxFuture;
use tenax_core::budget::Spending;
use tenax_core::ids::SessionId;
use tenax_core::transcript::{Message, Origin};
use tenax_core::turn::{Event, Prompt};
use tenax_store::{Result, history, sessions};

use super::effects::{bill, open_turn, tell_turn};
use super::tx::SessionTx;

/// What one operation on a child has for its parent.
#[derive(Default)]
pub(super) struct Report {
    pub spent: Spending,
    /// The child's last reply, or the reason why it has none, once its turn is over.
    pub answer: Option<Result<String, String>>,
}

/// Starts a child with the rights and the folder of the open turn, and returns its id.
pub async fn start(tx: &mut SessionTx<'_>, system: &Message, task: String) -> Result<SessionId> {
    let (services, author, now) = (tx.services(), tx.author(), tx.now());
    let (db, parent) = tx.db();
    let (child, mut folders) = (sessions::create_child(db, parent, now).await?, parent.folders.clone());
    folders.choose(author.principal(), parent.working_folder().cloned());
    history::prepend(db, child.id, system, now).await?;
    let mut tx = SessionTx::new(services, db, child);
    *tx.folders_mut() = folders;
    open_turn(&mut tx, Prompt::of_text(task, Origin::Note, author), false, None).await?;
    tx.save().await?;
    Ok(tx.session().id)
}

/// Ends a child's turn and its processes. Returns what it has spent since its last step.
pub(super) fn stop<'a>(tx: &'a mut SessionTx<'_>, id: SessionId) -> BoxFuture<'a, Result<Spending>> {
    async move {
        tx.after_commit(move |services| {
            let tools = services.tools.clone();
            services.tasks.spawn(async move { tools.delete_session(id).await });
        });
        let (services, db) = (tx.services(), tx.db().0);
        let Some(child) = sessions::get(db, id).await? else { return Ok(Spending::default()) };
        let mut tx = SessionTx::new(services, db, child);
        tell_turn(&mut tx, Event::Stopped).await?;
        tx.save().await?;
        Ok(tx.report().spent)
    }
    .boxed()
}

/// Hands a child's report to its parent, whose goal pays. A child that has spent the budget is stopped.
pub(super) fn report_to_parent<'a>(tx: &'a mut SessionTx<'_>) -> BoxFuture<'a, Result<()>> {
    async move {
        let Some(parent) = tx.session().parent else { return Ok(()) };
        let (child, Report { spent, answer }) = (tx.session().id, std::mem::take(tx.report()));
        let (services, db) = (tx.services(), tx.db().0);
        let Some(parent) = sessions::get(db, parent).await? else { return Ok(()) };
        let mut tx = SessionTx::new(services, db, parent);
        bill(&mut tx, spent).await?;
        let limit = tx.session().goal.as_ref().and_then(|goal| goal.budget().forbids_call(goal.spent()));
        if let Some(answer) = answer.or(limit.map(|limit| Err(limit.to_string()))) {
            tell_turn(&mut tx, Event::ChildEnded(child, answer)).await?;
        }
        tx.save().await
    }
    .boxed()
}
