//! The daily cap of a platform that bills each message.
//!
//! A piece is charged before it is sent, so neither a crash nor chats in parallel can pass the cap.

use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use jiff::Timestamp;
use jiff::civil::Time;
use jiff::tz::Offset;
use tenax_adapter::{Adapter, Meter};
use tenax_core::ids::ChatKey;
use tenax_core::outbound::{Kind, Piece};
use tenax_core::text::counted;
use tenax_store::{Result, allowances, outbox};

use crate::outbox::Outgoing;
use crate::services::Services;

const DAY: Duration = Duration::from_secs(24 * 3600);
/// The room beyond the cap for the news of it, and for the answers to `/status` and `/stop`.
const URGENT_RESERVE: u64 = 20;

/// The result of charging a piece to its platform's meter.
pub(super) enum Charged {
    /// The platform has no meter.
    Free,
    Paid(Charge),
    OverCap {
        until: Timestamp,
    },
}

pub(super) struct Charge {
    platform: &'static str,
    day: Timestamp,
    cost: u64,
}

/// Charges `piece`. Over the cap it marks the piece as held instead, and tells the chat so once a day.
pub(super) async fn charge(
    services: &Arc<Services>,
    adapter: &dyn Adapter,
    chat: &ChatKey,
    piece: &Piece,
) -> Result<Charged> {
    let Some(Meter { unit, cost, daily_cap, setting }) = adapter.meter() else { return Ok(Charged::Free) };
    let now = services.clock.now();
    let day = now - Offset::UTC.to_datetime(now).time().duration_since(Time::midnight());
    let (platform, cost) = (adapter.platform(), cost(&piece.text));
    let cap =
        daily_cap.saturating_add(if matches!(piece.kind, Kind::Urgent(_)) { URGENT_RESERVE } else { 0 });
    let (shared, chat, piece) = (services.clone(), chat.clone(), piece.id);
    let charged = services.store.write(move |db| {
        async move {
            if allowances::charge(db, platform, day, cost, cap).await? {
                return Ok(Charged::Paid(Charge { platform, day, cost }));
            }
            let reason = format!("today's cap of {} is reached ({setting})", counted(daily_cap, unit));
            outbox::mark_held(db, piece, &reason).await?;
            if allowances::note_cap_reached(db, &chat, day).await? {
                tracing::warn!(%chat, "messages wait until midnight UTC, because {reason}");
                let news = Outgoing::warning(format!("The rest waits until midnight UTC, because {reason}."));
                shared.outbox.post(db, &chat, None, news.urgent()).await?;
            }
            Ok(Charged::OverCap { until: day + DAY })
        }
        .boxed()
    });
    charged.await
}

/// Takes back the charge for a piece that certainly did not go out. Otherwise an outage would use up the cap.
pub(super) async fn refund(services: &Services, Charge { platform, day, cost }: Charge) -> Result<()> {
    services.store.write(move |db| allowances::refund(db, platform, day, cost).boxed()).await
}
