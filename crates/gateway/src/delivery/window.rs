//! Holding a chat's pieces while its platform's reply window is closed.
//!
//! The window is tracked here, and not found by trying, because a platform may take a message that
//! it will not deliver and say so only later.

use std::time::Duration;

use futures::FutureExt;
use jiff::Timestamp;
use tenax_adapter::{Adapter, SendError};
use tenax_core::duration;
use tenax_core::ids::{ChatKey, PieceId};
use tenax_store::{Result, Tx, allowances, outbox};

use crate::outbox::Order;
use crate::services::Services;

const TIME_BETWEEN_KNOCKS: Duration = Duration::from_secs(120);

pub(super) enum Window {
    Open,
    /// It is tried again at `until`, or as soon as the person writes.
    Closed {
        until: Timestamp,
    },
}

/// Opens the window for a person who wrote at `written_at`, which may be long ago.
pub async fn open(services: &Services, db: &mut Tx, chat: &ChatKey, written_at: Timestamp) -> Result<()> {
    let Some(length) = length(services, chat) else { return Ok(()) };
    let now = services.clock.now();
    let closes_at = written_at.min(now) + length;
    if closes_at > allowances::reply_window(db, chat).await?.0.max(now) {
        allowances::set_reply_window(db, chat, closes_at, false).await?;
        services.outbox.order_after_commit(db, chat, Order::Release);
    }
    Ok(())
}

/// Closes a window that the platform found closed at `refused_at`, unless the person has written since.
pub(super) async fn close(
    services: &Services,
    db: &mut Tx,
    chat: &ChatKey,
    refused_at: Timestamp,
) -> Result<()> {
    let Some(length) = length(services, chat) else { return Ok(()) };
    let (closes_at, knocked) = allowances::reply_window(db, chat).await?;
    if closes_at <= refused_at + length {
        // If the platform's clock is ahead of ours, `refused_at` is in our future, and would leave the window open.
        let closed_at = closes_at.min(refused_at).min(services.clock.now());
        allowances::set_reply_window(db, chat, closed_at, knocked).await?;
    }
    Ok(())
}

/// Looks at the window before `piece` is sent. If it is open, this ends the piece's hold. If it is closed,
/// this marks the piece as held and knocks, which is to ask the person to write, unless that has been done.
pub(super) async fn check(
    services: &Services,
    adapter: &dyn Adapter,
    chat: &ChatKey,
    piece: PieceId,
) -> Result<Window> {
    let Some(window) = adapter.reply_window() else { return Ok(Window::Open) };
    let key = chat.clone();
    let (closes_at, knocked) =
        services.store.write(|db| async move { allowances::reply_window(db, &key).await }.boxed()).await?;
    let now = services.clock.now();
    if now < closes_at {
        services.store.write(move |db| outbox::release(db, piece).boxed()).await?;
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
    let noted = services.store.write(move |db| {
        async move {
            // If they have written meanwhile, the next hold gets a knock of its own.
            if allowances::reply_window(db, &chat).await?.0 == closes_at {
                allowances::set_reply_window(db, &chat, closes_at, !may_mend).await?;
            }
            outbox::mark_held(db, piece, &reason).await
        }
        .boxed()
    });
    noted.await?;
    Ok(Window::Closed { until: if may_mend { now + TIME_BETWEEN_KNOCKS } else { Timestamp::MAX } })
}

fn length(services: &Services, chat: &ChatKey) -> Option<Duration> {
    Some(services.platforms.of(chat)?.adapter().reply_window()?.length())
}
