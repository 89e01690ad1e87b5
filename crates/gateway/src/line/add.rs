//! Putting a goal in its chat's line.

use tenax_core::goal::{Goal, Notice};
use tenax_core::ids::{JobId, RequestId};
use tenax_core::inbound::Post;
use tenax_core::line::{GoalRequest, Start, Waiting};
use tenax_store::{Result, goals, line};
use tenax_tools::FolderError;

use super::advance::{self, ensure_may_set_aside};
use crate::folder;
use crate::goal::set;
use crate::outbox::Outgoing;
use crate::refusal::{Outcome, Refusal};
use crate::session::SessionTx;

pub(super) const HELD: &str = "\nThe line is held. /goal resume or /goal clear lets it go on.";

/// Puts a goal at the end of the line, or starts it if the chat is free. Returns its number.
/// One that a `job` has scheduled starts even while the line is held.
pub async fn add(tx: &mut SessionTx<'_>, mut request: GoalRequest, job: Option<JobId>) -> Outcome<u32> {
    let not_set = |cause: Refusal| Refusal::GoalNotSet(cause.into());
    let session = tx.session();
    if !session.line.has_room(job.is_some()) {
        return Err(Refusal::LineFull.into());
    }
    let is_held = session.is_line_held() && job.is_none();
    let starts_now = session.is_free() && !is_held;
    // Nobody is there to ask again for a job, so its goal is kept in line even if it can't start.
    if starts_now && job.is_none() {
        ensure_may_set_aside(tx).map_err(not_set)?;
    }
    // A later `/cd` must not move a goal that is already in line.
    request.folder = request.folder.or_else(|| Some(folder::chosen_name(tx).to_owned()));
    let (folder, missing) = match set::resolve(tx, &request) {
        Ok((folder, _)) => (Some(folder), None),
        // A goal before it may make the folder.
        Err(Refusal::Folder(missing @ FolderError::Missing { .. })) if !starts_now => (None, Some(missing)),
        Err(cause) => return Err(not_set(cause).into()),
    };

    let number = store(tx, &request, job).await?;
    if starts_now {
        return Ok(advance::start(tx, number).await.map(|()| number)?);
    }
    count_present_goal(tx);
    let GoalRequest { criteria, budget, .. } = request;
    let ahead = tx.session().line.waiting().iter().filter(|it| it.obstacle.is_none()).count() - 1;
    let notice = Outgoing::about_goal(&Notice::Queued { number, ahead, criteria, budget, folder });
    let notice = notice.with_hint(if is_held { HELD } else { "" }).silent(true);
    tx.say(if job.is_some() { notice } else { notice.essential() }).await?;
    if let Some(missing) = missing {
        let news = format!("Goal {number} can start only if its folder is there by then. {missing}");
        tx.say(Outgoing::warning(news)).await?;
    }
    Ok(number)
}

async fn store(tx: &mut SessionTx<'_>, request: &GoalRequest, job: Option<JobId>) -> Result<u32> {
    let (id, (db, session)) = (RequestId(tx.next_id()), tx.db());
    let number = goals::next_number(db, session).await?;
    line::save_request(db, id, request).await?;
    let GoalRequest { criteria, prompt, .. } = request;
    let waiting = Waiting::new(number, &criteria.text, prompt.author.clone(), Start::Set(id));
    tx.line_mut().push_back(Waiting { job, album: prompt.album.clone(), ..waiting });
    Ok(number)
}

/// Counts the chat's goal in the summing-up, if the line has to wait for it.
pub(super) fn count_present_goal(tx: &mut SessionTx<'_>) {
    let present = tx.session().goal.as_ref().filter(|goal| goal.is_running() || goal.holds_line());
    if let Some(goal) = present.map(Goal::id) {
        tx.line_mut().add_to_run(goal);
    }
}

/// Gives the files of `post` to the last goal in line if they belong to its album, and returns whether it did.
pub async fn extend_album(tx: &mut SessionTx<'_>, post: &Post) -> Result<bool> {
    let is_its_album = |it: &&Waiting| it.album.is_some() && it.album == post.album && post.text.is_empty();
    let last = tx.session().line.waiting().last().filter(is_its_album).filter(|it| it.author == tx.author());
    let Some(Start::Set(id)) = last.map(|it| it.start) else { return Ok(false) };
    let Some(mut request) = line::request(tx.db().0, id).await? else { return Ok(false) };
    request.prompt.files.extend(post.files.iter().cloned());
    line::save_request(tx.db().0, id, &request).await.map(|()| true)
}
