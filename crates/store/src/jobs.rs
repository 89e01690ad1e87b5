//! Reminders and recurring jobs.

use tenax_core::ids::{ChatKey, JobId};
use tenax_core::schedule::Job;

use crate::query::{changes, execute, fetch, from_json, to_chat, to_json, to_time};
use crate::{Result, Store, Tx};

macro_rules! select_jobs {
    ($condition:literal) => {
        concat!("SELECT id, chat, task, text, rule, due_at FROM jobs WHERE ", $condition, " ORDER BY id")
    };
}

type Row = (i64, String, String, String, String, Option<i64>);

fn decode(rows: Vec<Row>) -> Result<Vec<Job>> {
    let job = |(id, chat, task, text, rule, due_at): Row| {
        let (task, rule, due_at) = (from_json(&task)?, from_json(&rule)?, due_at.map(to_time).transpose()?);
        Ok(Job { id: JobId(id), chat: to_chat(chat)?, task, text, rule, due_at })
    };
    rows.into_iter().map(job).collect()
}

impl Tx {
    pub async fn job(&mut self, id: JobId) -> Result<Option<Job>> {
        Ok(decode(fetch!(self, select_jobs!("id = $1"), id))?.pop())
    }

    /// Oldest first.
    pub async fn jobs_of(&mut self, chat: &ChatKey) -> Result<Vec<Job>> {
        decode(fetch!(self, select_jobs!("chat = $1"), chat))
    }

    /// Of one that is there already, only the time can change.
    pub async fn save_job(&mut self, job: &Job) -> Result<()> {
        execute!(
            self,
            "INSERT INTO jobs (id, chat, task, text, rule, due_at) VALUES ($1, $2, $3, $4, $5, $6)
             ON CONFLICT (id) DO UPDATE SET due_at = excluded.due_at",
            job.id,
            &job.chat,
            to_json(&job.task)?,
            job.text.as_str(),
            to_json(&job.rule)?,
            job.due_at,
        );
        Ok(())
    }

    /// Whether there was one.
    pub async fn remove_job(&mut self, id: JobId) -> Result<bool> {
        Ok(changes!(self, "DELETE FROM jobs WHERE id = $1", id))
    }

    pub async fn stop_jobs(&mut self, chat: &ChatKey) -> Result<()> {
        execute!(self, "UPDATE jobs SET due_at = NULL WHERE chat = $1", chat);
        Ok(())
    }
}

impl Store {
    /// Oldest first.
    pub async fn jobs(&self) -> Result<Vec<Job>> {
        decode(fetch!(self, select_jobs!("TRUE")))
    }
}
