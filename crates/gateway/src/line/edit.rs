//! `/goals remove`, `/goals resume` and `/goals clear`, and letting a held line go on.

use futures::FutureExt;
use tenax_core::author::Author;
use tenax_core::command::GoalCommand;
use tenax_core::goal::{Action, Goal};
use tenax_core::ids::{RequestId, SessionId};
use tenax_core::line::{GoalRequest, Start, Waiting};
use tenax_core::session::Session;
use tenax_core::text::{counted, headline};
use tenax_core::transcript::Origin;
use tenax_core::turn::Prompt;
use tenax_store::{GoalRecord, Result, goals, line, sessions};

use super::add::{HELD, count_present_goal};
use super::advance::{self, ensure_may_set_aside};
use crate::goal::control;
use crate::outbox::Outgoing;
use crate::refusal::{Outcome, Refusal};
use crate::session::{SessionTx, effects, switch};

/// Takes a goal out of the line or, if it has been set, clears it.
pub async fn remove(tx: &mut SessionTx<'_>, number: u32) -> Outcome<Outgoing> {
    if let Some(Waiting { author, title, .. }) = tx.session().line.find(number).cloned() {
        ensure_may_remove(tx, &author)?;
        discard(tx, number).await?;
        return Ok(Outgoing::info(format!("Goal {number} is out of the line: {title}")));
    }
    let GoalRecord { goal, session, closed_at, .. } = find(tx, number).await?;
    if goal.is_achieved() {
        return Err(Refusal::GoalIsOver(number).into());
    }
    ensure_may_remove(tx, goal.author())?;
    let (services, actor, now) = (tx.services(), tx.author(), tx.now());
    if closed_at.is_some() {
        goals::record_action(tx.db().0, session, goal.id(), Some(&actor.person), &Action::Cleared, now)
            .await?;
    } else if session == tx.session().id {
        control::clear(tx).await?;
    } else {
        let other = readable_session(tx, session).await?;
        let mut other = SessionTx::new(services, tx.db().0, other);
        other.act_as(actor);
        other.run(|tx| effects::remove_goal(tx).boxed()).await?;
    }
    Ok(Outgoing::info(format!("Goal {number} is cleared: {}", headline(&goal.criteria().text, 200))))
}

/// Puts one waiting goal just before another.
pub fn move_before(tx: &mut SessionTx<'_>, number: u32, other: u32) -> Result<Outgoing, Refusal> {
    if !tx.line_mut().move_before(number, other) {
        let gone = if tx.session().line.find(number).is_none() { number } else { other };
        return Err(Refusal::NotInLine(gone));
    }
    Ok(Outgoing::info(format!("Goal {number} now goes before goal {other}.")).silent(true))
}

/// Takes every waiting goal out of the line. The goal that runs goes on.
pub async fn clear(tx: &mut SessionTx<'_>) -> Outcome<Outgoing> {
    let waiting = tx.session().line.waiting().to_vec();
    waiting.iter().try_for_each(|it| ensure_may_remove(tx, &it.author))?;
    for Waiting { number, .. } in &waiting {
        discard(tx, *number).await?;
    }
    Ok(Outgoing::info(format!("The line is empty. It had {}.", counted(waiting.len() as u64, "goal"))))
}

/// Makes a goal the next to run. In a chat that is free it starts at once, even if the line is held. For an achieved goal it goes back to its session.
pub async fn resume(tx: &mut SessionTx<'_>, number: u32) -> Outcome {
    if tx.session().unfinished_goal().is_some_and(|goal| goal.number() == number) {
        let answer = resume_with_goal(tx).await?;
        return Ok(tx.say(answer).await?);
    }
    let entry = match tx.session().line.find(number).cloned() {
        Some(waiting) => ensure_may_resume(tx, &waiting.author).map(|()| waiting)?,
        None => match find(tx, number).await? {
            record if record.goal.is_achieved() => return revisit(tx, record).await,
            record => entry_for(tx, record).await?,
        },
    };
    let (title, starts_now) = (entry.title.clone(), tx.session().is_free());
    tx.line_mut().remove(number);
    tx.line_mut().push_front(Waiting { obstacle: None, ..entry });
    if starts_now {
        return Ok(advance::start(tx, number).await?);
    }
    count_present_goal(tx);
    let hint = if tx.session().is_line_held() { HELD } else { "" };
    Ok(tx.say(Outgoing::info(format!("Goal {number} is next in line: {title}")).with_hint(hint)).await?)
}

/// Resumes the chat's goal, and lets the line behind it go on too.
pub async fn resume_with_goal(tx: &mut SessionTx<'_>) -> Outcome<Outgoing> {
    Ok(control::resume(tx).await?.with_hint(let_go_on(tx)))
}

/// Carries out `/goal resume` or `/goal clear` for a held line that has no unfinished goal before it.
pub async fn release(tx: &mut SessionTx<'_>, command: &GoalCommand) -> Outcome<Outgoing> {
    tx.session().line.waiting().iter().try_for_each(|it| ensure_may_resume(tx, &it.author))?;
    let paused = tx.session().line.waiting().first().filter(|it| matches!(it.start, Start::Resume(_)));
    // The goal that held the line is what the person means to be rid of.
    if let (GoalCommand::Clear, Some(number)) = (command, paused.map(|it| it.number)) {
        discard(tx, number).await?;
    }
    tx.line_mut().release();
    Ok(Outgoing::info("The line goes on.").urgent())
}

/// Ends the line's hold after a command that was about the chat's goal, and not about the line as in [`release`].
///
/// Such a command must not start anything by surprise. So the hold stays if the line has a goal that was stopped, or
/// one that the person may not set going. In that case this returns a hint that says so.
pub fn let_go_on(tx: &mut SessionTx<'_>) -> &'static str {
    let may_start = |it: &Waiting| matches!(it.start, Start::Set(_)) && tx.author().commands(&it.author);
    if tx.session().line.waiting().iter().all(may_start) {
        tx.line_mut().release();
    }
    if tx.session().line.is_held() { HELD } else { "" }
}

async fn find(tx: &mut SessionTx<'_>, number: u32) -> Outcome<GoalRecord> {
    let (db, session) = tx.db();
    Ok(goals::numbered(db, session, number).await?.ok_or(Refusal::NoSuchGoal(number))?)
}

async fn readable_session(tx: &mut SessionTx<'_>, id: SessionId) -> Outcome<Session> {
    Ok(sessions::get(tx.db().0, id)
        .await?
        .filter(|it| it.damage.is_none())
        .ok_or(Refusal::SessionDamaged(id))?)
}

async fn discard(tx: &mut SessionTx<'_>, number: u32) -> Result<()> {
    match tx.line_mut().remove(number).map(|waiting| waiting.start) {
        Some(Start::Set(request)) => line::remove_request(tx.db().0, request).await,
        Some(Start::Resume(_)) | None => Ok(()),
    }
}

/// Makes the entry for an unfinished goal. One that was replaced is set again, as its author wrote it.
async fn entry_for(tx: &mut SessionTx<'_>, record: GoalRecord) -> Outcome<Waiting> {
    let GoalRecord { goal, session, closed_at, .. } = record;
    ensure_may_resume(tx, goal.author())?;
    if !tx.session().line.has_room(false) {
        return Err(Refusal::LineFull.into());
    }
    if closed_at.is_none() {
        return Ok(Waiting::to_resume(&goal, session, tx.author()));
    }
    let id = RequestId(tx.next_id());
    line::save_request(tx.db().0, id, &request_for(&goal)).await?;
    Ok(Waiting::new(goal.number(), &goal.criteria().text, goal.author().clone(), Start::Set(id)))
}

fn request_for(goal: &Goal) -> GoalRequest {
    GoalRequest {
        criteria: goal.criteria().clone(),
        folder: Some(goal.folder().map(|folder| folder.name.clone()).unwrap_or_default()),
        budget: *goal.budget(),
        prompt: Prompt::of_text(goal.criteria().text.clone(), Origin::Person, goal.author().clone()),
        members_checks: goal.members_checks().clone(),
    }
}

/// Goes back to the session of an achieved goal, where its changes can be seen and undone.
async fn revisit(tx: &mut SessionTx<'_>, GoalRecord { goal, session, closed_at, .. }: GoalRecord) -> Outcome {
    if closed_at.is_some() {
        return Err(Refusal::GoalIsOver(goal.number()).into());
    }
    if session != tx.session().id {
        tx.ensure_idle("go back to that goal")?;
        ensure_may_set_aside(tx)?;
        let session = readable_session(tx, session).await?;
        switch::enter(tx, session).await?;
    }
    let news = format!("The chat is in the session of goal {}.\n{goal}", goal.number());
    let hint = "\n/diff shows its changes, and /rollback all undoes them.";
    Ok(tx.say(Outgoing::info(news).with_hint(hint)).await?)
}

fn ensure_may_remove(tx: &SessionTx<'_>, author: &Author) -> Result<(), Refusal> {
    tx.session().may_dismiss(&tx.author(), author).then_some(()).ok_or(Refusal::NotYours("remove that goal"))
}

fn ensure_may_resume(tx: &SessionTx<'_>, author: &Author) -> Result<(), Refusal> {
    tx.author().commands(author).then_some(()).ok_or(Refusal::NotYours("set that goal going"))
}
