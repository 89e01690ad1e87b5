//! Reminders and recurring jobs.

use tenax_core::ids::{ChatKey, JobId, PersonId};
use tenax_core::schedule::Job;

use crate::query::{execute, fetch, from_json, readable, to_author, to_chat, to_json, to_time};
use crate::{Result, Store, Tx};

macro_rules! select_jobs {
    ($condition:literal) => {
        concat!(
            "SELECT id, chat, task, text, rule, due_at, approved, gate, author FROM jobs WHERE ",
            $condition,
            " ORDER BY id"
        )
    };
}

type Row = (i64, String, String, String, String, Option<i64>, bool, Option<String>, Option<String>);

fn decode(rows: Vec<Row>) -> Vec<Job> {
    let job = |(id, chat, task, text, rule, due_at, is_approved, gate, author): Row| {
        let (task, rule, due_at) = (from_json(&task)?, from_json(&rule)?, due_at.map(to_time).transpose()?);
        Ok(Job {
            id: JobId(id),
            chat: to_chat(chat)?,
            author: to_author(author)?,
            task,
            text,
            rule,
            due_at,
            is_approved,
            gate: gate.as_deref().map(from_json).transpose()?,
        })
    };
    readable(rows.into_iter().map(job))
}

pub async fn get(tx: &mut Tx, id: JobId) -> Result<Option<Job>> {
    Ok(decode(fetch!(tx, select_jobs!("id = $1"), id)).pop())
}

/// Returns the chat's jobs, oldest first.
pub async fn of_chat(tx: &mut Tx, chat: &ChatKey) -> Result<Vec<Job>> {
    Ok(decode(fetch!(tx, select_jobs!("chat = $1"), chat)))
}

/// Stores a job. Of one that is there already, only its next run and its gate can change.
pub async fn save(tx: &mut Tx, job: &Job) -> Result<()> {
    execute!(
        tx,
        "INSERT INTO jobs (id, chat, task, text, rule, due_at, approved, gate, author)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
         ON CONFLICT (id) DO UPDATE SET due_at = excluded.due_at, gate = excluded.gate",
        job.id,
        &job.chat,
        to_json(&job.task)?,
        job.text.as_str(),
        to_json(&job.rule)?,
        job.due_at,
        job.is_approved,
        job.gate.as_ref().map(to_json).transpose()?,
        to_json(&job.author)?,
    );
    Ok(())
}

/// Deletes a job, and returns whether there was one.
pub async fn remove(tx: &mut Tx, id: JobId) -> Result<bool> {
    Ok(execute!(tx, "DELETE FROM jobs WHERE id = $1", id) > 0)
}

/// Stops a job, and keeps the time at which it was due.
pub async fn stop(tx: &mut Tx, id: JobId) -> Result<()> {
    execute!(
        tx,
        "UPDATE jobs SET was_due_at = due_at, due_at = NULL WHERE id = $1 AND due_at IS NOT NULL",
        id
    );
    Ok(())
}

/// Returns the jobs that `person` has set, in any chat.
pub async fn of_person(tx: &mut Tx, person: &PersonId) -> Result<Vec<Job>> {
    let mut jobs = decode(fetch!(tx, select_jobs!("author IS NOT NULL")));
    jobs.retain(|job| job.author.person == *person);
    Ok(jobs)
}

/// Stops the chat's jobs, and keeps the times at which they were due.
pub async fn stop_all(tx: &mut Tx, chat: &ChatKey) -> Result<()> {
    execute!(
        tx,
        "UPDATE jobs SET was_due_at = due_at, due_at = NULL WHERE chat = $1 AND due_at IS NOT NULL",
        chat
    );
    Ok(())
}

/// Returns the chat's stopped jobs, each with the time at which it was due, if that is known.
pub async fn stopped(tx: &mut Tx, chat: &ChatKey) -> Result<Vec<Job>> {
    Ok(decode(fetch!(
        tx,
        "SELECT id, chat, task, text, rule, was_due_at, approved, gate, author FROM jobs
         WHERE chat = $1 AND due_at IS NULL ORDER BY id",
        chat,
    )))
}

/// Returns every chat's jobs, oldest first.
pub async fn all(store: &Store) -> Result<Vec<Job>> {
    Ok(decode(fetch!(store, select_jobs!("TRUE"))))
}
