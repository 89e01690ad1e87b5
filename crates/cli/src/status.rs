//! `tenax status`: what the running daemon is doing, and whether it needs anybody.

use std::process::ExitCode;

use anyhow::Result;
use tenax_config::Installation;
use tenax_core::text::headline;
use tenax_http::api::{Paged, Platform, Session, Status};
use tenax_terminal::printable;

use crate::daemon::Daemon;

const LISTED: [(&str, &str); 5] = [
    ("approval", "Awaiting approval"),
    ("blocked", "Blocked"),
    ("active", "Active"),
    ("waiting", "Waiting"),
    ("paused", "Paused"),
];

/// Prints the daemon's status. The exit code is a failure unless every platform is connected and the database
/// can be written.
pub async fn status(installation: &Installation, as_json: bool) -> Result<ExitCode> {
    let daemon = Daemon::require(installation).await?;
    let status: Status = daemon.get(&["status"], &[]).await?;
    match as_json {
        true => println!("{}", serde_json::to_string_pretty(&status)?),
        false => println!("{}", printable(&report(&daemon, &status).await?.join("\n"))),
    }
    let connected = status.platforms.iter().all(|platform| platform.state == "connected");
    Ok(if connected && status.database_error.is_none() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

async fn report(daemon: &Daemon, status: &Status) -> Result<Vec<String>> {
    let Status {
        version, model, judge, open_turns, queued_messages, unsent_messages, failed_messages, ..
    } = status;
    let mut lines = vec![
        format!("Tenax {version} is running at {}", daemon.url),
        format!("Model: {model} (judge: {judge})"),
        format!("Turns: {open_turns} open"),
        format!("Messages: {queued_messages} queued, {unsent_messages} to send, {failed_messages} failed"),
    ];
    lines.extend(status.database_error.iter().map(|error| format!("Nothing can be stored: {error}")));
    lines.extend(status.platforms.iter().map(|Platform { name, state, error, .. }| match error {
        Some(error) => format!("{name}: {state} — {error}"),
        None => format!("{name}: {state}"),
    }));
    for (state, heading) in LISTED {
        let Paged { items, next } = daemon.get(&["sessions"], &[("state", state), ("limit", "10")]).await?;
        lines.extend((!items.is_empty()).then(|| format!("\n{heading}:")));
        lines.extend(items.iter().map(line).chain(next.map(|_| "  …and older ones".to_owned())));
    }
    Ok(lines)
}

fn line(session: &Session) -> String {
    let what = match (&session.approval, &session.goal) {
        (Some(approval), _) => approval.action.clone(),
        (None, Some(goal)) => format!("({}/{}) {}", goal.spent.turns, goal.budget.turns, goal.text),
        (None, None) => String::new(),
    };
    let outage = session.outage.as_ref().map(|outage| format!("\n    Waits for the model: {}", outage.cause));
    format!("  {}  {}{}", session.chat, headline(&what, 80), outage.unwrap_or_default())
}
