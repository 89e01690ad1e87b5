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
use tenax_store::Result;

use super::Outgoing;
use crate::hub::Hub;

const DAY: Duration = Duration::from_secs(24 * 3600);
/// Beyond the cap, for the news of it and for the answers to `/status` and `/stop`.
const URGENT_RESERVE: u64 = 20;
/// Where it is kept which chats have had that news, beside the keys of the platforms' events.
const NAMESPACE: &str = "meter";

pub(super) enum Toll {
    Free,
    Paid(Charge),
    OverCap { until: Timestamp },
}

pub(super) struct Charge {
    platform: &'static str,
    day: Timestamp,
    cost: u64,
}

impl Hub {
    /// Over the cap it marks `piece` as held, and tells the chat so once a day.
    pub(super) async fn pay_toll(
        self: &Arc<Self>,
        adapter: &dyn Adapter,
        chat: &ChatKey,
        piece: &Piece,
    ) -> Result<Toll> {
        let Some(Meter { unit, cost, daily_cap, setting }) = adapter.meter() else { return Ok(Toll::Free) };
        let now = self.clock.now();
        let day = now - Offset::UTC.to_datetime(now).time().duration_since(Time::midnight());
        let (platform, cost) = (adapter.platform(), cost(&piece.text));
        let cap = daily_cap.saturating_add(if piece.kind == Kind::Urgent { URGENT_RESERVE } else { 0 });
        let (hub, chat, piece) = (self.clone(), chat.clone(), piece.id);
        let toll = self.store.write(move |tx| {
            async move {
                if tx.charge(platform, day, cost, cap).await? {
                    return Ok(Toll::Paid(Charge { platform, day, cost }));
                }
                let reason = format!("today's cap of {} is reached ({setting})", counted(daily_cap, unit));
                tx.mark_held(piece, &reason).await?;
                if tx.first_sight(NAMESPACE, &format!("{chat} {day}"), now).await? {
                    tracing::warn!(%chat, "messages wait until midnight UTC, because {reason}");
                    let news = format!("⚠ The rest waits until midnight UTC, because {reason}.");
                    hub.post(tx, &chat, Outgoing::urgent(news)).await?;
                }
                Ok(Toll::OverCap { until: day + DAY })
            }
            .boxed()
        });
        toll.await
    }

    /// For a piece that certainly did not go out. Otherwise an outage would use up the cap.
    pub(super) async fn refund(&self, Charge { platform, day, cost }: Charge) -> Result<()> {
        self.store.write(move |tx| tx.refund(platform, day, cost).boxed()).await
    }
}
