//! A chat that has gained members, been lost, or moved to another address.

use std::mem::take;

use tenax_core::goal::Event;
use tenax_core::ids::{ChatKey, PersonId};
use tenax_core::outbound::Progress;
use tenax_core::turn;
use tenax_store::{Result, jobs, queue, sessions};

use super::effects::{tell_goal, tell_turn};
use super::tx::SessionTx;
use super::{open, switch};
use crate::outbox::Outgoing;

/// Records who wrote, if they did so in private. A room of two can gain members, and a session that
/// was told one person's memory must not go on in front of others.
pub async fn note_person(tx: &mut SessionTx<'_>, person: Option<PersonId>) -> Result<()> {
    if tx.session().person.is_some() && tx.session().person != person {
        tell_turn(tx, turn::Event::Stopped).await?;
        tell_goal(tx, Event::Trouble("others have joined its private chat".into())).await?;
        let private = tx.session().id;
        tx.session_mut().queued = 0;
        tx.line_mut().conceal();
        switch::enter_new(tx).await?;
        let (db, session) = tx.db();
        let queued = queue::move_all(db, private, session.id).await?;
        tx.session_mut().queued = queued;
        let news = "Others have joined this chat, so it has a new session. The old one knew private things.";
        tx.say(Outgoing::info(news)).await?;
    }
    tx.session_mut().person = person;
    Ok(())
}

/// Pauses the goal and stops the jobs of a chat that is gone, since nobody would see what they do next.
pub async fn lose(tx: &mut SessionTx<'_>, why: &str) -> Result<()> {
    stop_jobs(tx).await?;
    pause_out_of_reach(tx, why).await
}

/// Stops the chat's jobs until somebody writes in it.
pub async fn stop_jobs(tx: &mut SessionTx<'_>) -> Result<()> {
    tx.services().stopped_schedules.add(&tx.session().chat);
    let (db, session) = tx.db();
    jobs::stop_all(db, &session.chat).await
}

async fn pause_out_of_reach(tx: &mut SessionTx<'_>, why: &str) -> Result<()> {
    tx.line_mut().hold();
    tell_goal(tx, Event::Trouble(format!("this chat could not be reached: {why}"))).await
}

/// Gives the chat's sessions, line and jobs its new address.
pub async fn move_to(tx: &mut SessionTx<'_>, to: ChatKey) -> Result<()> {
    let (services, from) = (tx.services(), tx.session().chat.clone());
    if to == from {
        return Ok(());
    }
    let mut line = take(tx.line_mut());
    tx.save().await?;
    match open::current(services, tx.db().0, &to).await? {
        // Somebody wrote at the new address before the news of it came, and has work going on.
        Some(newer) if newer.is_busy() => {
            pause_out_of_reach(tx, "it has a new address, where /resume finds this session").await?;
            switch::leave(tx).await?;
            let mut newer = SessionTx::new(services, tx.db().0, newer);
            line.hold();
            newer.line_mut().append(take(&mut line));
            newer.save().await?;
        }
        Some(newer) => {
            let mut newer = SessionTx::new(services, tx.db().0, newer);
            line.append(take(newer.line_mut()));
            switch::leave(&mut newer).await?;
        }
        None => {}
    }
    sessions::move_all(tx.db().0, &from, &to).await?;
    if services.stopped_schedules.may_have(&from) {
        services.stopped_schedules.add(&to);
    }
    // The end of a running turn will be shown at the new address, so the old one is told of it now.
    tx.show(Progress::Ended);
    (tx.session_mut().chat, tx.session_mut().line) = (to, line);
    Ok(())
}
