//! `tenax people`.

use anyhow::{Context, Result};
use clap::{Subcommand, ValueEnum};
use serde::Serialize;
use serde_json::json;
use tenax_core::author;
use tenax_http::api::Member;
use tenax_terminal::printable;

use super::offline::Access;
use crate::daemon::Daemon;

#[derive(Subcommand)]
pub enum Command {
    /// List them, each with the day of their pairing, their name and their role
    List,
    /// Make one an owner or a member. All that they began as an owner ends with that role
    Role {
        /// As the list shows them, such as telegram:12345
        person: String,
        #[arg(ignore_case = true)]
        role: Role,
    },
    /// Turn down the stranger whom the bot gave this code
    Decline { code: String },
    /// Shut out one who was paired, and end all that they began
    Revoke {
        /// As the list shows them, such as telegram:12345
        person: String,
    },
}

#[derive(Clone, Copy, Serialize, ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Owner,
    Member,
}

impl Command {
    pub fn access(&self) -> Access {
        match self {
            Self::List => Access::Read,
            Self::Role { .. } | Self::Decline { .. } | Self::Revoke { .. } => Access::Write,
        }
    }

    pub async fn run(self, daemon: &Daemon) -> Result<()> {
        match self {
            Self::List => {
                let members: Vec<Member> = daemon.get(&["people"], &[]).await?;
                if members.is_empty() {
                    eprintln!("Nobody is admitted.");
                }
                for Member { platform, user_id, name, paired_at, role } in members {
                    let day = paired_at.map_or("config".to_owned(), |at| at.strftime("%F").to_string());
                    println!(
                        "{platform}:{}\t{day}\t{name:?}\t{}",
                        printable(&user_id),
                        author::Role::from(role)
                    );
                }
            }
            Self::Role { person, role } => {
                daemon.put(&path_of(&person)?, json!({ "role": role })).await?;
                match role {
                    Role::Owner => println!("{person} is an owner, and reaches all that you do."),
                    Role::Member => {
                        println!("{person} is a member. Any work that they began as an owner has ended.")
                    }
                }
            }
            Self::Decline { code } => {
                daemon.delete(&["pairing", code.trim()]).await?;
                println!("The request is declined.");
            }
            Self::Revoke { person } => {
                daemon.delete(&path_of(&person)?).await?;
                println!(
                    "{person} is no longer paired. If allowed_users lists them too, take them out there."
                );
            }
        }
        Ok(())
    }
}

fn path_of(person: &str) -> Result<[&str; 3]> {
    let named = person.trim().split_once(':').filter(|(platform, id)| !platform.is_empty() && !id.is_empty());
    let (platform, user_id) = named.context("name the platform and the id, as in telegram:12345")?;
    Ok(["people", platform, user_id])
}
