//! Ending the work of somebody who has lost the rights with which they began it.
//!
//! Goals are paused and jobs are stopped. Neither is deleted, so both outlast a slip in the config. Their
//! author's rights are checked again before they run.

use std::sync::Arc;

use futures::FutureExt;
use tenax_core::author::{Author, Role};
use tenax_core::command::ListEdit;
use tenax_core::goal::{self, Goal, List};
use tenax_core::ids::PersonId;
use tenax_core::schedule::Job;
use tenax_core::text::{counted, headline};
use tenax_core::turn::{self, Turn};
use tenax_store::{Result, Tx, jobs, sessions};

use super::is_entitled;
use crate::outbox::Outgoing;
use crate::services::Services;
use crate::session::effects::{tell_goal, tell_turn};
use crate::session::stop::stop;
use crate::session::{SessionTx, chat, queue};

/// Ends the turns, goals, jobs, messages and processes of `author` in all of the platform's chats.
pub(super) async fn withdraw_everywhere(
    services: &Arc<Services>,
    db: &mut Tx,
    platform: &str,
    author: Author,
) -> Result<()> {
    for job in jobs::of_person(db, &author.person).await?.into_iter().filter(|job| job.author == author) {
        services.stopped_schedules.add(&job.chat);
        jobs::stop(db, job.id).await?;
    }
    for listed in sessions::with_work_of(db, platform, &author.person).await? {
        // Ending one session's goal may have woken another's.
        let Some(session) = sessions::get(db, listed.id).await?.filter(|it| it.damage.is_none()) else {
            continue;
        };
        let author = author.clone();
        SessionTx::new(services, db, session)
            .run(|tx| async move { withdraw(tx, &author).await }.boxed())
            .await?;
    }
    let services = services.clone();
    db.after_commit(move || services.tools().stop_those_processes(|_, its| *its == author));
    Ok(())
}

/// Ends the work of those among `admitted` who no longer have the rights that they had, and says so of each.
pub(crate) async fn withdraw_lapsed(
    services: &Arc<Services>,
    platform: &'static str,
    admitted: Vec<Author>,
) -> Result<Vec<String>> {
    let shared = services.clone();
    let withdrawn = services.store.write(move |db| {
        async move {
            let mut notes = Vec::new();
            for author in admitted {
                if is_entitled(db, &shared.platforms, &author).await? {
                    continue;
                }
                notes.push(format!("{}.", lapse(&author)));
                // An owner may still have work from their time as a member.
                let as_member = Author { role: Role::Member, ..author.clone() };
                if author.is_owner() && !is_entitled(db, &shared.platforms, &as_member).await? {
                    withdraw_everywhere(&shared, db, platform, as_member).await?;
                }
                withdraw_everywhere(&shared, db, platform, author).await?;
            }
            Ok(notes)
        }
        .boxed()
    });
    withdrawn.await
}

/// Stops all that goes on in the person's private chats, whoever began it, since they must read no more.
pub(super) async fn silence_private_chats(
    services: &Arc<Services>,
    db: &mut Tx,
    platform: &str,
    person: &PersonId,
) -> Result<()> {
    let sessions = sessions::with_work_of(db, platform, person).await?;
    for session in sessions.into_iter().filter(|it| it.is_current && it.person.as_ref() == Some(person)) {
        let mut tx = SessionTx::new(services, db, session);
        tx.act_as(Author::default());
        let stopped = tx.run(|tx| {
            async {
                chat::stop_jobs(tx).await?;
                stop(tx).await
            }
            .boxed()
        });
        stopped.await?;
    }
    Ok(())
}

/// Withdraws the work of anybody who has a part in the open turn and is no longer entitled to it, as after a
/// change of the config.
pub(crate) async fn withdraw_if_lapsed(tx: &mut SessionTx<'_>) -> Result<()> {
    let (services, session) = (tx.services(), tx.session());
    let Some(turn) = &session.turn else { return Ok(()) };
    let goal = session.goal.iter().filter(|_| turn.goal().is_some());
    let of_goal = goal.flat_map(|goal| goal.members_checks().values().chain([goal.author()]));
    let mut authors: Vec<_> = of_goal.chain([turn.author()]).cloned().collect();
    authors.dedup();
    for author in authors {
        if !is_entitled(tx.db().0, &services.platforms, &author).await? {
            withdraw(tx, &author).await?;
        }
    }
    Ok(())
}

/// Stops a job whose author is no longer entitled to it, and tells its chat.
pub(crate) async fn stop_job(tx: &mut SessionTx<'_>, job: &Job) -> Result<()> {
    tx.services().stopped_schedules.add(&job.chat);
    jobs::stop(tx.db().0, job.id).await?;
    let news = format!("This job is stopped, because {}: {}", lapse(&job.author), job.title());
    tx.say(Outgoing::warning(news)).await
}

async fn withdraw(tx: &mut SessionTx<'_>, author: &Author) -> Result<()> {
    let (session, mut ended) = (tx.session(), Vec::new());
    let has_goal = session.unfinished_goal().is_some_and(|goal| goal.author() == author);
    if session.turn.as_ref().is_some_and(|turn| turn.author() == author) {
        ended.extend((!session.turn.as_ref().is_some_and(Turn::is_for_goal)).then(|| "a turn".to_owned()));
        tell_turn(tx, turn::Event::Stopped).await?;
    }
    if has_goal {
        tell_goal(tx, goal::Event::Trouble(format!("{}, so it has to be set again", lapse(author)))).await?;
    }
    while let Some((number, check)) = tx.session().unfinished_goal().and_then(|goal| check_of(goal, author)) {
        ended.push(format!("the check `{}`", headline(&check, 80)));
        tell_goal(tx, goal::Event::Edit(List::Checks, ListEdit::Remove(number))).await?;
    }
    let messages = queue::cancel_of(tx, author).await?;
    ended.extend((messages > 0).then(|| counted(messages as u64, "waiting message")));
    if !ended.is_empty() {
        tx.say(Outgoing::warning(format!("Ended, because {}: {}.", lapse(author), ended.join(", ")))).await?;
    }
    Ok(())
}

/// Returns the number and the command of a check that `author` has added to somebody else's goal.
fn check_of(goal: &Goal, author: &Author) -> Option<(usize, String)> {
    let mut checks = (1..).zip(goal.criteria().checks.iter().cloned());
    checks.find(|(_, check)| goal.members_checks().get(check) == Some(author))
}

fn lapse(Author { person, role }: &Author) -> String {
    format!("{person} is no longer admitted as {} {role}", if *role == Role::Owner { "an" } else { "a" })
}
