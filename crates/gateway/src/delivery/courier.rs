//! The task that sends one chat's pieces, in order, and exists only while there is something to do.
//!
//! A piece is marked as sent before the next is tried, so a crash repeats at most the one that
//! was in flight. A chat that fails holds up no other.

use std::collections::VecDeque;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use jiff::Timestamp;
use tenax_adapter::{SendError, Sent};
use tenax_core::ids::PieceId;
use tenax_core::outbound::{Kind, Piece, Progress};
use tenax_store::{Result, outbox};
use tokio::sync::Semaphore;

use super::failure;
use super::meter::{self, Charged};
use super::preview::{BUG, Preview};
use super::window::{self, Window};
use crate::outbox::{Line, Order};
use crate::runtime::{Uptime, back_off};
use crate::services::Services;
use crate::session::at_chat;

const GIVE_UP_AFTER: Duration = Duration::from_secs(24 * 3600);
const LONGEST_BACK_OFF: Duration = Duration::from_secs(120);
/// The shortest hold. A rate limit that names no wait must not make a busy loop.
const SHORTEST_HOLD: Duration = Duration::from_millis(100);
/// The longest hold. A piece is then looked at again, in case the clock has been set meanwhile.
const LONGEST_HOLD: Duration = Duration::from_secs(3600);

const RETRIES_AFTER_PANIC: u32 = 2;

pub(super) struct Courier {
    services: Arc<Services>,
    line: Line,
    urgent: VecDeque<Unsent>,
    backlog: VecDeque<Item>,
    preview: Preview,
    /// The end of a rate limit, which nothing overtakes.
    held_until: Uptime,
    /// The end of our own back-off or hold, which an urgent piece cuts short.
    retry_at: Uptime,
    failures: u32,
    /// The piece and the cause that were last stored as a delay.
    stored_delay: Option<(PieceId, String)>,
}

/// One thing in a courier's backlog.
enum Item {
    Send(Unsent),
    Show(Progress),
    Remark(String),
    RemoveButtons { post: String, text: String },
}

struct Unsent {
    piece: Piece,
    failing_since: Option<Uptime>,
}

enum Attempt {
    Made(Result<Sent, SendError>),
    /// The piece was not tried, and its row says why.
    Held {
        until: Timestamp,
    },
}

impl Courier {
    pub fn new(services: Arc<Services>, line: Line, typing_signs: Arc<Semaphore>) -> Self {
        let adapter = line.platform.adapter();
        Self {
            preview: Preview::new(services.clone(), adapter, line.chat.address(), typing_signs),
            services,
            line,
            urgent: VecDeque::new(),
            backlog: VecDeque::new(),
            held_until: Uptime::ZERO,
            retry_at: Uptime::ZERO,
            failures: 0,
            stored_delay: None,
        }
    }

    pub async fn run(mut self) {
        let (services, platform) = (self.services.clone(), self.line.platform.clone());
        loop {
            while let Ok(order) = self.line.orders.try_recv() {
                self.take(order);
            }
            // While the platform is off, all that there is to do waits for the order that comes with its return.
            let due = self.due().filter(|_| platform.is_on());
            if due.is_some_and(|due| due <= services.clock.uptime()) {
                let _sending = platform.begin_sending().await;
                self.preview.use_adapter(platform.adapter());
                // The box keeps a courier that waits small.
                Box::pin(self.act()).await;
                continue;
            }
            if self.due().is_none()
                && self.preview.is_over()
                && services.outbox.lines().close_if_empty(&self.line)
            {
                return;
            }
            tokio::select! {
                biased;
                Some(order) = self.line.orders.recv() => self.take(order),
                () = services.tasks.stopping().cancelled() => break,
                () = services.clock.sleep_until_uptime(due.unwrap_or(Uptime::MAX)), if due.is_some() => {}
            }
        }
        // The turn will write its reply anew after the restart.
        if platform.is_on() {
            self.preview.use_adapter(platform.adapter());
            Box::pin(self.preview.follow(Progress::Ended)).await.ok();
        }
    }

    fn take(&mut self, order: Order) {
        match (order, self.backlog.back_mut()) {
            (Order::Send(piece @ Piece { kind: Kind::Urgent(_), .. }), _) => {
                self.urgent.push_back(Unsent { piece, failing_since: None });
                self.retry_at = Uptime::ZERO;
            }
            (Order::Send(piece), _) => {
                self.backlog.push_back(Item::Send(Unsent { piece, failing_since: None }))
            }
            (Order::SendAgain(piece), _) => self.queue_again(piece),
            (Order::Cancel(pieces), _) => {
                self.backlog.retain(|item| !matches!(item, Item::Send(it) if pieces.contains(&it.piece.id)))
            }
            (Order::Show(Progress::Text(more)), Some(Item::Show(Progress::Text(text)))) => *text += &more,
            (Order::Show(progress), _) => self.backlog.push_back(Item::Show(progress)),
            (Order::Remark(words), _) => self.backlog.push_back(Item::Remark(words)),
            (Order::RemoveButtons { post, text }, _) => {
                self.backlog.push_back(Item::RemoveButtons { post, text })
            }
            (Order::Release, _) => self.retry_at = Uptime::ZERO,
        }
    }

    /// Queues a piece that has come back ahead of all newer ones. If its send was never answered, it is still queued.
    fn queue_again(&mut self, piece: Piece) {
        let is_it = |unsent: &Unsent| unsent.piece.id == piece.id;
        let is_queued = self.urgent.iter().any(is_it)
            || self.backlog.iter().any(|item| matches!(item, Item::Send(unsent) if is_it(unsent)));
        if !is_queued {
            let is_newer = |item: &Item| matches!(item, Item::Send(it) if it.piece.id > piece.id);
            let place = self.backlog.iter().position(is_newer).unwrap_or(self.backlog.len());
            self.backlog.insert(place, Item::Send(Unsent { piece, failing_since: None }));
        }
    }

    /// Returns the time at which there is next something to do, unless an order comes first.
    fn due(&self) -> Option<Uptime> {
        let has_orders = !(self.urgent.is_empty() && self.backlog.is_empty());
        let due = if has_orders { self.retry_at } else { self.preview.due()? };
        Some(due.max(self.held_until).max(self.line.platform.held_until()))
    }

    async fn act(&mut self) {
        let is_only_progress =
            self.urgent.is_empty() && matches!(self.backlog.front(), Some(Item::Show(_) | Item::Remark(_)));
        if !is_only_progress && self.services.store.confirm().await.is_err() {
            self.held_until = self.held_until.max(self.services.clock.uptime() + SHORTEST_HOLD);
            return self.services.store.writable().await;
        }
        let shown = match self.urgent.pop_front().map(Item::Send).or_else(|| self.backlog.pop_front()) {
            Some(Item::Send(unsent))
                if !matches!(unsent.piece.kind, Kind::Urgent(_)) && self.preview.owes_tool_lines() =>
            {
                self.put_back(unsent);
                self.preview.show_tool_lines().await
            }
            Some(Item::Send(unsent)) => return self.deliver(unsent).await,
            Some(Item::Show(progress)) => self.preview.follow(progress).await,
            Some(Item::Remark(words)) => self.preview.remark(&words).await,
            Some(Item::RemoveButtons { post, text }) => self.preview.remove_buttons(&post, &text).await,
            None => self.preview.refresh().await,
        };
        match shown {
            Ok(()) => {}
            Err(SendError::RateLimited { wait, whole_platform }) => self.hold(wait, whole_platform),
            Err(error) => tracing::debug!(chat = %self.line.chat, "a preview was lost: {error}"),
        }
    }

    async fn deliver(&mut self, unsent: Unsent) {
        let attempt = AssertUnwindSafe(self.attempt(&unsent.piece)).catch_unwind().await;
        let recorded = match attempt.unwrap_or_else(|_| Ok(Attempt::Made(Err(self.error_after_panic())))) {
            Ok(Attempt::Made(Ok(sent))) => self.record_sent(unsent.piece, sent).await,
            Ok(Attempt::Made(Err(error))) => self.record_failure(unsent, error).await,
            Ok(Attempt::Held { until }) => {
                let clock = &self.services.clock;
                self.retry_at = clock.uptime() + clock.time_until(until).min(LONGEST_HOLD);
                return self.put_back(Unsent { failing_since: None, ..unsent });
            }
            Err(error) => self.record_failure(unsent, SendError::Transient(error.to_string())).await,
        };
        if let Err(error) = recorded {
            tracing::error!(chat = %self.line.chat, "a send could not be recorded, so a restart will repeat it: {error}");
        }
    }

    /// Returns what a panic in an attempt counts as. It may have come from this very piece, so that is soon given up.
    fn error_after_panic(&self) -> SendError {
        if self.failures < RETRIES_AFTER_PANIC {
            SendError::Uncertain(BUG.into())
        } else {
            SendError::Permanent(BUG.into())
        }
    }

    async fn attempt(&mut self, piece: &Piece) -> Result<Attempt> {
        let (services, adapter, chat) = (&self.services, &*self.line.platform.adapter(), &self.line.chat);
        if let Window::Closed { until } = window::check(services, adapter, chat, piece.id).await? {
            return Ok(Attempt::Held { until });
        }
        let charge = match meter::charge(services, adapter, chat, piece).await? {
            Charged::Free => None,
            Charged::Paid(charge) => Some(charge),
            Charged::OverCap { until } => return Ok(Attempt::Held { until }),
        };
        let sent = match self.preview.become_reply(piece).await {
            Some(replaced) => replaced,
            // This future is large. Without the box, every action of a courier would allocate room for it.
            None if piece.kind == Kind::File => Box::pin(self.send_file(piece)).await?,
            None => adapter.send(chat.address(), piece).await,
        };
        if let (Some(charge), Err(error)) = (charge, &sent)
            && !matches!(error, SendError::Uncertain(_))
        {
            meter::refund(services, charge).await?;
        }
        Ok(Attempt::Made(sent))
    }

    /// Sends the copy of a file that the store has, so that what is sent is what was asked for.
    async fn send_file(&self, piece: &Piece) -> Result<Result<Sent, SendError>> {
        let (services, Line { platform, chat, .. }) = (&self.services, &self.line);
        let sent = services.transfers.run(async {
            let adapter = platform.adapter();
            Ok(match adapter.files().zip(outbox::file(&services.store, piece.id).await?) {
                Some((files, file)) => files.send_file(chat.address(), piece, file).await,
                None => Err(SendError::Permanent("its content is no longer stored".into())),
            })
        });
        sent.await
    }

    fn put_back(&mut self, unsent: Unsent) {
        match unsent.piece.kind {
            Kind::Urgent(_) => self.urgent.push_front(unsent),
            _ => self.backlog.push_front(Item::Send(unsent)),
        }
    }

    async fn record_sent(&mut self, piece: Piece, sent: Sent) -> Result<()> {
        self.failures = 0;
        self.preview.note_message();
        // A platform with a reply window may hand the piece back, even before it has answered the send.
        let may_come_back = self.line.platform.adapter().reply_window().is_some();
        let store = &self.services.store;
        let record = || {
            let Sent { id: post, at } = sent.clone();
            store.write(move |db| {
                async move {
                    if may_come_back && outbox::is_held(db, piece.id).await? {
                        return Ok(());
                    }
                    if !may_come_back && piece.kind == Kind::File {
                        outbox::detach(db, piece.id).await?;
                    }
                    outbox::mark_sent(db, piece.id, &post, at).await
                }
                .boxed()
            })
        };
        store.once_there_is_room(record).await
    }

    async fn record_failure(&mut self, mut unsent: Unsent, error: SendError) -> Result<()> {
        let (services, chat) = (self.services.clone(), self.line.chat.clone());
        let now = services.clock.uptime();
        let (id, is_first) = (unsent.piece.id, unsent.failing_since.is_none());
        let has_time = now < *unsent.failing_since.get_or_insert(now) + GIVE_UP_AFTER;
        match error {
            SendError::RateLimited { wait, whole_platform } => self.hold(wait, whole_platform),
            SendError::Held(_) => {
                // The next attempt finds the window closed.
                self.retry_at = now + SHORTEST_HOLD;
                self.put_back(unsent);
                let refused_at = services.clock.now();
                let closed = self.services.store.write(move |db| {
                    async move { window::close(&services, db, &chat, refused_at).await }.boxed()
                });
                return closed.await;
            }
            SendError::Transient(_) | SendError::Uncertain(_) if has_time => {
                self.failures += 1;
                self.retry_at = now + back_off(self.failures, LONGEST_BACK_OFF);
            }
            _ => {
                tracing::error!(%chat, "a message could not be sent: {error}");
                self.failures = 0;
                return at_chat(&services, &chat, |tx| failure::give_up(tx, unsent.piece, error).boxed())
                    .await;
            }
        }
        self.put_back(unsent);
        let delay = (id, error.to_string());
        if is_first {
            tracing::warn!(%chat, "a message could not be sent and will be tried again: {error}");
        } else if self.stored_delay.as_ref() == Some(&delay) {
            return Ok(());
        }
        self.stored_delay = Some(delay);
        services
            .store
            .write(move |db| async move { outbox::mark_delayed(db, id, &error.to_string()).await }.boxed())
            .await
    }

    fn hold(&mut self, wait: Duration, whole_platform: bool) {
        self.held_until = self.services.clock.uptime() + wait.clamp(SHORTEST_HOLD, GIVE_UP_AFTER);
        if whole_platform {
            self.line.platform.hold(self.held_until);
        }
    }
}
