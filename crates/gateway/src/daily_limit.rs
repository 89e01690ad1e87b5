//! Holding back the work of a person or a route that has spent its limit for the day.

use jiff::Timestamp;
use tenax_core::author::Author;
use tenax_core::daily_limit::{DailyLimit, DailySpending};
use tenax_core::outbound::NoticeKind;
use tenax_core::schedule::show;
use tenax_core::turn::{Event, Stage, Turn};
use tenax_store::{Result, daily_spending, history, queue};

use crate::outbox::Outgoing;
use crate::people;
use crate::session::SessionTx;
use crate::session::effects::tell_turn;

/// Holds the open turn until tomorrow if its author's limit is reached. It is ended instead if somebody
/// else's message waits behind it.
pub async fn hold_if_reached(tx: &mut SessionTx<'_>) -> Result<()> {
    let Some((author, limit)) = reached(tx).await? else { return Ok(()) };
    if tx.session().parent.is_some() {
        // Its parent reads this, and is held at its own next model call.
        return tell_turn(tx, Event::Failed(format!("the daily limit of {limit} is reached"))).await;
    }
    let (until, zone) = (tomorrow(tx), &tx.services().settings().timezone);
    let (news, setting) = (format!("{} has reached the daily limit of {limit}", author.person), author.role);
    let outlook = format!(
        "waits until {}, or until an owner raises limits.{setting} and reloads Tenax",
        show(until, zone)
    );

    let is_news = daily_spending::note_told(tx.db().0, &author.person).await?;
    if is_news {
        tracing::warn!("{news}; their work {outlook}");
        people::tell_owners(tx, &format!("{news}. Their work {outlook}.")).await?;
    }
    let (db, session) = tx.db();
    if queue::list(db, session.id).await?.iter().any(|waiting| waiting.author != author) {
        return make_way(tx, &news).await;
    }
    // A route may have thousands of deliveries waiting, which all report to one chat.
    if is_news || !tx.terms().unattended {
        let notice = format!("⏳ {news}. This {outlook}. /stop ends the wait.");
        tx.say(Outgoing::notice(NoticeKind::Delay, notice).in_own_words().silent(!is_news).essential())
            .await?;
    }
    tell_turn(tx, Event::Held(until)).await
}

/// Lets a held turn go on if its limit has been raised.
pub async fn release_if_raised(tx: &mut SessionTx<'_>) -> Result<()> {
    if tx.session().held_until().is_some() && reached(tx).await?.is_none() {
        tell_turn(tx, Event::Released).await?;
    }
    Ok(())
}

/// Describes the author's day for `/status`, if they have a limit.
pub async fn describe(tx: &mut SessionTx<'_>) -> Result<Option<String>> {
    let day = day_of(tx, &tx.author()).await?;
    Ok(day.map(|(limit, spent)| format!("Today you have spent {spent}, of {limit}.")))
}

/// Returns the part of the author's limit that is reached, if any is.
pub async fn reached_by(tx: &mut SessionTx<'_>, author: &Author) -> Result<Option<String>> {
    Ok(day_of(tx, author).await?.and_then(|(limit, spent)| limit.reached_by(spent)))
}

/// Returns the author's limit with what they have spent today, if they have a limit.
async fn day_of(tx: &mut SessionTx<'_>, author: &Author) -> Result<Option<(DailyLimit, DailySpending)>> {
    let (limit, today) = (tx.services().settings().daily_limits.of(author.role), tx.today());
    if limit.is_none() {
        return Ok(None);
    }
    Ok(Some((limit, daily_spending::of(tx.db().0, &author.person, today).await?)))
}

/// Returns the open turn's author with the part of their limit that is reached, if any is.
async fn reached(tx: &mut SessionTx<'_>) -> Result<Option<(Author, String)>> {
    let Some(author) = tx.session().author().cloned() else { return Ok(None) };
    Ok(reached_by(tx, &author).await?.map(|limit| (author, limit)))
}

async fn make_way(tx: &mut SessionTx<'_>, news: &str) -> Result<()> {
    let is_unanswered = matches!(tx.session().stage(), Some(Stage::Receive(_) | Stage::Work(_)))
        && tx.session().turn.as_ref().is_some_and(|turn| turn.steps() == 0);
    let is_for_goal = tx.session().turn.as_ref().is_some_and(Turn::is_for_goal);
    tell_turn(tx, Event::Stopped).await?;
    // Otherwise the next turn would answer it, with another person's rights and money.
    if is_unanswered {
        let (db, session) = tx.db();
        history::withdraw_turn(db, session.id).await?;
    }
    // A goal goes on by itself after the other message.
    if is_for_goal {
        return Ok(());
    }
    tx.say(Outgoing::warning(format!("{news}, so their turn makes way. Their message must be sent again.")))
        .await
}

fn tomorrow(tx: &SessionTx<'_>) -> Timestamp {
    let zone = &tx.services().settings().timezone;
    tx.today().tomorrow().and_then(|day| zone.to_timestamp(day.into())).unwrap_or(Timestamp::MAX)
}
