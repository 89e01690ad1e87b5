//! The gateway as the binary and the local surfaces see it.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use futures::FutureExt;
use jiff::civil::Time;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use tenax_core::file::Document;
use tenax_core::ids::{ChatKey, JobId, PieceId};
use tenax_core::schedule::Job;
use tenax_core::session::Session;
use tenax_store::{DailyUsage, Records, Result, SignIns, StoreError};
use tokio::sync::watch;

use crate::hub::Hub;
use crate::{Feed, Paired, Parts, Totals, alarms, full_disk, platform, recovery};

/// A handle on one gateway. Clones share it.
#[derive(Clone)]
pub struct Gateway {
    pub(crate) hub: Arc<Hub>,
}

impl Gateway {
    /// Nothing runs before [`start`](Self::start).
    pub fn new(parts: Parts) -> Self {
        Self { hub: Arc::new(Hub::new(parts)) }
    }

    /// The routes that platforms call. Each verifies its own sender. Call it once, before `start`.
    pub fn callbacks(&self) -> Router {
        let routes =
            self.hub.platforms.values().filter_map(|platform| {
                platform.adapter.clone().callbacks(platform::inbox(&self.hub, platform))
            });
        routes.fold(Router::new(), Router::merge)
    }

    /// Takes up whatever was unfinished in the store, then connects the platforms.
    pub async fn start(&self) -> Result<()> {
        let hub = &self.hub;
        hub.tools.start_mcp_servers();
        recovery::recover(hub).await?;
        hub.spawn(alarms::watch(hub.clone()));
        hub.spawn_until_stop(full_disk::watch(hub.clone()));
        for platform in hub.platforms.values() {
            hub.spawn(platform::supervise(hub.clone(), platform.clone()));
        }
        Ok(())
    }

    /// Ends running model calls and commands at once, gives replies `grace` to go out, and closes
    /// the store. The next start goes on from there.
    pub async fn stop(&self, grace: Duration) {
        let hub = &self.hub;
        hub.stopping.cancel();
        hub.tasks.close();
        tokio::time::timeout(grace, hub.tasks.wait()).await.ok();
        hub.halted.cancel();
        hub.tasks.wait().await;
        hub.tools.shut_down().await;
        hub.store.close().await;
    }

    /// Ends when the gateway begins to stop.
    pub async fn stopping(&self) {
        self.hub.stopping.cancelled().await;
    }

    /// Why nothing can be stored for now, if that is so.
    pub fn fault(&self) -> Option<StoreError> {
        self.hub.store.fault()
    }

    /// Ends when the database is lost or damaged. The gateway can then only be stopped.
    pub async fn failed(&self) -> StoreError {
        self.hub.store.failed().await
    }

    /// Whether the chat is one that is read through [`follow`](Self::follow), and not on a platform.
    pub fn is_local(&self, chat: &ChatKey) -> bool {
        self.hub.serves(chat) && self.hub.platform_of(chat).is_none()
    }

    /// Below the id of everything that happens from now on.
    pub fn mark(&self) -> PieceId {
        PieceId(self.hub.store.next_id())
    }

    /// What a local chat is shown, from the beginning of its open turn or else from now.
    pub async fn follow(&self, chat: &ChatKey) -> Result<Feed> {
        self.follow_after(chat, self.start_of_open_turn(chat).await?).await
    }

    pub async fn follow_after(&self, chat: &ChatKey, cursor: PieceId) -> Result<Feed> {
        Feed::open(&self.hub, chat, cursor).await
    }

    /// Or the present, if no turn is open.
    pub async fn start_of_open_turn(&self, chat: &ChatKey) -> Result<PieceId> {
        let now = self.mark();
        Ok(self.session(chat).await?.and_then(|session| session.turn).map_or(now, |turn| PieceId(turn.id.0)))
    }

    /// The chat's current session, if it has one.
    pub async fn session(&self, chat: &ChatKey) -> Result<Option<Session>> {
        self.hub.store.current_session(chat).await
    }

    pub fn records(&self) -> Records<'_> {
        self.hub.store.records()
    }

    /// Gives access to the dashboard's stored sign-ins.
    pub fn sign_ins(&self) -> SignIns<'_> {
        SignIns::new(&self.hub.store)
    }

    /// For the last `days` days, today included, at the time zone's present offset from UTC.
    pub async fn daily_usage(&self, days: u16) -> Result<Vec<DailyUsage>> {
        let now = self.now();
        let offset = self.timezone().to_offset(now);
        let since_midnight = offset.to_datetime(now).time().duration_since(Time::midnight());
        let earlier_days = SignedDuration::from_hours(24 * (i64::from(days) - 1));
        self.records().daily_usage(now - since_midnight - earlier_days, offset).await
    }

    /// Wakes whenever a session gets a new revision.
    pub fn session_changes(&self) -> watch::Receiver<()> {
        self.hub.session_changes.subscribe()
    }

    pub fn now(&self) -> Timestamp {
        self.hub.clock.now()
    }

    /// Waits until the gateway's clock shows `time`.
    pub async fn sleep_until(&self, time: Timestamp) {
        self.hub.clock.sleep_until(time).await;
    }

    pub fn timezone(&self) -> &TimeZone {
        &self.hub.settings.timezone
    }

    /// The reminders and jobs of every chat, oldest first.
    pub async fn jobs(&self) -> Result<Vec<Job>> {
        self.hub.store.jobs().await
    }

    /// Whether there was one.
    pub async fn remove_job(&self, id: JobId) -> Result<bool> {
        self.hub.store.write(move |tx| tx.remove_job(id).boxed()).await
    }

    /// One that the agent has sent to a local chat.
    pub async fn file(&self, piece: PieceId) -> Result<Option<Document>> {
        self.hub.store.file(piece).await
    }

    /// The agent's model and the judge's.
    pub fn model_names(&self) -> (&str, &str) {
        (self.hub.model.name(), self.hub.judge.name())
    }

    /// Admits whoever was given `code`, and tells them. `None` if it is unknown or has expired.
    pub async fn pair(&self, code: &str) -> Result<Option<Paired>> {
        self.hub.pair(code).await
    }

    pub fn totals(&self) -> Totals {
        *self.hub.totals.lock()
    }
}
