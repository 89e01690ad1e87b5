//! Works through what one connection brings, in order, and records how far it has got.

use std::collections::VecDeque;
use std::pin::pin;
use std::sync::atomic::{AtomicU64, Ordering};

use tenax_adapter::{ConnectionError, Inbox};
use tokio::sync::mpsc;

use super::session::Session;
use super::socket::SocketEvent;
use crate::bot::Bot;
use crate::intake::Intake;
use crate::wire::Dispatch;

/// The most events that are held during a backfill. Beyond this, events wait in the socket until the
/// backfill is over.
const MAX_HELD: usize = 10_000;

pub(super) struct Listener<'a> {
    pub intake: &'a Intake<'a>,
    pub inbox: &'a dyn Inbox,
    pub bot: &'a Bot,
    pub arrivals: mpsc::Receiver<SocketEvent>,
    /// The number of the last event that is stored.
    pub stored: &'a AtomicU64,
    /// The session as it was last saved. `None` until a new session has caught up.
    pub session: Option<Session>,
}

impl Listener<'_> {
    /// Returns once the socket has ended and all that it brought is stored.
    pub async fn run(mut self) -> Result<(), ConnectionError> {
        let mut held = VecDeque::new();
        loop {
            let arrival = match held.pop_front() {
                None => self.arrivals.recv().await,
                next => next,
            };
            let (sequence, event) = match arrival {
                Some(SocketEvent::Dispatch { sequence, event }) => (sequence, event),
                Some(SocketEvent::HeartbeatAck) => {
                    self.inbox.heard();
                    self.checkpoint().await?;
                    continue;
                }
                None => return self.checkpoint().await,
            };
            let is_opening = matches!(event.as_deref(), Some(Dispatch::Ready(_) | Dispatch::Resumed));
            match event.map(|event| *event) {
                Some(Dispatch::Ready(ready)) => {
                    self.catch_up(&mut held).await?;
                    // Not sooner, or a restart would resume it and never fetch the rest.
                    self.session = Some(Session::new(ready, self.bot));
                }
                Some(Dispatch::Message(message)) => self.intake.message(message).await?,
                Some(Dispatch::Edit(message)) => self.intake.edit(message).await?,
                Some(Dispatch::Interaction(interaction)) => self.intake.interaction(interaction).await?,
                Some(Dispatch::ChannelGone(id)) => {
                    self.intake.removal(|chat| chat.channel == id || chat.parent == Some(id)).await?;
                }
                Some(Dispatch::GuildGone(id)) => self.intake.removal(|chat| chat.guild == Some(id)).await?,
                Some(Dispatch::Resumed) | None => {}
            }
            self.stored.fetch_max(sequence, Ordering::Relaxed);
            if is_opening {
                self.checkpoint().await?;
                self.inbox.heard();
            }
        }
    }

    /// Fetches the missed messages. New messages are `held`, so that they follow the missed ones.
    /// Interactions can't wait.
    async fn catch_up(&mut self, held: &mut VecDeque<SocketEvent>) -> Result<(), ConnectionError> {
        let mut backfill = pin!(self.intake.missed_messages());
        loop {
            tokio::select! {
                outcome = &mut backfill => return outcome,
                Some(arrival) = self.arrivals.recv(), if held.len() < MAX_HELD => match arrival {
                    SocketEvent::Dispatch { sequence, event: Some(event) } => match *event {
                        Dispatch::Interaction(interaction) => self.intake.interaction(interaction).await?,
                        _ => held.push_back(SocketEvent::Dispatch { sequence, event: Some(event) }),
                    },
                    SocketEvent::Dispatch { event: None, .. } => {}
                    SocketEvent::HeartbeatAck => self.inbox.heard(),
                },
            }
        }
    }

    /// Saves the number of the last stored event. A restart replays what came after it, and the inbox knows
    /// a repeat by its key.
    async fn checkpoint(&mut self) -> Result<(), ConnectionError> {
        let stored = self.stored.load(Ordering::Relaxed);
        if let Some(session) = self.session.as_mut().filter(|session| session.sequence < stored) {
            session.sequence = stored;
            session.save(self.inbox).await?;
        }
        Ok(())
    }
}
