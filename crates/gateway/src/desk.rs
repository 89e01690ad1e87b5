//! One session, open for one operation.
//!
//! An operation changes [`Desk::session`] as a plain value. [`Desk::save`] then writes the
//! difference and works out whom to wake, so no operation can forget to.

use std::sync::Arc;

use futures::future::BoxFuture;
use jiff::Timestamp;
use tenax_core::ids::{ChatKey, SessionId};
use tenax_core::outbound::{Progress, Update};
use tenax_core::session::Session;
use tenax_core::terms::Terms;
use tenax_core::transcript::Message;
use tenax_store::{Result, StoreError, Tx};

use crate::alarms::Alarm;
use crate::hub::Hub;
use crate::outbox::Outgoing;
use crate::owner::Caller;

pub(crate) struct Desk<'a> {
    pub hub: &'a Arc<Hub>,
    pub tx: &'a mut Tx,
    pub session: Session,
    pub now: Timestamp,
    /// Present while the owner acts through the [`Gateway`](crate::Gateway) handle.
    pub caller: Option<Caller>,
    saved: Session,
}

/// What a person or a model reads, after a success or a refusal.
pub(crate) type Answer = Result<String, String>;

/// What is done at a desk, such as `|desk| desk.claim().boxed()`.
pub(crate) trait Operation<T>:
    for<'a> FnOnce(&'a mut Desk<'_>) -> BoxFuture<'a, Result<T>> + Send + 'static
{
}

impl<T, F> Operation<T> for F where
    F: for<'a> FnOnce(&'a mut Desk<'_>) -> BoxFuture<'a, Result<T>> + Send + 'static
{
}

impl Hub {
    pub async fn at_session<T: Send + 'static>(
        self: &Arc<Self>,
        id: SessionId,
        operation: impl Operation<T>,
    ) -> Result<T> {
        let hub = self.clone();
        self.store
            .write(move |tx| {
                Box::pin(async move {
                    let missing = || StoreError::Unreadable(format!("session {id} is gone"));
                    let session = tx.session(id).await?.ok_or_else(missing)?;
                    Desk::new(&hub, tx, session).run(operation).await
                })
            })
            .await
    }

    /// At the chat's current session, which is created if there is none.
    pub async fn at_chat<T: Send + 'static>(
        self: &Arc<Self>,
        chat: &ChatKey,
        operation: impl Operation<T>,
    ) -> Result<T> {
        let (hub, chat) = (self.clone(), chat.clone());
        self.store
            .write(move |tx| {
                Box::pin(async move { Desk::of_chat(&hub, tx, &chat).await?.run(operation).await })
            })
            .await
    }
}

impl<'a> Desk<'a> {
    pub fn new(hub: &'a Arc<Hub>, tx: &'a mut Tx, session: Session) -> Self {
        Self { hub, tx, saved: session.clone(), session, now: hub.clock.now(), caller: None }
    }

    pub async fn of_chat(hub: &'a Arc<Hub>, tx: &'a mut Tx, chat: &ChatKey) -> Result<Self> {
        let session = match tx.current_session(chat).await? {
            Some(session) => session,
            None => tx.create_session(chat, hub.clock.now()).await?,
        };
        Ok(Self::new(hub, tx, session))
    }

    pub async fn run<T>(mut self, operation: impl Operation<T>) -> Result<T> {
        let result = operation(&mut self).await?;
        self.save().await?;
        Ok(result)
    }

    async fn save(&mut self) -> Result<()> {
        self.tx.save_session(&self.saved, &self.session, self.now).await?;
        let before = std::mem::replace(&mut self.saved, self.session.clone());
        let id = self.session.id;
        if before.needs_worker() != self.session.needs_worker() {
            self.update_scheduler();
        }
        if before.is_busy() && !self.session.is_busy() {
            self.show(Progress::Idle);
        }
        if self.session.differs_outwardly_from(&before) {
            self.after_commit(|hub| hub.session_changes.send_replace(()));
        }
        if before.deadline() != self.session.deadline() {
            let deadline = self.session.deadline();
            self.after_commit(move |hub| hub.alarms.reset(Alarm::Session(id), before.deadline(), deadline));
        }
        Ok(())
    }

    /// Makes the chat's current session no longer current.
    pub async fn leave(&mut self) -> Result<()> {
        self.session.is_current = false;
        self.save().await
    }

    /// Carries on with `session`, after [`leave`](Self::leave), as the chat's current one.
    pub fn enter(&mut self, session: Session) {
        self.saved = session.clone();
        self.session = Session { is_current: true, ..session };
    }

    pub async fn enter_new_session(&mut self) -> Result<()> {
        self.leave().await?;
        let fresh = self.tx.create_session(&self.session.chat, self.now).await?;
        self.enter(fresh);
        Ok(())
    }

    pub fn terms(&self) -> Terms {
        self.hub.terms(&self.session.chat)
    }

    pub fn after_commit(&mut self, hook: impl FnOnce(&Arc<Hub>) + Send + 'static) {
        let hub = self.hub.clone();
        self.tx.after_commit(move || hook(&hub));
    }

    pub fn update_scheduler(&mut self) {
        let id = self.session.id;
        let needed = self.session.needs_worker() && self.hub.serves(&self.session.chat);
        self.after_commit(move |hub| hub.set_work(id, needed));
    }

    /// Makes the session's worker drop what it is doing and look at the rows again.
    pub fn interrupt(&mut self) {
        let id = self.session.id;
        self.after_commit(move |hub| hub.scheduler.interrupt(id));
    }

    pub fn show(&mut self, progress: Progress) {
        let chat = self.session.chat.clone();
        self.after_commit(move |hub| hub.show(&chat, Update::Progress(progress)));
    }

    pub async fn say(&mut self, outgoing: Outgoing) -> Result<()> {
        if self.caller.as_mut().is_some_and(|caller| caller.intercepts(&outgoing)) {
            return Ok(());
        }
        self.hub.post(self.tx, &self.session.chat, outgoing).await.map(drop)
    }

    pub async fn append_all(&mut self, messages: impl IntoIterator<Item = Message>) -> Result<()> {
        for message in messages {
            self.append(&message).await?;
        }
        Ok(())
    }

    pub async fn append(&mut self, message: &Message) -> Result<()> {
        self.tx.append(self.session.id, message, self.now).await
    }
}
