//! A reply in a thread under one of a goal's messages, which is meant for that goal.

use std::sync::Arc;
use std::time::Duration;

use tenax_core::ids::ChatKey;
use tenax_core::inbound::Post;
use tenax_store::{Result, Tx, goals, outbox, sessions};

use crate::outbox::Outgoing;
use crate::services::Services;

/// The most by which a goal's first message may seem to precede it, since the platform has its own clock.
const CLOCK_SKEW: Duration = Duration::from_secs(5);
/// The time after an achieved goal's last verdict in which the bot's messages count as its receipt.
const RECEIPT_TIME: Duration = Duration::from_secs(60);

/// Returns the chat that `thread` lies within, if `post` is under a message of that chat's goal. A thread
/// that has a conversation of its own keeps it.
pub(super) async fn chat_of_goal(db: &mut Tx, thread: &ChatKey, post: &Post) -> Result<Option<ChatKey>> {
    let (Some(written_at), Some(outer)) = (post.thread.under_bot_message, thread.outer()) else {
        return Ok(None);
    };
    if sessions::current(db, thread).await?.is_some_and(|own| own.title.is_some()) {
        return Ok(None);
    }
    let Some(goal) = sessions::current(db, &outer).await?.and_then(|session| session.goal) else {
        return Ok(None);
    };
    // A goal in line begins just as the previous goal's last notice is sent, so the clock alone can't tell them apart.
    let has_begun =
        goals::get(db, goal.id()).await?.is_some_and(|it| it.created_at <= written_at + CLOCK_SKEW)
            && outbox::last_sent_before(db, &outer, goal.id()).await?.is_none_or(|at| at < written_at);
    let has_ended = goal.is_achieved()
        && goals::last_verdict_at(db, goal.id()).await?.is_none_or(|at| at + RECEIPT_TIME < written_at);
    Ok((has_begun && !has_ended).then_some(outer))
}

/// Tells a thread where the answer to its message will be.
pub(super) async fn point_to_answer(services: &Arc<Services>, db: &mut Tx, thread: &ChatKey) -> Result<()> {
    let news = Outgoing::info("↪ That went to the goal, which answers outside this thread.");
    services.outbox.post(db, thread, None, news.silent(true)).await.map(drop)
}
