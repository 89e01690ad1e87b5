//! What a model is told before it works: its session's system prompt, and any change of its folder.

use futures::FutureExt;
use tenax_agent::{Briefing, folder_news, knows_folder};
use tenax_core::ids::TurnId;
use tenax_core::session::Session;
use tenax_core::surroundings::Surroundings;
use tenax_core::transcript::{Message, Origin, unanswered_calls};
use tenax_core::turn::{Event, Turn};
use tenax_store::{Result, history};
use tenax_tools::{READ_FILE, SHELL};

use super::worker::{Halt, Worker};
use crate::changes::baseline;
use crate::changes::recording::Site;
use crate::memory;
use crate::outbox::Outgoing;
use crate::session::SessionTx;

/// Makes the site ready for the agent's work, and returns the history that the model is sent.
pub(super) async fn prepare(
    worker: &Worker<'_>,
    site: &Site,
    session: &Session,
    turn: &Turn,
) -> Result<Vec<Message>, Halt> {
    protect(worker, site).await?;
    let mut history = worker.context().await?;
    if !matches!(history.first(), Some(Message::System { .. })) {
        let surroundings = site.tools.surroundings().await;
        history.insert(0, worker.step(|tx| brief(tx, surroundings, "").boxed()).await?);
        return Ok(history);
    }
    let begins_goal = turn.is_for_goal()
        && turn.steps() == 0
        && session.goal.as_ref().is_some_and(|goal| goal.total().turns == 0);
    if begins_goal && let Err(cause) = site.tools.return_to_folder() {
        tracing::warn!("the shell stays in the folder where its last command ended: {cause}");
    }
    let needs_news = |history: &[Message]| {
        !knows_folder(history, site.tools.folder()) && unanswered_calls(history).is_empty()
    };
    // The news goes before the prompt if it can, so that the model answers the prompt and not the news.
    if turn.steps() == 0 && needs_news(&history) {
        let (surroundings, turn) = (site.tools.surroundings().await, turn.id());
        worker.step(move |tx| tell_of_folder(tx, surroundings, Some(turn)).boxed()).await?;
        history = worker.context().await?;
    }
    if needs_news(&history) {
        let surroundings = site.tools.surroundings().await;
        history.push(worker.step(|tx| tell_of_folder(tx, surroundings, None).boxed()).await?);
    }
    Ok(history)
}

/// Notes how the goal's protected files begin. The turn fails if they can't be watched.
async fn protect(worker: &Worker<'_>, site: &Site) -> Result<(), Halt> {
    match baseline::protect(worker.services(), site).await? {
        Ok(unmatched) if unmatched.is_empty() => Ok(()),
        Ok(unmatched) => {
            let (globs, folder) = (unmatched.join(", "), site.folder());
            let news = format!(
                "No file in {} matches `protect: {globs}`. If that is a slip, /stop and set the goal again.",
                folder.display()
            );
            worker.step(|tx| tx.say(Outgoing::warning(news).in_own_words()).boxed()).await
        }
        Err(cause) => {
            worker
                .tell(Event::Failed(format!("the protected files can't be watched, because {cause}")))
                .await?;
            Err(Halt::NotOurs)
        }
    }
}

/// Stores the news of the folder, `before` that turn's prompt or else last, and returns it.
async fn tell_of_folder(
    tx: &mut SessionTx<'_>,
    surroundings: Surroundings,
    before: Option<TurnId>,
) -> Result<Message> {
    let news = Message::User { text: folder_news(&within_terms(tx, surroundings)) };
    let (scope, now) = (tx.session().scope(), tx.now());
    match before {
        Some(turn) => history::preface(tx.db().0, scope.session, turn, &news, now).await?,
        None => history::append(tx.db().0, scope, &news, Origin::Note, now).await?,
    }
    Ok(news)
}

/// Leaves out the files that a chat's tools could not read.
fn within_terms(tx: &SessionTx<'_>, surroundings: Surroundings) -> Surroundings {
    let terms = tx.terms();
    match terms.allow(READ_FILE) || terms.allow(SHELL) {
        true => surroundings,
        false => Surroundings { conventions: None, skills: Vec::new(), approvals: None, ..surroundings },
    }
}

/// Writes the system prompt, stores it before the session's other messages, and returns it.
pub async fn brief(
    tx: &mut SessionTx<'_>,
    surroundings: Surroundings,
    instructions: &str,
) -> Result<Message> {
    let (surroundings, now) = (within_terms(tx, surroundings), tx.now());
    let memories = memory::entries(tx).await?;
    let local_time = now.to_zoned_datetime(tx.services().settings().timezone.clone());
    let (db, session) = tx.db();
    let briefing = Briefing {
        is_for_child: session.parent.is_some(),
        platform: session.chat.platform(),
        now: local_time,
        surroundings,
        memories,
        instructions,
    };
    let system = Message::System { text: briefing.write() };
    history::prepend(db, session.id, &system, now).await?;
    Ok(system)
}
