//! Changing which of a chat's sessions is its current one.

use tenax_core::session::Session;
use tenax_store::{Result, sessions};

use super::repository;
use super::tx::SessionTx;

/// Gives the chat a fresh session, unless its current one is busy or still empty.
pub async fn begin_afresh(tx: &mut SessionTx<'_>) -> Result<()> {
    if !tx.session().is_busy() && tx.session().title.is_some() {
        let person = tx.session().person.clone();
        enter_new(tx).await?;
        tx.session_mut().person = person;
    }
    Ok(())
}

/// Makes `session` the chat's current one, and carries the transaction on with it.
pub async fn enter(tx: &mut SessionTx<'_>, session: Session) -> Result<()> {
    let paste = tx.replace_paste(None);
    leave(tx).await?;
    tx.switch_to(session);
    tx.session_mut().is_current = true;
    tx.replace_paste(paste);
    repository::wake_if_free(tx).await
}

/// Does the same with a new, empty session, which works in the same folder.
pub(super) async fn enter_new(tx: &mut SessionTx<'_>) -> Result<()> {
    let (paste, now) = (tx.replace_paste(None), tx.now());
    leave(tx).await?;
    let (db, left) = tx.db();
    let (fresh, folder) = (sessions::create(db, &left.chat, now).await?, left.folder.clone());
    tx.switch_to(fresh);
    tx.set_folder(folder);
    tx.replace_paste(paste);
    Ok(())
}

/// Leaves the chat without a current session.
pub(super) async fn leave(tx: &mut SessionTx<'_>) -> Result<()> {
    tx.session_mut().is_current = false;
    tx.save().await
}
