//! The task that sends one chat's pieces, in order, and exists only while there is something to do.
//!
//! A piece is marked as sent before the next is tried, so a crash repeats at most the one that
//! was in flight. A chat that fails holds up no other.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use jiff::Timestamp;
use parking_lot::Mutex;
use tenax_adapter::{SendError, Sent};
use tenax_core::ids::ChatKey;
use tenax_core::outbound::{Kind, Piece, Progress, Update};
use tenax_store::Result;
use tokio::sync::mpsc;

use super::meter::Toll;
use super::preview::Preview;
use super::window::Window;
use crate::clock::{Uptime, back_off};
use crate::hub::Hub;
use crate::platform::Platform;

const GIVE_UP_AFTER: Duration = Duration::from_secs(24 * 3600);
const LONGEST_BACK_OFF: Duration = Duration::from_secs(120);
/// A rate limit that names no wait must not make a busy loop.
const SHORTEST_HOLD: Duration = Duration::from_millis(100);
/// Then it is looked at again, in case the clock has been set meanwhile.
const LONGEST_HOLD: Duration = Duration::from_secs(3600);

#[derive(Default)]
pub(crate) struct Couriers(Mutex<HashMap<ChatKey, mpsc::UnboundedSender<Order>>>);

pub(super) enum Order {
    Queue(Errand),
    /// A piece that came back from the platform. It takes its old place in the line.
    SendAgain(Piece),
    /// The person has written, so what was held for them may go.
    Release,
}

/// What waits its turn in a chat's line.
pub(super) enum Errand {
    Send(Parcel),
    Show(Progress),
    RemoveButtons { post: String, text: String },
}

pub(super) struct Parcel {
    piece: Piece,
    failing_since: Option<Uptime>,
}

enum Attempt {
    Made(Result<Sent, SendError>),
    /// The piece's row says why.
    Held {
        until: Timestamp,
    },
}

impl From<Update> for Order {
    fn from(update: Update) -> Self {
        Self::Queue(match update {
            Update::Piece(piece) => Errand::Send(Parcel { piece, failing_since: None }),
            Update::Progress(progress) => Errand::Show(progress),
        })
    }
}

impl Hub {
    pub(super) fn dispatch(self: &Arc<Self>, platform: &Arc<Platform>, chat: &ChatKey, order: Order) {
        let mut couriers = self.couriers.0.lock();
        let order = match couriers.get(chat) {
            Some(courier) => match courier.send(order) {
                Ok(()) => return,
                Err(unsent) => unsent.0,
            },
            None => order,
        };
        let (sender, orders) = mpsc::unbounded_channel();
        couriers.insert(chat.clone(), sender);
        let mut courier = Courier::new(self.clone(), platform.clone(), chat.clone());
        courier.take(order);
        self.spawn(courier.run(orders));
    }
}

struct Courier {
    hub: Arc<Hub>,
    platform: Arc<Platform>,
    chat: ChatKey,
    urgent: VecDeque<Parcel>,
    backlog: VecDeque<Errand>,
    preview: Preview,
    /// A rate limit, which nothing overtakes.
    held_until: Uptime,
    /// Our own back-off or hold, which an urgent piece cuts short.
    retry_at: Uptime,
    failures: u32,
}

impl Courier {
    fn new(hub: Arc<Hub>, platform: Arc<Platform>, chat: ChatKey) -> Self {
        Self {
            preview: Preview::new(hub.clone(), platform.adapter.clone(), chat.address()),
            hub,
            platform,
            chat,
            urgent: VecDeque::new(),
            backlog: VecDeque::new(),
            held_until: Uptime::ZERO,
            retry_at: Uptime::ZERO,
            failures: 0,
        }
    }

    async fn run(mut self, mut orders: mpsc::UnboundedReceiver<Order>) {
        let hub = self.hub.clone();
        loop {
            while let Ok(order) = orders.try_recv() {
                self.take(order);
            }
            let due = self.due();
            if due.is_some_and(|due| due <= hub.clock.uptime()) {
                // Boxed, so that a courier that waits stays small.
                Box::pin(self.act()).await;
                continue;
            }
            if due.is_none() && self.preview.is_over() {
                // Orders are sent under this lock, so none can slip in before the removal.
                let mut couriers = hub.couriers.0.lock();
                if orders.is_empty() {
                    couriers.remove(&self.chat);
                    return;
                }
            }
            tokio::select! {
                biased;
                Some(order) = orders.recv() => self.take(order),
                () = hub.stopping.cancelled() => break,
                () = hub.clock.sleep_until_uptime(due.unwrap_or(Uptime::MAX)), if due.is_some() => {}
            }
        }
        // The turn will write its reply anew after the restart.
        Box::pin(self.preview.follow(Progress::Ended)).await.ok();
    }

    fn take(&mut self, order: Order) {
        match (order, self.backlog.back_mut()) {
            (Order::Queue(Errand::Send(parcel)), _) if parcel.piece.kind == Kind::Urgent => {
                self.urgent.push_back(parcel);
                self.retry_at = Uptime::ZERO;
            }
            (Order::Queue(Errand::Show(Progress::Text(more))), Some(Errand::Show(Progress::Text(text)))) => {
                *text += &more
            }
            (Order::Queue(errand), _) => self.backlog.push_back(errand),
            (Order::SendAgain(piece), _) => {
                let is_newer = |errand: &Errand| matches!(errand, Errand::Send(it) if it.piece.id > piece.id);
                let place = self.backlog.iter().position(is_newer).unwrap_or(self.backlog.len());
                self.backlog.insert(place, Errand::Send(Parcel { piece, failing_since: None }));
            }
            (Order::Release, _) => self.retry_at = Uptime::ZERO,
        }
    }

    /// When there is next something to do, unless an order comes first.
    fn due(&self) -> Option<Uptime> {
        let has_orders = !(self.urgent.is_empty() && self.backlog.is_empty());
        let due = if has_orders { self.retry_at } else { self.preview.due()? };
        Some(due.max(self.held_until).max(*self.platform.held_until.lock()))
    }

    async fn act(&mut self) {
        let is_only_progress =
            self.urgent.is_empty() && matches!(self.backlog.front(), Some(Errand::Show(_)));
        if !is_only_progress && self.hub.store.confirm().await.is_err() {
            self.held_until = self.held_until.max(self.hub.clock.uptime() + SHORTEST_HOLD);
            return self.hub.store.writable().await;
        }
        let shown = match self.urgent.pop_front().map(Errand::Send).or_else(|| self.backlog.pop_front()) {
            Some(Errand::Send(parcel))
                if parcel.piece.kind != Kind::Urgent && self.preview.owes_tool_lines() =>
            {
                self.put_back(parcel);
                self.preview.show_tool_lines().await
            }
            Some(Errand::Send(parcel)) => return self.deliver(parcel).await,
            Some(Errand::Show(progress)) => self.preview.follow(progress).await,
            Some(Errand::RemoveButtons { post, text }) => self.preview.remove_buttons(&post, &text).await,
            None => self.preview.refresh().await,
        };
        match shown {
            Ok(()) => {}
            Err(SendError::RateLimited { wait, whole_platform }) => self.hold(wait, whole_platform),
            Err(error) => tracing::debug!(chat = %self.chat, "a preview was lost: {error}"),
        }
    }

    async fn deliver(&mut self, parcel: Parcel) {
        let recorded = match self.attempt(&parcel.piece).await {
            Ok(Attempt::Made(Ok(sent))) => self.note_sent(parcel.piece, sent).await,
            Ok(Attempt::Made(Err(error))) => self.note_failure(parcel, error).await,
            Ok(Attempt::Held { until }) => {
                self.retry_at = self.hub.clock.uptime() + self.hub.clock.time_until(until).min(LONGEST_HOLD);
                return self.put_back(Parcel { failing_since: None, ..parcel });
            }
            Err(error) => self.note_failure(parcel, SendError::Transient(error.to_string())).await,
        };
        if let Err(error) = recorded {
            tracing::error!(chat = %self.chat, "a send could not be recorded, so a restart will repeat it: {error}");
        }
    }

    async fn attempt(&mut self, piece: &Piece) -> Result<Attempt> {
        let (hub, adapter, chat) = (&self.hub, &*self.platform.adapter, &self.chat);
        if let Window::Closed { until } = hub.try_window(adapter, chat, piece.id).await? {
            return Ok(Attempt::Held { until });
        }
        let charge = match hub.pay_toll(adapter, chat, piece).await? {
            Toll::Free => None,
            Toll::Paid(charge) => Some(charge),
            Toll::OverCap { until } => return Ok(Attempt::Held { until }),
        };
        let sent = match self.preview.become_reply(piece).await {
            Some(replaced) => replaced,
            None if piece.kind == Kind::File => hub.send_file(adapter, chat, piece).await?,
            None => adapter.send(chat.address(), piece).await,
        };
        if let (Some(charge), Err(error)) = (charge, &sent)
            && !matches!(error, SendError::Uncertain(_))
        {
            hub.refund(charge).await?;
        }
        Ok(Attempt::Made(sent))
    }

    fn put_back(&mut self, parcel: Parcel) {
        match parcel.piece.kind {
            Kind::Urgent => self.urgent.push_front(parcel),
            _ => self.backlog.push_front(Errand::Send(parcel)),
        }
    }

    async fn note_sent(&mut self, piece: Piece, sent: Sent) -> Result<()> {
        self.failures = 0;
        self.preview.note_message();
        // A platform with a reply window may yet hand the file back.
        let is_done_with_file = piece.kind == Kind::File && self.platform.adapter.reply_window().is_none();
        let note = || {
            let Sent { id: post, at } = sent.clone();
            self.hub.store.write(move |tx| {
                async move {
                    if is_done_with_file {
                        tx.detach(piece.id).await?;
                    }
                    tx.mark_sent(piece.id, &post, at).await
                }
                .boxed()
            })
        };
        self.hub.once_there_is_room(note).await
    }

    async fn note_failure(&mut self, mut parcel: Parcel, error: SendError) -> Result<()> {
        let now = self.hub.clock.uptime();
        let (id, is_first) = (parcel.piece.id, parcel.failing_since.is_none());
        let has_time = now < *parcel.failing_since.get_or_insert(now) + GIVE_UP_AFTER;
        match error {
            SendError::RateLimited { wait, whole_platform } => self.hold(wait, whole_platform),
            SendError::Held(_) => {
                // The next attempt finds the window closed.
                self.retry_at = now + SHORTEST_HOLD;
                self.put_back(parcel);
                let (hub, chat, now) = (self.hub.clone(), self.chat.clone(), self.hub.clock.now());
                return self
                    .hub
                    .store
                    .write(move |tx| async move { hub.close_window(tx, &chat, now).await }.boxed())
                    .await;
            }
            SendError::Transient(_) | SendError::Uncertain(_) if has_time => {
                self.failures += 1;
                self.retry_at = now + back_off(self.failures, LONGEST_BACK_OFF);
            }
            _ => return self.give_up(parcel.piece, error).await,
        }
        self.put_back(parcel);
        if !is_first {
            return Ok(());
        }
        tracing::warn!(chat = %self.chat, "a message could not be sent and will be tried again: {error}");
        self.hub
            .store
            .write(move |tx| async move { tx.mark_delayed(id, &error.to_string()).await }.boxed())
            .await
    }

    async fn give_up(&self, piece: Piece, error: SendError) -> Result<()> {
        tracing::error!(chat = %self.chat, "a message could not be sent: {error}");
        let marked = self.hub.at_chat(&self.chat, move |desk| {
            async move {
                desk.tx.mark_failed(piece.id, &error.to_string()).await?;
                if desk.session.approval().is_some_and(|approval| approval.piece == piece.id) {
                    desk.give_up_approval(&format!("could not be sent ({error})")).await?;
                }
                match error {
                    SendError::Permanent(cause) if piece.kind == Kind::File => {
                        desk.hub.lose_file(desk.tx, &desk.session.chat, &piece, &cause).await
                    }
                    SendError::Permanent(_) => Ok(()),
                    unreachable => desk.lose_chat(&unreachable.to_string()).await,
                }
            }
            .boxed()
        });
        marked.await
    }

    fn hold(&mut self, wait: Duration, whole_platform: bool) {
        let until = self.hub.clock.uptime() + wait.clamp(SHORTEST_HOLD, GIVE_UP_AFTER);
        self.held_until = until;
        if whole_platform {
            let mut held_until = self.platform.held_until.lock();
            *held_until = until.max(*held_until);
        }
    }
}
