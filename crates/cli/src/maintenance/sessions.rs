//! `tenax sessions`.

use anyhow::Result;
use clap::Subcommand;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tenax_core::ids::SessionId;
use tenax_http::api::{Paged, Session};
use tenax_terminal::printable;

use super::offline::Access;
use crate::daemon::Daemon;

#[derive(Subcommand)]
pub enum Command {
    /// List them, oldest first: id, day, chat and title
    List {
        /// Only those of one chat, such as telegram:12345
        #[arg(long)]
        chat: Option<String>,
    },
    /// Print one with its goal and its history, as JSON
    Export { id: SessionId },
    /// Delete one with its goal and its history, for good
    Delete { id: SessionId },
}

impl Command {
    pub fn access(&self) -> Access {
        match self {
            Self::List { .. } | Self::Export { .. } => Access::Read,
            Self::Delete { .. } => Access::Write,
        }
    }

    pub async fn run(self, daemon: &Daemon) -> Result<()> {
        match self {
            Self::List { chat } => {
                let filter = chat.as_deref().map(|chat| ("chat", chat));
                for Session { id, created_at, chat, title, damage, .. } in
                    all(daemon, &["sessions"], filter).await?
                {
                    let (day, title) = (created_at.strftime("%F"), title.unwrap_or_default());
                    let mark = if damage.is_some() { " (unreadable)" } else { "" };
                    println!("{id}\t{day}\t{}\t{}{mark}", printable(&chat), printable(&title));
                }
            }
            Self::Export { id } => {
                let id = id.to_string();
                let session: Value = daemon.get(&["sessions", &id], &[]).await?;
                let history: Vec<Value> = all(daemon, &["sessions", &id, "messages"], None).await?;
                println!("{:#}", json!({ "session": session, "history": history }));
            }
            Self::Delete { id } => {
                daemon.delete(&["sessions", &id.to_string()]).await?;
                println!("Session {id} is deleted.");
            }
        }
        Ok(())
    }
}

/// Fetches every page of a list, and returns the items oldest first.
async fn all<T: DeserializeOwned>(
    daemon: &Daemon,
    path: &[&str],
    filter: Option<(&str, &str)>,
) -> Result<Vec<T>> {
    let (mut found, mut before) = (Vec::new(), Some(i64::MAX));
    while let Some(id) = before.map(|id| id.to_string()) {
        let query: Vec<_> = [("before", id.as_str()), ("limit", "200")].into_iter().chain(filter).collect();
        let Paged { items, next } = daemon.get(path, &query).await?;
        found.extend(items);
        before = next;
    }
    found.reverse();
    Ok(found)
}
