//! A chat that has gained members, been lost, or moved to another address.

use tenax_core::goal::Event;
use tenax_core::ids::{ChatKey, PersonId};
use tenax_core::turn;
use tenax_store::{Result, jobs, queue, sessions};

use super::effects::{tell_goal, tell_turn};
use super::switch;
use super::tx::SessionTx;
use crate::outbox::Outgoing;

/// Records who wrote, if they did so in private. A room of two can gain members, and a session that
/// was told one person's memory must not go on in front of others.
pub async fn note_person(tx: &mut SessionTx<'_>, person: Option<PersonId>) -> Result<()> {
    if tx.session().person.is_some() && tx.session().person != person {
        tell_turn(tx, turn::Event::Stopped).await?;
        tell_goal(tx, Event::Trouble("others have joined its private chat".into())).await?;
        let (private, queued) = (tx.session().id, std::mem::take(&mut tx.session_mut().queued));
        switch::enter_new(tx).await?;
        let (db, session) = tx.db();
        queue::move_all(db, private, session.id).await?;
        tx.session_mut().queued = queued;
        let news = "Others have joined this chat, so it has a new session. The old one knew private things.";
        tx.say(Outgoing::info(news)).await?;
    }
    tx.session_mut().person = person;
    Ok(())
}

/// Pauses the goal and stops the jobs of a chat that is gone, since nobody would see what they do next.
pub async fn lose(tx: &mut SessionTx<'_>, why: &str) -> Result<()> {
    let (db, session) = tx.db();
    jobs::stop_all(db, &session.chat).await?;
    pause_out_of_reach(tx, why).await
}

async fn pause_out_of_reach(tx: &mut SessionTx<'_>, why: &str) -> Result<()> {
    tell_goal(tx, Event::Trouble(format!("this chat could not be reached: {why}"))).await
}

/// Gives the chat's sessions and jobs its new address.
pub async fn move_to(tx: &mut SessionTx<'_>, to: ChatKey) -> Result<()> {
    let (services, from) = (tx.services(), tx.session().chat.clone());
    if to == from {
        return Ok(());
    }
    match sessions::current(tx.db().0, &to).await? {
        // Somebody wrote at the new address before the news of it came, and has work going on.
        Some(newer) if newer.is_busy() => {
            pause_out_of_reach(tx, "it has a new address, where /resume finds this session").await?;
            switch::leave(tx).await?;
        }
        Some(newer) => switch::leave(&mut SessionTx::new(services, tx.db().0, newer)).await?,
        None => {}
    }
    sessions::move_all(tx.db().0, &from, &to).await?;
    tx.session_mut().chat = to;
    Ok(())
}
