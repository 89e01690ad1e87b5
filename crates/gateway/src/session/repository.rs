//! Keeping two goals out of one git repository.
//!
//! A goal takes its repository when a worker claims its work. Saving a session frees a repository that
//! its goal no longer needs, and hands it to the goal that has waited longest.

use std::sync::Arc;

use futures::FutureExt;
use futures::future::BoxFuture;
use tenax_agent::prompt;
use tenax_core::goal::{Event, Goal, Notice};
use tenax_core::session::Session;
use tenax_core::text::headline;
use tenax_core::turn::{self, Stage, Turn};
use tenax_core::wait::{Awaited, Wait, WaitRequest, Wake};
use tenax_store::{Result, Tx, goals, sessions};

use super::effects::{tell_goal, tell_model, tell_turn};
use super::tx::SessionTx;
use crate::outbox::Outgoing;
use crate::services::Services;

/// The most waiting goals that are told who has the repository after it has changed hands.
const WAITERS_UPDATED: usize = 20;

/// Gives the active goal its repository or, if another goal has that, puts it to sleep. A turn of the
/// goal's own then ends, and the work goes on when the goal wakes. People are still answered.
pub async fn take_or_wait(tx: &mut SessionTx<'_>) -> Result<()> {
    let session = tx.session();
    let works_on_goal =
        !matches!(session.stage(), Some(Stage::Receive(_) | Stage::Compact | Stage::Errand(_)));
    let needed = session.needed_repository().filter(|_| works_on_goal && session.active_goal().is_some());
    let Some(path) = needed.filter(|path| session.repository.as_deref() != Some(path)).map(str::to_owned)
    else {
        return Ok(());
    };
    let Some(holder) = take_if_free(tx, &path).await? else { return Ok(()) };
    if tx.session().turn.as_ref().is_some_and(Turn::is_for_goal) {
        tell_turn(tx, turn::Event::Stopped).await?;
    }
    let wait = wait_for(tx, path, &holder);
    tell_goal(tx, Event::Wait(wait)).await?;
    let Some(wait) = tx.session().wait().cloned() else { return Ok(()) };
    tx.say(Outgoing::about_goal(&Notice::Waiting(wait)).silent(true).essential()).await?;
    tell_model(tx, prompt::REPOSITORY_TAKEN.to_owned()).await
}

/// Wakes a goal that waits for a repository, if that is free.
pub async fn wake_if_free(tx: &mut SessionTx<'_>) -> Result<()> {
    let Some(Awaited::Repository { path, .. }) = tx.session().wait().map(|wait| wait.awaited.clone()) else {
        return Ok(());
    };
    if tx.session().is_current && take_if_free(tx, &path).await?.is_none() {
        tell_goal(tx, Event::Woken(Wake { cause: "the repository is free".into(), outside_data: None }))
            .await?;
    }
    Ok(())
}

/// Offers a repository that has become free to the goals that wait for it, oldest first.
pub(super) fn hand_over<'a>(
    services: &'a Arc<Services>,
    db: &'a mut Tx,
    path: String,
) -> BoxFuture<'a, Result<()>> {
    async move {
        let (mut holder, mut updated) = (None, 0);
        for id in goals::waiting_for_repository(db, &path).await? {
            let is_usable = |it: &Session| it.damage.is_none() && services.platforms.serves(&it.chat);
            let Some(waiter) = sessions::get(db, id).await?.filter(is_usable) else { continue };
            let mut tx = SessionTx::new(services, db, waiter);
            match &holder {
                None => {
                    wake_if_free(&mut tx).await?;
                    holder = tx.session().active_goal().cloned();
                }
                Some(_) if updated == WAITERS_UPDATED => break,
                Some(holder) => {
                    let wait = wait_for(&tx, path.clone(), holder);
                    tell_goal(&mut tx, Event::Wait(wait)).await?;
                    updated += 1;
                }
            }
            tx.save().await?;
        }
        Ok(())
    }
    .boxed()
}

/// Takes the repository, or returns the goal that has it. A chat that this gateway does not serve loses it.
async fn take_if_free(tx: &mut SessionTx<'_>, path: &str) -> Result<Option<Goal>> {
    let (services, db) = (tx.services(), tx.db().0);
    match sessions::holding(db, path).await? {
        Some(Session { goal: Some(goal), chat, .. }) if services.platforms.serves(&chat) => {
            return Ok(Some(goal));
        }
        Some(_) => sessions::free_repository(db, path).await?,
        None => {}
    }
    tx.session_mut().repository = Some(path.to_owned());
    Ok(None)
}

fn wait_for(tx: &SessionTx<'_>, path: String, holder: &Goal) -> Wait {
    let may_know = tx.session().goal.as_ref().is_some_and(|goal| goal.author().commands(holder.author()));
    let goal = if may_know { headline(&holder.criteria().text, 80) } else { "somebody else's".to_owned() };
    let awaited = Awaited::Repository { path, goal };
    WaitRequest { awaited, longest: None }.beginning(tx.now())
}
