//! Listing, adding and removing a chat's jobs.

use jiff::tz::TimeZone;
use tenax_core::command::ListEdit;
use tenax_core::goal::numbered;
use tenax_core::ids::JobId;
use tenax_core::schedule::{Job, LONGEST_TEXT, MOST_JOBS, Rule, Task};
use tenax_core::text::headline;
use tenax_core::turn::Turn;
use tenax_store::jobs;

use super::{goal, save};
use crate::refusal::{HOW_TO_SCHEDULE, Outcome, Refusal};
use crate::session::SessionTx;

/// Lists or removes jobs, and returns the answer.
pub async fn edit(tx: &mut SessionTx<'_>, edit: ListEdit) -> Outcome<String> {
    let zone = &tx.services().settings.timezone;
    let actor = tx.author();
    let (db, session) = tx.db();
    let all = jobs::of_chat(db, &session.chat).await?;
    let removed = match edit {
        ListEdit::Add(_) => return Err(Refusal::JobByCommand.into()),
        ListEdit::Show | ListEdit::Clear if all.is_empty() => {
            return Ok(format!("Nothing is scheduled. {HOW_TO_SCHEDULE}"));
        }
        ListEdit::Show => return Ok(numbered(&all.iter().map(|job| line(job, zone)).collect::<Vec<_>>())),
        ListEdit::Clear => &all[..],
        ListEdit::Remove(number) => all.get(number.wrapping_sub(1)..number).ok_or(Refusal::NoSuchJob)?,
    };
    if !removed.iter().all(|job| session.may_dismiss(&actor, &job.author)) {
        return Err(Refusal::NotYours("remove that job").into());
    }
    for job in removed {
        jobs::remove(db, job.id).await?;
    }
    let what = if let [job] = removed { headline(&job.text, 200) } else { "all jobs".into() };
    Ok(format!("Removed from the schedule: {what}"))
}

/// Adds a job for the agent, whose call has had any approval that it needs. Returns the job's line.
pub async fn add(tx: &mut SessionTx<'_>, when: &str, task: Task, text: String) -> Outcome<String> {
    let (zone, chat) = (&tx.services().settings.timezone, tx.session().chat.clone());
    if task != Task::Reminder && tx.session().turn.as_ref().is_some_and(Turn::is_for_goal) {
        return Err(Refusal::JobInGoal.into());
    }
    if text.len() > LONGEST_TEXT {
        return Err(Refusal::JobTooLong.into());
    }
    if task == Task::Goal {
        goal::read(tx, &text)?;
    }
    if jobs::of_chat(tx.db().0, &chat).await?.len() >= MOST_JOBS {
        return Err(Refusal::TooManyJobs.into());
    }
    let (rule, due_at) = Rule::read(when, tx.now(), zone).map_err(Refusal::Unreadable)?;
    let id = JobId(tx.next_id());
    let job = Job {
        id,
        chat,
        author: tx.author(),
        task,
        text,
        rule,
        due_at: Some(due_at),
        is_approved: true,
        is_put_off: false,
    };
    save(tx, &job).await?;
    Ok(line(&job, zone))
}

fn line(job: &Job, zone: &TimeZone) -> String {
    format!("{} for {}: {}", job.task, job.timing(zone), headline(&job.text, 200))
}
