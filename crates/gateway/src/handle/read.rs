//! What the owner can look up and follow.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::time::Duration;

use futures::FutureExt;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp, ToSpan};
use tenax_adapter::Delivery;
use tenax_core::budget::Budget;
use tenax_core::daily_limit::DailyLimits;
use tenax_core::file::Document;
use tenax_core::ids::{ChatKey, PieceId};
use tenax_core::schedule::Job;
use tenax_core::session::Session;
use tenax_core::text::headline;
use tenax_store::search::{self, Hit, Words};
use tenax_store::{DailyUsage, Listed, Overview, Records, Result, SignIns, jobs, outbox};
use tokio::sync::watch;

use super::gateway::Gateway;
use crate::line::overview::{self, ListedGoal};
use crate::outbox::Feed;
use crate::platforms::Health;
use crate::runtime::Totals;

/// The most messages that a search of sessions looks at.
const MOST_HITS: usize = 500;
const BYTES_BEFORE_HIT: usize = 40;
const HIT_CHARS: usize = 160;

impl Gateway {
    pub fn now(&self) -> Timestamp {
        self.services.clock.now()
    }

    /// Waits until the gateway's clock shows `time`.
    pub async fn sleep_until(&self, time: Timestamp) {
        self.services.clock.sleep_until(time).await;
    }

    pub fn timezone(&self) -> TimeZone {
        self.services.settings().timezone.clone()
    }

    /// Returns the budget of a goal that names none.
    pub fn default_budget(&self) -> Budget {
        self.services.settings().budget
    }

    pub fn daily_limits(&self) -> DailyLimits {
        self.services.settings().daily_limits
    }

    /// Returns the path of the owners' workspace.
    pub fn workspace(&self) -> String {
        self.services.tools().folder().display().to_string()
    }

    /// Returns the names of the agent's model and the judge's.
    pub fn model_names(&self) -> (String, String) {
        let models = self.services.models();
        (models.main().name().to_owned(), models.judge().name().to_owned())
    }

    pub fn totals(&self) -> Totals {
        self.services.metrics.totals()
    }

    /// Returns the health of each platform's connection, sorted by name.
    pub fn health(&self) -> Vec<Health> {
        self.services.platforms.health()
    }

    /// Returns a receiver that wakes whenever a platform's connection changes.
    pub fn health_changes(&self) -> watch::Receiver<()> {
        self.services.platforms.health_changes()
    }

    /// Returns the last few requests to a platform's callbacks, newest first.
    pub fn deliveries(&self, platform: &str) -> Vec<Delivery> {
        self.services.platforms.named(platform).map(|it| it.adapter().deliveries()).unwrap_or_default()
    }

    /// Returns why each part of a platform that is switched off can't work.
    pub fn faults(&self, platform: &str) -> Vec<String> {
        self.services.platforms.named(platform).map(|it| it.adapter().faults()).unwrap_or_default()
    }

    pub fn records(&self) -> Records<'_> {
        self.services.store.records()
    }

    pub fn overview(&self) -> Overview<'_> {
        self.services.store.overview()
    }

    /// Gives access to the dashboard's stored sign-ins.
    pub fn sign_ins(&self) -> SignIns<'_> {
        SignIns::new(&self.services.store)
    }

    /// Returns the chat's current session, if it has one.
    pub async fn session(&self, chat: &ChatKey) -> Result<Option<Session>> {
        Ok(self.records().current_session(chat).await?.map(|listed| listed.session))
    }

    /// Lists the chat's goals as `/goals` does.
    pub async fn goals_of(&self, chat: &ChatKey) -> Result<Vec<ListedGoal>> {
        let Some(session) = self.session(chat).await? else { return Ok(Vec::new()) };
        self.services.store.write(|db| async move { overview::list(db, &session).await }.boxed()).await
    }

    /// Returns a receiver that wakes whenever a session gets a new revision.
    pub fn session_changes(&self) -> watch::Receiver<()> {
        self.services.session_changes.subscribe()
    }

    /// Sums the usage of the last `days` days in `zone`, today included.
    pub async fn daily_usage(&self, days: u16, zone: &TimeZone) -> Result<Vec<DailyUsage>> {
        let now = self.now();
        let first = zone.to_datetime(now).date().saturating_sub((i64::from(days) - 1).days());
        let start = zone.to_timestamp(first.into()).unwrap_or(now);
        self.records().daily_usage(start..now + SignedDuration::from_hours(24), zone).await
    }

    /// Finds the sessions in which all of the `typed` words were said in one message, the last used first. Each
    /// comes with the part of its newest such message that has them.
    pub async fn search(&self, typed: &str) -> Result<Vec<(Listed, String)>> {
        let Some(words) = Words::read(typed) else { return Ok(Vec::new()) };
        let (mut found, mut seen) = (Vec::new(), HashSet::new());
        for Hit { session, speech, .. } in
            search::find_anywhere(&self.services.store, &words, MOST_HITS).await?
        {
            if seen.insert(session) {
                let start = words.place_in(&speech.text).unwrap_or(0).saturating_sub(BYTES_BEFORE_HIT);
                let start = speech.text.floor_char_boundary(start);
                let excerpt = format!(
                    "{}{}",
                    if start > 0 { "…" } else { "" },
                    headline(&speech.text[start..], HIT_CHARS)
                );
                found.extend(self.records().session(session).await?.map(|listed| (listed, excerpt)));
            }
        }
        found.sort_by_key(|(listed, _)| Reverse(listed.used_at));
        Ok(found)
    }

    /// Returns what has been written so far of the chat's next reply.
    pub fn draft(&self, chat: &ChatKey) -> Option<String> {
        self.services.outbox.draft(chat)
    }

    /// Returns the working time that the session's goal will be billed when the steps under way end.
    /// The steps of its child agents and its reviewer count too.
    pub fn unbilled_time(&self, session: &Session) -> Duration {
        let Some(turn) = session.turn.as_ref().filter(|turn| turn.goal().is_some()) else {
            return Duration::ZERO;
        };
        turn.children().into_iter().chain([session.id]).map(|id| self.services.stopwatches.read(id)).sum()
    }

    /// Returns the reminders and jobs of every chat, oldest first.
    pub async fn jobs(&self) -> Result<Vec<Job>> {
        jobs::all(&self.services.store).await
    }

    /// Returns a file that the agent has sent to a local chat.
    pub async fn file(&self, piece: PieceId) -> Result<Option<Document>> {
        outbox::file(&self.services.store, piece).await
    }

    /// Returns whether the chat is read only through [`follow`](Self::follow), and not on a platform.
    pub fn is_local(&self, chat: &ChatKey) -> bool {
        self.services.platforms.serves(chat) && self.services.platforms.of(chat).is_none()
    }

    /// Returns whether the chat is local or on a platform that is on.
    pub fn serves(&self, chat: &ChatKey) -> bool {
        self.services.platforms.serves(chat)
    }

    /// Returns a cursor that is below the id of everything that happens from now on.
    pub fn mark(&self) -> PieceId {
        PieceId(self.services.store.next_id())
    }

    /// Follows a chat, from the beginning of its open turn or else from now.
    pub async fn follow(&self, chat: &ChatKey) -> Result<Feed> {
        self.follow_after(chat, self.start_of_open_turn(chat).await?).await
    }

    pub async fn follow_after(&self, chat: &ChatKey, cursor: PieceId) -> Result<Feed> {
        let (store, stopping) = (self.services.store.clone(), self.services.tasks.stopping().clone());
        self.services.outbox.follow(store, stopping, chat, cursor).await
    }

    /// Returns the cursor at which the chat's open turn began, or the present if no turn is open.
    pub async fn start_of_open_turn(&self, chat: &ChatKey) -> Result<PieceId> {
        let now = self.mark();
        Ok(self
            .session(chat)
            .await?
            .and_then(|session| session.turn)
            .map_or(now, |turn| PieceId(turn.id().0)))
    }
}
