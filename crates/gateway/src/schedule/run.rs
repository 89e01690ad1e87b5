//! Running a job that is due. It runs and gets its next time in one transaction, so a crash neither
//! skips nor repeats it. A gate runs before that transaction, and so a crash may repeat the gate.

use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::BoxFuture;
use tenax_agent::prompt;
use tenax_core::command::Brief;
use tenax_core::ids::JobId;
use tenax_core::schedule::{Gate, GateRun, Job, Task, show};
use tenax_core::transcript::Origin;
use tenax_core::turn::Prompt;
use tenax_store::{Result, goals, jobs};

use super::{gate, save};
use crate::goal::by_agent;
use crate::outbox::Outgoing;
use crate::refusal::{Outcome, Refusal, separate};
use crate::runtime::Alarm;
use crate::services::Services;
use crate::session::{SessionTx, open, queue};
use crate::{line, people};

/// A job that runs later than this says when it was due.
const LATE_AFTER: Duration = Duration::from_secs(120);
/// The wait before a gate is run again whose result could not be stored.
const RETRY_AFTER: Duration = Duration::from_secs(30);

/// The most unfinished goals among which that of a job's last run is looked for.
const UNFINISHED_SEARCHED: u64 = 50;

/// Runs the job `id`, unless it has been removed or stopped since its alarm was set.
pub async fn run(services: &Arc<Services>, id: JobId) -> Result<()> {
    commit(services, id, None).await
}

/// Does the same once its gate, if it has one, has given `gate_run`.
fn commit(services: &Arc<Services>, id: JobId, gate_run: Option<GateRun>) -> BoxFuture<'_, Result<()>> {
    let shared = services.clone();
    let ran = services.store.write(move |db| {
        async move {
            let Some(job) = jobs::get(db, id).await? else { return Ok(()) };
            open::of_chat(&shared, db, &job.chat).await?.run(|tx| run_if_due(tx, job, gate_run).boxed()).await
        }
        .boxed()
    });
    ran.boxed()
}

async fn run_if_due(tx: &mut SessionTx<'_>, job: Job, gate_run: Option<GateRun>) -> Result<()> {
    tx.act_as_job(job.author.clone());
    let (zone, now) = (&tx.services().settings().timezone, tx.now());
    // It is not due after all if the clock has been set back.
    let Some(due_at) = job.due_at.filter(|due_at| *due_at <= now) else { return save(tx, &job).await };
    let platforms = &tx.services().platforms;
    if !people::is_entitled(tx.db().0, platforms, &job.author).await? {
        return people::stop_job(tx, &job).await;
    }
    if let (Some(gate), None) = (&job.gate, &gate_run) {
        begin_gate(tx, job.id, gate.clone());
        return Ok(());
    }
    let gated = job.gate.as_ref().zip(gate_run.as_ref());
    let is_open = gated.is_none_or(|(gate, run)| gate.opens_for(run));
    // A gate keeps its last result until the job has acted on a newer one, so that no change is missed.
    let mut is_dealt_with = !is_open;
    if is_open && !is_in_hand(tx, &job, gate_run.as_ref()).await? {
        let late =
            if now > due_at + LATE_AFTER { format!(" (due {})", show(due_at, zone)) } else { String::new() };
        match separate(do_task(tx, &job, &late, gated).await)? {
            Ok(()) => is_dealt_with = true,
            Err(refusal) => tx.say(Outgoing::refusal(&refusal)).await?,
        }
    }
    let gate = job.gate.clone().map(|gate| match gate_run.filter(|_| is_dealt_with) {
        Some(last_run) => Gate { last_run, ..gate },
        None => gate,
    });
    match job.rule.next(due_at, now, zone) {
        Some(next) => save(tx, &Job { due_at: Some(next), gate, ..job }).await,
        None => jobs::remove(tx.db().0, job.id).await.map(drop),
    }
}

/// Has the gate run after the commit, and then the job looked at again.
fn begin_gate(tx: &mut SessionTx<'_>, id: JobId, gate: Gate) {
    let tools = gate::tools_in(tx, &gate.folder);
    tx.after_commit(move |services| {
        let shared = services.clone();
        services.tasks.spawn_until_stop(async move {
            let gate_run = gate::run(&shared, tools, &gate).await;
            if let Err(error) = commit(&shared, id, Some(gate_run)).await {
                tracing::error!(job = %id, "a gate's result could not be recorded, so it will run again: {error}");
                shared.alarms.reset(Alarm::Job(id), None, Some(shared.clock.now() + RETRY_AFTER));
            }
        });
    });
}

/// Does what the job is for. `late` is empty, or says when the job was due.
async fn do_task(tx: &mut SessionTx<'_>, job: &Job, late: &str, gated: Option<(&Gate, &GateRun)>) -> Outcome {
    let heading = format!("⏰ Scheduled{late}: {}", job.title());
    let with_news =
        |text: String| gated.map_or(text.clone(), |(gate, run)| prompt::with_gate_news(&text, gate, run));
    match job.task {
        Task::Reminder => Ok(tx.say(Outgoing::info(format!("⏰ {}{late}", job.text))).await?),
        Task::Message => {
            let (post_id, text) = (format!("job {}", job.id), with_news(prompt::scheduled(&job.text)));
            let (db, session) = tx.db();
            // If its last run has yet to have a turn, that one will do for both.
            if tenax_store::queue::has(db, session.id, &post_id).await? {
                return Ok(tenax_store::queue::replace(db, session.id, &post_id, &text).await?);
            }
            tx.set_title(&job.text);
            let prompt =
                Prompt { heading: Some(heading), ..Prompt::of_text(text, Origin::Job, job.author.clone()) };
            queue::push(tx, &post_id, &prompt, false).await
        }
        Task::Goal => {
            let not_set = |cause: Refusal| Refusal::GoalNotSet(cause.into());
            let checks = by_agent::checks_in(&job.text);
            if !job.is_approved && by_agent::concern_about(&tx.services().tools(), &checks).is_some() {
                return Err(not_set(Refusal::ChecksNotApproved).into());
            }
            let mut request = by_agent::read(tx, &job.text, Origin::Job).map_err(not_set)?;
            request.folder = request.folder.or(gated.map(|(gate, _)| gate.folder.clone()));
            request.prompt.text = with_news(request.prompt.text);
            tx.say(Outgoing::info(heading).silent(true)).await?;
            line::add::add(tx, request, Some(job.id)).await.map(drop)
        }
    }
}

/// Returns whether the goal of the job's last run will do for this one. It does while it waits in line. With a
/// gate it also does while it is at work, or has stopped short of mending a gate that still fails.
async fn is_in_hand(tx: &mut SessionTx<'_>, job: &Job, gate_run: Option<&GateRun>) -> Result<bool> {
    let (db, session) = tx.db();
    if session.line.waiting().iter().any(|waiting| waiting.job == Some(job.id)) {
        return Ok(true);
    }
    let (Task::Goal, Some(gate_run), Ok(brief)) = (job.task, gate_run, Brief::read(&job.text)) else {
        return Ok(false);
    };
    let unfinished = goals::of_chat(db, session, false, UNFINISHED_SEARCHED).await?;
    Ok(unfinished.iter().filter(|it| it.goal.criteria().text == brief.text).any(|it| {
        (it.goal.is_running() && it.session == session.id) || (it.goal.needs_person() && !gate_run.passed)
    }))
}
