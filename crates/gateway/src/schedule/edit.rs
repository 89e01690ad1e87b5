//! Listing, adding and removing a chat's jobs.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use tenax_core::command::ListEdit;
use tenax_core::goal::numbered;
use tenax_core::ids::JobId;
use tenax_core::schedule::{Gate, Job, LONGEST_TEXT, MOST_JOBS, Rule, Task};
use tenax_core::text::headline;
use tenax_core::transcript::Origin;
use tenax_core::turn::Turn;
use tenax_store::jobs;

use super::save;
use crate::goal::by_agent;
use crate::refusal::{HOW_TO_SCHEDULE, Outcome, Refusal};
use crate::session::SessionTx;

/// The most lines of one goal that the list shows.
const MOST_LINES_SHOWN: usize = 8;

/// A job as the agent asks for it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NewJob {
    pub when: String,
    pub task: Task,
    pub text: String,
    /// The command of its gate.
    pub gate: Option<String>,
}

/// Lists or removes jobs, and returns the answer.
pub async fn edit(tx: &mut SessionTx<'_>, edit: ListEdit) -> Outcome<String> {
    let zone = &tx.services().settings().timezone;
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
    let what = if let [job] = removed { job.title() } else { "all jobs".into() };
    Ok(format!("Removed from the schedule: {what}"))
}

/// Adds a job for the agent, whose call has had any approval that it needs. Returns the job's line.
pub async fn add(tx: &mut SessionTx<'_>, new: NewJob, gate: Option<Gate>) -> Outcome<String> {
    let (rule, due_at) = check(tx, &new).await?;
    let (NewJob { task, text, .. }, chat) = (new, tx.session().chat.clone());
    let (id, author) = (JobId(tx.next_id()), tx.author());
    let job = Job { id, chat, author, task, text, rule, due_at: Some(due_at), is_approved: true, gate };
    save(tx, &job).await?;
    Ok(line(&job, &tx.services().settings().timezone))
}

/// Refuses a job that can't be added. Otherwise it returns its rule and its first time.
pub async fn check(tx: &mut SessionTx<'_>, new: &NewJob) -> Outcome<(Rule, Timestamp)> {
    let NewJob { when, task, text, gate } = new;
    let is_only_shown = *task == Task::Reminder && gate.is_none();
    if !is_only_shown && tx.session().turn.as_ref().is_some_and(Turn::is_for_goal) {
        return Err(Refusal::JobInGoal.into());
    }
    if text.len() + gate.as_ref().map_or(0, String::len) > LONGEST_TEXT {
        return Err(Refusal::JobTooLong.into());
    }
    if *task == Task::Goal {
        if tx.session().turn.as_ref().is_some_and(Turn::is_for_job) {
            return Err(Refusal::GoalWithoutPerson.into());
        }
        by_agent::read(tx, text, Origin::Job)?;
    }
    let (db, session) = tx.db();
    if jobs::of_chat(db, &session.chat).await?.len() >= MOST_JOBS {
        return Err(Refusal::TooManyJobs.into());
    }
    Ok(Rule::read(when, tx.now(), &tx.services().settings().timezone).map_err(Refusal::Unreadable)?)
}

fn line(job: &Job, zone: &TimeZone) -> String {
    let gate = job.gate.as_ref().map(|gate| {
        format!("\n   It acts only if this fails or has a new output: {}", headline(&gate.command, 200))
    });
    format!("{} for {}: {}{}", job.task, job.timing(zone), shown_text(job), gate.unwrap_or_default())
}

/// Shortens a job's text for the list. A goal keeps its lines, so that each of its labels stands apart.
fn shown_text(job: &Job) -> String {
    if job.task != Task::Goal {
        return job.title();
    }
    let mut lines = job.text.lines().map(|line| headline(line, 200)).filter(|line| !line.is_empty());
    let shown = lines.by_ref().take(MOST_LINES_SHOWN).collect::<Vec<_>>().join("\n   ");
    if lines.next().is_some() { shown + "\n   …" } else { shown }
}
