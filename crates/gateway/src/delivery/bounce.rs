//! A piece that its platform took, and has since failed to deliver.

use std::sync::Arc;

use futures::FutureExt;
use tenax_core::ids::ChatKey;
use tenax_core::inbound::{Bounce, Obstacle};
use tenax_core::outbound::Kind;
use tenax_store::{Result, Tx, outbox};

use super::{failure, window};
use crate::outbox::Order;
use crate::services::Services;
use crate::session::{chat, open};

/// Holds the piece for another attempt, or gives it up.
pub async fn take_back(services: &Arc<Services>, db: &mut Tx, chat: &ChatKey, bounce: &Bounce) -> Result<()> {
    let Bounce { piece, obstacle, reason } = bounce.clone();
    let Some((piece, sent_at)) = outbox::posted(db, chat, piece).await? else { return Ok(()) };
    tracing::warn!(%chat, "a message was not delivered: {reason}");
    if obstacle == Obstacle::Window {
        window::close(services, db, chat, sent_at.unwrap_or(services.clock.now())).await?;
        outbox::mark_held(db, piece.id, &reason).await?;
        services.outbox.order_after_commit(db, chat, Order::SendAgain(piece));
        return Ok(());
    }
    outbox::mark_failed(db, piece.id, &reason).await?;
    if obstacle == Obstacle::Piece && piece.kind != Kind::File {
        return Ok(());
    }
    let lost = open::of_chat(services, db, chat).await?.run(move |tx| {
        async move {
            match obstacle {
                Obstacle::Chat => chat::lose(tx, &reason).await,
                _ => failure::lose_file(tx, &piece, &reason).await,
            }
        }
        .boxed()
    });
    lost.await
}
