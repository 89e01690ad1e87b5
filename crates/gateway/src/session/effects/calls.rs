//! The effects that tidy up after tool calls which do not run.

use tenax_agent::prompt;
use tenax_core::ids::PieceId;
use tenax_core::tool::ToolCall;
use tenax_core::transcript::{Message, Origin, unanswered_calls};
use tenax_core::turn::Skip;
use tenax_store::{Delivery, Result, history, outbox};

use crate::outbox::Order;
use crate::session::tx::SessionTx;

pub(super) async fn messages_of_turn(tx: &mut SessionTx<'_>) -> Result<Vec<Message>> {
    let (db, session) = tx.db();
    Ok(history::of_turn(db, session.scope()).await?.into_iter().map(|(message, _)| message).collect())
}

pub(super) async fn skip_next(tx: &mut SessionTx<'_>, why: Skip) -> Result<()> {
    match unanswered_calls(&messages_of_turn(tx).await?).into_iter().next() {
        Some(call) => skip(tx, call, why).await,
        None => Ok(()),
    }
}

pub(super) async fn skip_all(tx: &mut SessionTx<'_>) -> Result<()> {
    for call in unanswered_calls(&messages_of_turn(tx).await?) {
        skip(tx, call, Skip::NotRun).await?;
    }
    Ok(())
}

async fn skip(tx: &mut SessionTx<'_>, call: ToolCall, why: Skip) -> Result<()> {
    let (result, now) = (Message::Tool { call_id: call.id, text: prompt::skipped(why).to_owned() }, tx.now());
    let (db, session) = tx.db();
    history::append(db, session.scope(), &result, Origin::Person, now).await
}

pub(super) async fn remove_buttons(tx: &mut SessionTx<'_>, piece: PieceId) -> Result<()> {
    let services = tx.services();
    let (db, session) = tx.db();
    if let Delivery::Sent { post, text, .. } = outbox::delivery(db, piece).await? {
        services.outbox.order_after_commit(db, &session.chat, Order::RemoveButtons { post, text });
    }
    Ok(())
}
