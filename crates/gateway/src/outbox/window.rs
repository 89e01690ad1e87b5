//! Holding a chat's pieces while its platform's reply window is closed.
//!
//! The window is tracked here, and not found by trying, because a platform may take a message that
//! it will not deliver and say so only later.

use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use jiff::Timestamp;
use tenax_adapter::{Adapter, SendError};
use tenax_core::duration;
use tenax_core::ids::{ChatKey, PieceId};
use tenax_store::{Result, Tx};

use super::courier::Order;
use crate::hub::Hub;

const TIME_BETWEEN_KNOCKS: Duration = Duration::from_secs(120);

pub(super) enum Window {
    Open,
    /// Or until the person writes.
    Closed {
        until: Timestamp,
    },
}

impl Hub {
    /// The person wrote at `written_at`, which may be long ago.
    pub async fn open_window(
        self: &Arc<Self>,
        tx: &mut Tx,
        chat: &ChatKey,
        written_at: Timestamp,
    ) -> Result<()> {
        let Some(length) = self.window_length(chat) else { return Ok(()) };
        let now = self.clock.now();
        let closes_at = written_at.min(now) + length;
        if closes_at > tx.reply_window(chat).await?.0.max(now) {
            tx.set_reply_window(chat, closes_at, false).await?;
            self.order_after_commit(tx, chat, Order::Release);
        }
        Ok(())
    }

    /// The platform found it closed at `refused_at`. If the person has written since, it stays open.
    pub(super) async fn close_window(
        &self,
        tx: &mut Tx,
        chat: &ChatKey,
        refused_at: Timestamp,
    ) -> Result<()> {
        let Some(length) = self.window_length(chat) else { return Ok(()) };
        let (closes_at, knocked) = tx.reply_window(chat).await?;
        if closes_at <= refused_at + length {
            tx.set_reply_window(chat, closes_at.min(refused_at), knocked).await?;
        }
        Ok(())
    }

    /// At a closed window it marks `piece` as held, and knocks unless that has been done.
    pub(super) async fn try_window(
        &self,
        adapter: &dyn Adapter,
        chat: &ChatKey,
        piece: PieceId,
    ) -> Result<Window> {
        let Some(window) = adapter.reply_window() else { return Ok(Window::Open) };
        let key = chat.clone();
        let (closes_at, knocked) =
            self.store.write(|tx| async move { tx.reply_window(&key).await }.boxed()).await?;
        let now = self.clock.now();
        if now < closes_at {
            return Ok(Window::Open);
        }

        let knock = if knocked { Ok(()) } else { window.knock(chat.address()).await };
        let may_mend = matches!(knock, Err(SendError::Transient(_) | SendError::RateLimited { .. }));
        let length = duration::show(window.length());
        let mut reason = format!("the bot may write only for {length} after the person's last message");
        if let Err(error) = knock {
            tracing::warn!(%chat, "a message is held, and the person could not be asked to write: {error}");
            reason += &format!(". They could not be asked to write: {error}");
        }
        let chat = chat.clone();
        let noted = self.store.write(move |tx| {
            async move {
                // Otherwise they have written meanwhile, and the next hold has a knock of its own.
                if tx.reply_window(&chat).await?.0 == closes_at {
                    tx.set_reply_window(&chat, closes_at, !may_mend).await?;
                }
                tx.mark_held(piece, &reason).await
            }
            .boxed()
        });
        noted.await?;
        Ok(Window::Closed { until: if may_mend { now + TIME_BETWEEN_KNOCKS } else { Timestamp::MAX } })
    }

    fn window_length(&self, chat: &ChatKey) -> Option<Duration> {
        Some(self.platform_of(chat)?.adapter.reply_window()?.length())
    }
}
