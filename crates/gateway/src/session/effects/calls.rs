//! The effects that give tool calls their results from outside the agent's loop.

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

/// Returns the calls of the open turn that have no result yet, in order.
pub async fn open_calls(tx: &mut SessionTx<'_>) -> Result<Vec<ToolCall>> {
    Ok(unanswered_calls(&messages_of_turn(tx).await?))
}

pub(super) async fn answer_next(tx: &mut SessionTx<'_>, text: &str) -> Result<()> {
    match open_calls(tx).await?.into_iter().next() {
        Some(call) => answer(tx, call, text).await,
        None => Ok(()),
    }
}

pub(super) async fn skip_all(tx: &mut SessionTx<'_>) -> Result<()> {
    for call in open_calls(tx).await? {
        answer(tx, call, prompt::skipped(Skip::NotRun)).await?;
    }
    Ok(())
}

async fn answer(tx: &mut SessionTx<'_>, call: ToolCall, text: &str) -> Result<()> {
    let (result, now) = (Message::tool_result(call.id, text), tx.now());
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
