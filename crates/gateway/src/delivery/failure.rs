//! What follows when a piece is given up.

use tenax_adapter::SendError;
use tenax_core::outbound::{Kind, Piece};
use tenax_core::turn::Event;
use tenax_store::{Result, outbox};

use crate::outbox::Outgoing;
use crate::session::effects::tell_turn;
use crate::session::{SessionTx, chat};

/// Marks `piece` as failed, and deals with whatever depended on it.
pub(super) async fn give_up(tx: &mut SessionTx<'_>, piece: Piece, error: SendError) -> Result<()> {
    outbox::mark_failed(tx.db().0, piece.id, &error.to_string()).await?;
    if tx.session().approval().is_some_and(|approval| approval.piece == piece.id) {
        tell_turn(tx, Event::ApprovalLapsed(format!("could not be sent ({error})"))).await?;
    }
    match error {
        SendError::Unreachable(cause) => chat::lose(tx, &cause).await,
        other if piece.kind == Kind::File => lose_file(tx, &piece, &other.to_string()).await,
        _ => Ok(()),
    }
}

/// Tells the chat that a file is lost, since the agent has said that it is on its way.
pub(super) async fn lose_file(tx: &mut SessionTx<'_>, piece: &Piece, cause: &str) -> Result<()> {
    outbox::detach(tx.db().0, piece.id).await?;
    tx.say(Outgoing::warning(format!("{} could not be sent: {cause}", piece.text))).await
}
