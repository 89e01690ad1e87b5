//! Running a job that is due. It runs and gets its next time in one transaction, so a crash neither
//! skips nor repeats it.

use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use tenax_agent::prompt;
use tenax_core::ids::JobId;
use tenax_core::outbound::NoticeKind;
use tenax_core::schedule::{Job, Task, show};
use tenax_core::text::headline;
use tenax_core::transcript::Origin;
use tenax_core::turn::Prompt;
use tenax_store::{Result, jobs};

use super::{goal, save};
use crate::outbox::Outgoing;
use crate::people;
use crate::refusal::{Outcome, separate};
use crate::runtime::Alarm;
use crate::services::Services;
use crate::session::{SessionTx, open, queue};

/// A job that runs later than this says when it was due.
const LATE_AFTER: Duration = Duration::from_secs(120);
/// How often a goal whose chat is taken looks again.
const LOOK_AGAIN_AFTER: Duration = Duration::from_secs(60);

/// Runs the job `id`, unless it has been removed or stopped since its alarm was set.
pub async fn run(services: &Arc<Services>, id: JobId) -> Result<()> {
    let shared = services.clone();
    let ran = services.store.write(move |db| {
        async move {
            let Some(job) = jobs::get(db, id).await? else { return Ok(()) };
            open::of_chat(&shared, db, &job.chat).await?.run(|tx| run_if_due(tx, job).boxed()).await
        }
        .boxed()
    });
    ran.await
}

async fn run_if_due(tx: &mut SessionTx<'_>, job: Job) -> Result<()> {
    tx.act_as_job(job.author.clone());
    let (zone, now) = (&tx.services().settings.timezone, tx.now());
    // It is not due after all if the clock has been set back.
    let Some(due_at) = job.due_at.filter(|due_at| *due_at <= now) else { return save(tx, &job).await };
    let platforms = &tx.services().platforms;
    if !people::is_entitled(tx.db().0, platforms, &job.author).await? {
        return people::stop_job(tx, &job).await;
    }
    if job.task == Task::Goal && (tx.session().is_busy() || tx.session().wait().is_some()) {
        return put_off(tx, job).await;
    }
    let late =
        if now > due_at + LATE_AFTER { format!(" (due {})", show(due_at, zone)) } else { String::new() };
    if let Err(refusal) = separate(do_task(tx, &job, &late).await)? {
        tx.say(Outgoing::notice(NoticeKind::Refusal, refusal)).await?;
    }
    match job.rule.next(due_at, now, zone) {
        Some(next) => save(tx, &Job { due_at: Some(next), is_put_off: false, ..job }).await,
        None => jobs::remove(tx.db().0, job.id).await.map(drop),
    }
}

/// Does what the job is for. `late` is empty, or says when the job was due.
async fn do_task(tx: &mut SessionTx<'_>, job: &Job, late: &str) -> Outcome {
    let news = Outgoing::info(format!("⏰ Scheduled{late}: {}", headline(&job.text, 200))).silent(true);
    match job.task {
        Task::Reminder => Ok(tx.say(Outgoing::info(format!("⏰ {}{late}", job.text))).await?),
        Task::Message => {
            let post_id = format!("job {}", job.id);
            let (db, session) = tx.db();
            // If its last run has yet to have a turn, that one will do for both.
            if tenax_store::queue::has(db, session.id, &post_id).await? {
                return Ok(());
            }
            tx.say(news).await?;
            tx.set_title(&job.text);
            let prompt = Prompt::of_text(prompt::scheduled(&job.text), Origin::Job, job.author.clone());
            queue::push(tx, &post_id, &prompt, false).await
        }
        Task::Goal => {
            tx.say(news).await?;
            goal::begin(tx, job).await
        }
    }
}

async fn put_off(tx: &mut SessionTx<'_>, job: Job) -> Result<()> {
    let (alarm, again) = (Alarm::Job(job.id), tx.now() + LOOK_AGAIN_AFTER);
    tx.after_commit(move |services| services.alarms.reset(alarm, None, Some(again)));
    if !job.is_put_off {
        let news =
            format!("⏰ This goal is due, and starts once the chat is free: {}", headline(&job.text, 200));
        tx.say(Outgoing::info(news).silent(true)).await?;
        jobs::save(tx.db().0, &Job { is_put_off: true, ..job }).await?;
    }
    Ok(())
}
