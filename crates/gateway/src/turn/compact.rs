//! Shortening a session's context, by trimming it or by putting a summary in its place.
//!
//! Nothing is deleted. For a summary the system prompt is appended again, and a context begins at the newest one.

use futures::FutureExt;
use tenax_agent::{Caller, compaction, prompt, trimming};
use tenax_core::transcript::{Message, Origin};
use tenax_core::turn::{Event, Stage};
use tenax_llm::Completion;
use tenax_store::{Purpose, Result, history};

use super::failure;
use super::worker::{Halt, Worker};
use crate::outbox::Outgoing;
use crate::session::SessionTx;
use crate::session::effects::{bill_call, tell_turn};

/// Drops the old tool outputs and images from the context, and returns what is left.
pub(super) async fn trim(worker: &Worker<'_>) -> Result<Vec<Message>, Halt> {
    let changed = trimming::trim(worker.context_with_ids().await?);
    let stored = worker.step(|tx| {
        async move {
            for (id, short) in &changed {
                history::trim(tx.db().0, *id, short).await?;
            }
            Ok(())
        }
        .boxed()
    });
    stored.await?;
    Ok(worker.context().await?)
}

/// Summarises `history`, for `/compact` or for a turn that has run out of room.
pub(super) async fn run(worker: &Worker<'_>, history: Vec<Message>) -> Result<(), Halt> {
    if !compaction::can_shrink(&history) {
        return worker.step(|tx| finish(tx, Outgoing::info("There is nothing to summarise.")).boxed()).await;
    }
    let (patience, metering) = (worker.authorize_model_call().await?, worker.metering(Purpose::Compaction));
    match compaction::summarise(Caller { model: worker.model(), meter: metering.meter(), patience }, &history)
        .await
    {
        Ok(summary) => {
            worker.step(|tx| record_summary(tx, history.into_iter().next(), summary).boxed()).await
        }
        Err(error) => failure::record(worker, Purpose::Compaction, error).await,
    }
}

async fn record_summary(tx: &mut SessionTx<'_>, system: Option<Message>, summary: Completion) -> Result<()> {
    bill_call(tx, Purpose::Compaction, summary.stand_in.as_ref(), summary.usage).await?;
    let now = tx.now();
    let (db, session) = tx.db();
    let mut kept = history::of_turn(db, session.scope()).await?;
    // The turn's prompt stays, and so does all that the model has yet to see, such as images.
    let is_work =
        |(message, _): &(Message, Origin)| matches!(message, Message::Assistant(_) | Message::Tool { .. });
    if let Some(last) = kept.iter().rposition(is_work) {
        kept.drain(1..=last);
    }
    let recap = Message::User { text: prompt::recap(&summary.reply.text, session.unfinished_goal()) };
    let opening = system.map(|system| (system, Origin::Person)).into_iter().chain([(recap, Origin::Summary)]);
    for (message, origin) in opening.chain(kept) {
        history::append(db, session.scope(), &message, origin, now).await?;
    }
    let news = match session.stage() {
        Some(Stage::Compact) => {
            Outgoing::info("Compacted. The agent now has a summary in place of the conversation so far.")
        }
        _ => Outgoing::info("The conversation had grown long, so it was summarised.").silent(true),
    };
    finish(tx, news).await
}

async fn finish(tx: &mut SessionTx<'_>, news: Outgoing) -> Result<()> {
    tx.say(news).await?;
    tell_turn(tx, Event::Compacted).await
}
