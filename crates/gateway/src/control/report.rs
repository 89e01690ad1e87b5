//! `/status` and `/usage`.

use std::ops::Add;

use tenax_core::text::{counted, grouped, headline};
use tenax_core::usage::Usage;
use tenax_store::{Result, Unsent, UsageTotal, outbox, usage};

use crate::session::SessionTx;
use crate::{daily_limit, folder, people};

/// The number of calls that `/usage` lists. The totals above them count every call.
const CALLS_SHOWN: u64 = 20;

pub(super) async fn status(tx: &mut SessionTx<'_>) -> Result<String> {
    let (services, author, day) = (tx.services(), tx.author(), daily_limit::describe(tx).await?);
    let (db, session) = tx.db();
    let model = services.models().of(session);
    let context = grouped(usage::context_tokens(db, session.id).await?);
    let window = model.context_length().map(|size| format!(" of {}", grouped(size))).unwrap_or_default();
    let goal = session.goal.as_ref().map_or("none".into(), |goal| {
        format!("{} — {}", goal.state().name(), headline(&goal.criteria().text, 80))
    });
    let (folder, sandbox) = match folder::tools_for(services, session, &author) {
        Ok(tools) => (tools.folder().display().to_string(), tools.sandbox_summary()),
        Err(error) => (error.to_string(), "not in use".to_owned()),
    };
    let mut lines = vec![
        format!("Session: {} ({})", session.title.as_deref().unwrap_or("new"), session.activity()),
        format!("Goal: {goal}"),
        format!("Model: {} (judge: {})", model.name(), services.models().judge().name()),
        format!("Context: {context}{window} tokens"),
        format!("Queue: {} waiting", counted(session.queued.into(), "message")),
        format!("Folder: {folder}"),
        format!("Sandbox: {sandbox}"),
    ];
    lines.extend(services.tools().limitations().iter().map(|limitation| format!("⚠ {limitation}")));
    lines.extend((!author.is_owner()).then(|| format!("You are a {}.", author.role)));
    lines.extend(day);
    if let Some(platform) = services.platforms.of(&session.chat) {
        lines.extend(people::missing_owner(db, &platform).await?);
    }
    lines.extend(session.outage().map(ToString::to_string));
    let Unsent { retrying, failed, last_error, held } = outbox::unsent(db, &session.chat).await?;
    if let Some((reason, waiting)) = held {
        lines.push(format!("Held: {}, because {reason}", counted(waiting, "message")));
    }
    if let Some(error) = last_error {
        lines.push(format!("Not sent: {failed} failed, {retrying} being retried. The last error: {error}"));
    }
    Ok(lines.join("\n"))
}

pub(super) async fn usage(tx: &mut SessionTx<'_>) -> Result<String> {
    let (db, session) = tx.db();
    let totals = usage::totals(db, session.id).await?;
    let Some(sum) = totals.iter().map(|total| total.usage).reduce(Usage::add) else {
        return Ok("This session has used no tokens yet.".into());
    };
    let tokens = grouped(sum.tokens());
    let cost = match sum.known_cost() {
        cost if cost.is_unknown() => "its cost is unknown without model.price".to_owned(),
        cost if cost.unpriced => format!("{cost}, since some calls had no price"),
        cost => cost.to_string(),
    };
    let calls = usage::last_calls(db, session.id, CALLS_SHOWN).await?;
    let lines = |totals: &[UsageTotal]| totals.iter().map(usage_line).collect::<Vec<_>>().join("\n");
    Ok(format!(
        "This session has used {tokens} tokens; {cost}.\n{}\n\nThe last calls, newest first:\n{}",
        lines(&totals),
        lines(&calls)
    ))
}

fn usage_line(UsageTotal { purpose, model, calls, usage }: &UsageTotal) -> String {
    let Usage { input, cached, cache_writes, output, estimated, .. } = *usage;
    let (input, cached, output) = (grouped(input), grouped(cached), grouped(output));
    let written = if cache_writes > 0 {
        format!(", {} written to cache", grouped(cache_writes))
    } else {
        String::new()
    };
    let cost = usage.known_cost().labelled();
    let estimated = if estimated { " (estimated)" } else { "" };
    let calls = if *calls > 1 { format!("{}, ", counted(*calls, "call")) } else { String::new() };
    format!(
        "{purpose} ({model}): {calls}{input} in ({cached} cached{written}), {output} out, {cost}{estimated}"
    )
}
