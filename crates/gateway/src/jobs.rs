//! Reminders and recurring jobs. Each is a row and an entry in `alarms`. It runs, and gets its next
//! time, in one transaction, so a crash neither skips nor repeats it.

use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use tenax_agent::prompt;
use tenax_core::command::{Brief, ListEdit};
use tenax_core::goal::{State, numbered};
use tenax_core::ids::JobId;
use tenax_core::inbound::Post;
use tenax_core::schedule::{Job, LONGEST_TEXT, MOST_JOBS, Rule, Task, show};
use tenax_core::text::headline;
use tenax_store::Result;

use crate::alarms::Alarm;
use crate::desk::{Answer, Desk};
use crate::hub::Hub;
use crate::outbox::Outgoing;
use crate::queue::Manner;

const LATE_AFTER: Duration = Duration::from_secs(120);
/// For a goal whose chat is taken up with another.
const LOOK_AGAIN_AFTER: Duration = Duration::from_secs(60);
/// Where it is kept that a chat was told of such a delay, beside the keys of the platforms' events.
const NAMESPACE: &str = "schedule";

impl Hub {
    /// The alarm of a job that has been removed or stopped rings for nothing.
    pub async fn run_job(self: &Arc<Self>, id: JobId) -> Result<()> {
        let hub = self.clone();
        let ran = self.store.write(move |tx| {
            async move {
                let Some(job) = tx.job(id).await? else { return Ok(()) };
                Desk::of_chat(&hub, tx, &job.chat).await?.run(|desk| desk.run_job(job).boxed()).await
            }
            .boxed()
        });
        ran.await
    }
}

impl Desk<'_> {
    /// `/schedule`.
    pub async fn edit_schedule(&mut self, edit: ListEdit) -> Result<Answer> {
        let jobs = self.tx.jobs_of(&self.session.chat).await?;
        let how = "To schedule something, just ask, as in: remind me on Friday at 9 to send the invoice.";
        let removed = match edit {
            ListEdit::Add(_) => return Ok(Err(how.into())),
            ListEdit::Show | ListEdit::Clear if jobs.is_empty() => {
                return Ok(Ok(format!("Nothing is scheduled. {how}")));
            }
            ListEdit::Show => return Ok(Ok(self.describe(&jobs))),
            ListEdit::Clear => &jobs[..],
            ListEdit::Remove(number) => match jobs.get(number.wrapping_sub(1)..number) {
                Some(job) => job,
                None => return Ok(Err("No job has that number. /schedule lists them.".into())),
            },
        };
        for job in removed {
            self.tx.remove_job(job.id).await?;
        }
        let what = if let [job] = removed { headline(&job.text, 200) } else { "all jobs".into() };
        Ok(Ok(format!("Removed from the schedule: {what}")))
    }

    pub async fn add_job(&mut self, when: &str, task: Task, text: String) -> Result<Answer> {
        let chat = self.session.chat.clone();
        if task != Task::Reminder && self.is_for_goal() {
            return Ok(Err(
                "A goal can't schedule work outside its own budget. To go on later, wait with the goal tool."
                    .into(),
            ));
        }
        if text.len() > LONGEST_TEXT {
            return Ok(Err(format!(
                "The text is over {LONGEST_TEXT} bytes. Put it in a file, and name that."
            )));
        }
        if self.tx.jobs_of(&chat).await?.len() >= MOST_JOBS {
            return Ok(Err(format!("This chat has {MOST_JOBS} jobs already. Remove one first.")));
        }
        let (rule, due_at) = match Rule::read(when, self.now, &self.hub.settings.timezone) {
            Ok(timing) => timing,
            Err(fault) => return Ok(Err(fault)),
        };
        let job = Job { id: JobId(self.tx.next_id()), chat, task, text, rule, due_at: Some(due_at) };
        self.save_job(&job).await?;
        Ok(Ok(self.line_of(&job)))
    }

    async fn save_job(&mut self, job: &Job) -> Result<()> {
        let Job { id, due_at, .. } = *job;
        self.after_commit(move |hub| hub.alarms.reset(Alarm::Job(id), None, due_at));
        self.tx.save_job(job).await
    }

    fn describe(&self, jobs: &[Job]) -> String {
        numbered(&jobs.iter().map(|job| self.line_of(job)).collect::<Vec<_>>())
    }

    fn line_of(&self, job: &Job) -> String {
        format!("{} for {}: {}", job.task, job.timing(&self.hub.settings.timezone), headline(&job.text, 200))
    }

    async fn run_job(&mut self, job: Job) -> Result<()> {
        let zone = &self.hub.settings.timezone;
        // It is not due after all if the clock has been set back.
        let Some(due_at) = job.due_at.filter(|due_at| *due_at <= self.now) else {
            return self.save_job(&job).await;
        };
        let is_late = self.now > due_at + LATE_AFTER;
        let late = if is_late { format!(" (due {})", show(due_at, zone)) } else { String::new() };
        let news = Outgoing::notice(format!("⏰ Scheduled{late}: {}", headline(&job.text, 200))).silent(true);
        let post = Post { id: format!("job {}", job.id), ..self.post_of(prompt::scheduled(&job.text)) };
        match job.task {
            Task::Reminder => self.say(Outgoing::notice(format!("⏰ {}{late}", job.text))).await?,
            // Its last run has yet to have its turn, and will do for both.
            Task::Message if self.tx.is_queued(self.session.id, &post.id).await? => {}
            Task::Message => {
                self.say(news).await?;
                self.entitle(&job.text);
                self.enqueue(&post, Manner::Scheduled).await?;
            }
            Task::Goal if self.session.is_busy() || self.session.wait().is_some() => {
                return self.put_off(&job).await;
            }
            Task::Goal => {
                self.say(news).await?;
                self.make_room_for_goal().await?;
                self.set_goal(
                    Brief { text: job.text.clone(), checks: Vec::new(), budget: Default::default() },
                    &post,
                )
                .await?;
            }
        }
        match job.rule.next(due_at, self.now, zone) {
            Some(next) => self.save_job(&Job { due_at: Some(next), ..job }).await,
            None => self.tx.remove_job(job.id).await.map(drop),
        }
    }

    async fn put_off(&mut self, job: &Job) -> Result<()> {
        let (alarm, again) = (Alarm::Job(job.id), self.now + LOOK_AGAIN_AFTER);
        self.after_commit(move |hub| hub.alarms.reset(alarm, None, Some(again)));
        if self.tx.first_sight(NAMESPACE, &format!("{} {:?}", job.id, job.due_at), self.now).await? {
            let news = format!(
                "⏰ This goal is due, and starts once the chat is free: {}",
                headline(&job.text, 200)
            );
            self.say(Outgoing::notice(news).silent(true)).await?;
        }
        Ok(())
    }

    /// A goal that is only paused or blocked must not be replaced behind its owner's back.
    async fn make_room_for_goal(&mut self) -> Result<()> {
        if self.session.goal.as_ref().is_some_and(|goal| *goal.state() != State::Achieved) {
            self.begin_afresh().await?;
            let news = "It gets a new session. /resume goes back to the one with the unfinished goal.";
            self.say(Outgoing::notice(news).silent(true)).await?;
        }
        Ok(())
    }
}
