//! Starting the jobs of a chat again, once somebody has shown that it can be reached.

use tenax_core::schedule::Job;
use tenax_core::text::counted;
use tenax_store::{Result, jobs};

use super::save;
use crate::outbox::Outgoing;
use crate::people;
use crate::session::SessionTx;

/// Resumes the chat's stopped jobs whose authors still have their rights. Each that fell due meanwhile runs once, as it does after downtime.
pub async fn resume_stopped(tx: &mut SessionTx<'_>) -> Result<()> {
    let (services, now) = (tx.services(), tx.now());
    let (db, session) = tx.db();
    if !services.stopped_schedules.may_have(&session.chat) {
        return Ok(());
    }
    let mut stopped = Vec::new();
    for job in jobs::stopped(db, &session.chat).await? {
        if people::is_entitled(db, &services.platforms, &job.author).await? {
            stopped.push(job);
        }
    }
    if stopped.is_empty() {
        return Ok(());
    }
    let news = format!(
        "⏰ The schedule was stopped while this chat could not be reached. It runs again, with {}.",
        counted(stopped.len() as u64, "job")
    );
    for job in stopped {
        let due_at =
            job.due_at.or_else(|| job.rule.next(now, now, &services.settings().timezone)).or(Some(now));
        save(tx, &Job { due_at, ..job }).await?;
    }
    tx.say(Outgoing::info(news).silent(true)).await
}
