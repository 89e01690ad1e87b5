//! `tenax diff` and `tenax rollback`: the changes of the last session that worked in the current folder.

use std::io::{IsTerminal, stdout};

use anyhow::{Result, bail};
use serde_json::json;
use tenax_config::Installation;
use tenax_core::ids::ChatKey;
use tenax_http::api::{ChangedTurn, Diff, Paged, Rollback, Session};
use tenax_terminal::printable;

use super::chat_here;
use crate::daemon::Daemon;
use crate::maintenance::{Access, with_daemon};

/// Prints the files to standard error and the patch to standard output, so that the patch can be piped.
pub async fn diff(installation: &Installation, turn: Option<String>) -> Result<()> {
    let chat = chat_here(&installation.tools()?)?;
    let shown = async |daemon: &Daemon| {
        let (id, turn) = (last_session(daemon, &chat).await?, turn.as_deref().map(|turn| ("turn", turn)));
        let Diff { text, patch, .. } = daemon.get(&["sessions", &id, "diff"], turn.as_slice()).await?;
        eprintln!("{}", for_screen(&text));
        print!("{}", if stdout().is_terminal() { for_screen(&patch) } else { patch });
        Ok(())
    };
    with_daemon(installation, Access::Write, shown).await
}

/// Rolls back to `target` or, without one, lists the turns that changed files.
pub async fn roll_back(
    installation: &Installation,
    target: Option<String>,
    paths: Vec<String>,
    confirm: bool,
) -> Result<()> {
    let chat = chat_here(&installation.tools()?)?;
    let rolled_back = async |daemon: &Daemon| {
        let id = last_session(daemon, &chat).await?;
        let Some(to) = &target else { return list(daemon, &id).await };
        let request = json!({ "to": to, "paths": paths, "confirm": confirm });
        let Rollback { text, .. } = daemon.post(&["sessions", &id, "rollback"], request).await?;
        println!("{}", for_screen(&text.replace("/rollback last", "`tenax rollback last`")));
        Ok(())
    };
    let access = if target.is_some() { Access::Run(chat.clone()) } else { Access::Write };
    with_daemon(installation, access, rolled_back).await
}

async fn list(daemon: &Daemon, session: &str) -> Result<()> {
    let turns: Vec<ChangedTurn> = daemon.get(&["sessions", session, "changes"], &[]).await?;
    for ChangedTurn { number, rollback, paths, .. } in &turns {
        println!(
            "{number}\t{}{}",
            if *rollback { "(a rollback) " } else { "" },
            printable(&paths.join(", "))
        );
    }
    eprintln!("`tenax rollback N`, `last` or `all` puts the files back as they were before that.");
    Ok(())
}

/// Returns the id of the chat's newest session that has changed a file. Each start of `tenax` begins a new one.
async fn last_session(daemon: &Daemon, chat: &ChatKey) -> Result<String> {
    let Paged::<Session> { items, .. } = daemon.get(&["sessions"], &[("chat", &chat.to_string())]).await?;
    for id in items.iter().map(|session| session.id.to_string()) {
        if !daemon.get::<Vec<ChangedTurn>>(&["sessions", &id, "changes"], &[]).await?.is_empty() {
            return Ok(id);
        }
    }
    bail!("no change to this folder is on record; run this where `tenax` or `tenax goal` was started")
}

fn for_screen(text: &str) -> String {
    text.split('\n').map(|line| printable(line).to_string()).collect::<Vec<_>>().join("\n")
}
