//! `tenax people`.

use anyhow::{Context, Result};
use clap::Subcommand;
use tenax_http::api::Member;
use tenax_terminal::printable;

use super::offline::Access;
use crate::daemon::Daemon;

#[derive(Subcommand)]
pub enum Command {
    /// List them. Those in allowed_users are in the config instead
    List,
    /// Shut one out, and stop what runs in their private chat
    Revoke {
        /// As the list shows them, such as telegram:12345
        person: String,
    },
}

impl Command {
    pub fn access(&self) -> Access {
        match self {
            Self::List => Access::Read,
            Self::Revoke { .. } => Access::Write,
        }
    }

    pub async fn run(self, daemon: &Daemon) -> Result<()> {
        match self {
            Self::List => {
                let members: Vec<Member> = daemon.get(&["people"], &[]).await?;
                if members.is_empty() {
                    eprintln!("Nobody has been paired.");
                }
                for Member { platform, user_id, name, paired_at } in members {
                    let day = paired_at.strftime("%F");
                    println!("{platform}:{}\t{day}\t{name:?}", printable(&user_id));
                }
            }
            Self::Revoke { person } => {
                let named = person
                    .trim()
                    .split_once(':')
                    .filter(|(platform, id)| !platform.is_empty() && !id.is_empty());
                let (platform, user_id) =
                    named.context("name the platform and the id, as in telegram:12345")?;
                daemon.delete(&["people", platform, user_id]).await?;
                println!(
                    "{person} is no longer paired. If allowed_users lists them too, take them out there."
                );
            }
        }
        Ok(())
    }
}
