//! The transaction in which one operation changes one session.
//!
//! The operation changes the session as a plain value. Saving then writes the difference and works
//! out whom to wake, so no operation can forget to.

use std::sync::Arc;

use futures::future::BoxFuture;
use jiff::Timestamp;
use jiff::civil::Date;
use tenax_core::author::Author;
use tenax_core::effort::Effort;
use tenax_core::folder::Folders;
use tenax_core::ids::{PersonId, PieceId};
use tenax_core::line::Line;
use tenax_core::outbound::{Progress, Update};
use tenax_core::session::{Paste, Session, TITLE_CHARS};
use tenax_core::terms::Terms;
use tenax_core::text::headline;
use tenax_store::{Incident, Result, Tx, incidents, sessions};

use super::child::{self, Report};
use super::repository;
use crate::models::Models;
use crate::outbox::Outgoing;
use crate::refusal::Refusal;
use crate::runtime::{Alarm, Demand, Priority};
use crate::services::Services;

pub(crate) struct SessionTx<'a> {
    services: &'a Arc<Services>,
    db: &'a mut Tx,
    session: Session,
    /// The session as the database has it.
    saved: Session,
    now: Timestamp,
    /// The models to which the operation bills its calls.
    models: Arc<Models>,
    /// Whoever asked for the operation, or set the job that did.
    actor: Option<Author>,
    /// The priority of any work that the operation leaves.
    priority: Priority,
    /// The pieces of the reply that the operation will send, if that was rendered beforehand.
    rendered_reply: Option<Vec<String>>,
    /// The notices that the operation has posted.
    notices: Vec<String>,
    report: Report,
}

/// What is done in a transaction, such as `|tx| claim(tx).boxed()`.
pub(crate) trait Operation<T>:
    for<'a> FnOnce(&'a mut SessionTx<'_>) -> BoxFuture<'a, Result<T>> + Send + 'static
{
}

impl<T, F> Operation<T> for F where
    F: for<'a> FnOnce(&'a mut SessionTx<'_>) -> BoxFuture<'a, Result<T>> + Send + 'static
{
}

impl<'a> SessionTx<'a> {
    pub fn new(services: &'a Arc<Services>, db: &'a mut Tx, session: Session) -> Self {
        let (saved, now) = (session.clone(), services.clock.now());
        Self {
            services,
            db,
            session,
            saved,
            now,
            models: services.models(),
            actor: None,
            priority: Priority::Ordinary,
            rendered_reply: None,
            notices: Vec::new(),
            report: Report::default(),
        }
    }

    /// Runs `operation`, and saves what it has changed.
    pub async fn run<T>(mut self, operation: impl Operation<T>) -> Result<T> {
        let first = self.session.id;
        let result = operation(&mut self).await?;
        self.save().await?;
        // A session that was entered may have taken over a line that is due, which saving does not see as a change.
        if self.session.id != first {
            self.update_scheduler();
        }
        if self.session.parent.is_some() {
            child::report_to_parent(&mut self).await?;
        }
        Ok(result)
    }

    pub fn services(&self) -> &'a Arc<Services> {
        self.services
    }

    pub fn models(&self) -> Arc<Models> {
        self.models.clone()
    }

    /// Bills the operation's calls to the `models` that made them, which a reload may have replaced since.
    pub fn use_models(&mut self, models: Arc<Models>) {
        self.models = models;
    }

    pub fn session(&self) -> &Session {
        &self.session
    }

    /// Returns the database, together with the session that most queries are about.
    pub fn db(&mut self) -> (&mut Tx, &Session) {
        (self.db, &self.session)
    }

    pub fn next_id(&self) -> i64 {
        self.db.next_id()
    }

    pub fn now(&self) -> Timestamp {
        self.now
    }

    /// Returns the date in the configured time zone.
    pub fn today(&self) -> Date {
        self.services.settings().timezone.to_datetime(self.now).date()
    }

    pub fn terms(&self) -> Terms {
        self.services.platforms.terms(&self.session.chat)
    }

    /// Refuses what can't be done while a turn is open or due. `wish` completes "To …".
    pub fn ensure_idle(&self, wish: &'static str) -> Result<(), Refusal> {
        if self.session.is_busy() { Err(Refusal::Busy(wish)) } else { Ok(()) }
    }

    /// Names the person who asked for the operation. It has their rights, and they wait for its result.
    pub fn act_as(&mut self, author: Author) {
        (self.actor, self.priority) = (Some(author), Priority::Awaited);
    }

    /// Marks what follows as a job's doing, so that people's work goes before it.
    pub fn act_as_job(&mut self, author: Author) {
        (self.actor, self.priority) = (Some(author), Priority::Background);
    }

    /// Marks what follows as the doing of `author`, who is not waiting for it unless they asked for the operation.
    pub fn act_for(&mut self, author: Author) {
        if self.actor.as_ref() != Some(&author) {
            (self.actor, self.priority) = (Some(author), Priority::Ordinary);
        }
    }

    /// Marks what follows as Tenax's own doing, so that a goal's record credits nobody with it.
    pub fn forget_actor(&mut self) {
        self.actor = None;
    }

    pub fn is_asked_by(&self, person: &PersonId) -> bool {
        self.actor() == Some(person)
    }

    /// Returns whose rights the operation has: those of whoever asked for it, or else the open turn's.
    pub fn author(&self) -> Author {
        self.actor.as_ref().or(self.session.author()).cloned().unwrap_or_default()
    }

    /// Supplies the pieces of the next reply, which [`render_ahead`](crate::outbox::Outbox::render_ahead) made.
    pub fn supply_rendered_reply(&mut self, pieces: Option<Vec<String>>) {
        self.rendered_reply = pieces;
    }

    /// Gives the session its first words as its title, unless it has one.
    pub fn set_title(&mut self, words: &str) {
        self.session.title.get_or_insert_with(|| headline(words, TITLE_CHARS));
    }

    pub fn set_model(&mut self, model: Option<String>) {
        self.session.model = model;
    }

    pub fn set_effort(&mut self, effort: Option<Effort>) {
        self.session.effort = effort;
    }

    pub fn line_mut(&mut self) -> &mut Line {
        &mut self.session.line
    }

    pub fn folders_mut(&mut self) -> &mut Folders {
        &mut self.session.folders
    }

    /// Notes the folder of which the chat has been told that it can't be recorded.
    pub fn set_unrecorded(&mut self, folder: Option<String>) {
        self.session.unrecorded = folder;
    }

    /// Stops asking for approval for `reason` in this session, for work with the open turn's rights.
    pub fn always_approve(&mut self, reason: &str) {
        self.session.approved.insert(self.session.approval_key(reason));
    }

    pub fn replace_paste(&mut self, paste: Option<Paste>) -> Option<Paste> {
        std::mem::replace(&mut self.session.paste, paste)
    }

    /// Stores `outgoing` for the session's chat, and returns the id of its last piece.
    pub async fn post(&mut self, outgoing: Outgoing) -> Result<PieceId> {
        self.notices.extend(outgoing.as_notice().map(str::to_owned));
        self.services.outbox.post(self.db, &self.session.chat, Some(self.session.scope()), outgoing).await
    }

    /// Posts `outgoing`, unless the session is a child, which has no voice in the chat. Its parent tells only of its delays.
    pub async fn say(&mut self, outgoing: Outgoing) -> Result<()> {
        if self.session.parent.is_some() {
            self.report.delays.extend(outgoing.is_about_a_delay().then_some(outgoing));
            return Ok(());
        }
        self.post(outgoing).await.map(drop)
    }

    /// Adds `incident` to the history that people read.
    pub async fn record(&mut self, incident: &Incident) -> Result<()> {
        incidents::record(self.db, self.session.scope(), incident, self.now).await
    }

    /// Takes the notices that have been posted so far, for a caller who does not read the chat.
    pub fn take_notices(&mut self) -> Vec<String> {
        std::mem::take(&mut self.notices)
    }

    pub fn show(&mut self, progress: Progress) {
        if self.session.parent.is_none() {
            let chat = self.session.chat.clone();
            self.after_commit(move |services| services.outbox.show(&chat, Update::Progress(progress)));
        }
    }

    /// Runs `hook` once the operation is durable, and never if it fails.
    pub fn after_commit(&mut self, hook: impl FnOnce(&Arc<Services>) + Send + 'static) {
        let services = self.services.clone();
        self.db.after_commit(move || hook(&services));
    }

    /// Tells the scheduler whether the session needs a worker. Saving does so whenever that changes.
    pub fn update_scheduler(&mut self) {
        let id = self.session.id;
        let needed = self.session.needs_worker() && self.services.platforms.serves(&self.session.chat);
        let demand = needed.then(|| Demand {
            priority: if self.terms().unattended { Priority::Background } else { self.priority },
            is_retry: self.session.outage().is_some(),
        });
        self.after_commit(move |services| services.scheduler.set_demand(id, demand));
    }

    pub(super) fn session_mut(&mut self) -> &mut Session {
        &mut self.session
    }

    /// Returns what the operation has for the session's parent.
    pub(super) fn report(&mut self) -> &mut Report {
        &mut self.report
    }

    /// Returns the person whom a goal's record credits with the operation. The agent and jobs are none.
    pub(super) fn actor(&self) -> Option<&PersonId> {
        self.actor.as_ref().filter(|_| self.priority == Priority::Awaited).map(|author| &author.person)
    }

    pub(super) fn take_rendered_reply(&mut self) -> Option<Vec<String>> {
        self.rendered_reply.take()
    }

    /// Carries on with another session of the chat, which takes over the line. The present one must have been saved.
    pub(super) fn switch_to(&mut self, session: Session) {
        let session = Session { line: std::mem::take(&mut self.session.line), ..session };
        (self.saved, self.session) = (session.clone(), session);
    }

    pub(super) async fn save(&mut self) -> Result<()> {
        let is_needed = self.session.repository.as_deref() == self.session.needed_repository();
        let freed = self.session.repository.take_if(|_| !is_needed);
        sessions::save(self.db, &self.saved, &self.session, self.now).await?;
        if let Some(path) = freed {
            repository::hand_over(self.services, self.db, path).await?;
        }
        let before = std::mem::replace(&mut self.saved, self.session.clone());
        if before.needs_worker() != self.session.needs_worker() || before.queued < self.session.queued {
            self.update_scheduler();
        }
        if before.is_busy() && !self.session.is_busy() {
            self.show(Progress::Idle);
        }
        if self.session.differs_outwardly_from(&before) {
            self.after_commit(|services| services.session_changes.send_replace(()));
        }
        let (alarm, old, new) = (Alarm::Session(before.id), before.deadline(), self.session.deadline());
        if old != new {
            self.after_commit(move |services| services.alarms.reset(alarm, old, new));
        }
        Ok(())
    }
}
