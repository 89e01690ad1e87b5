//! The commands that look after what is stored.

mod archive;
mod backup;
mod database;
mod offline;
mod people;
mod sessions;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::Subcommand;
use indicatif::ProgressBar;
use tenax_config::Installation;

pub use self::offline::{Access, with_daemon};
use crate::command_line::examples;

#[derive(Subcommand)]
pub enum Command {
    /// List, export or delete sessions
    #[command(subcommand, after_help = examples::SESSIONS)]
    Sessions(sessions::Command),
    /// List the people who are admitted, change a role, decline a request or revoke a pairing
    #[command(subcommand)]
    People(people::Command),
    /// Save the database, settings, keys and skills in one file, whether or not the daemon runs
    #[command(after_help = examples::BACKUP)]
    Backup {
        /// A new file, or a folder for it. By default, backups/ in Tenax's home
        file: Option<PathBuf>,
        /// Take the workspace too
        #[arg(long)]
        workspace: bool,
        /// Take the folders of members and webhook routes too
        #[arg(long)]
        members: bool,
    },
    /// Put a backup in the place of the database, which is kept aside. The daemon must be stopped
    Restore {
        /// What `tenax backup` wrote, or a .db file that was kept before an upgrade
        file: PathBuf,
    },
    /// Move between SQLite and PostgreSQL
    #[command(subcommand)]
    Db(database::Command),
}

pub async fn run(installation: &Installation, command: Command) -> Result<()> {
    match command {
        Command::Sessions(command) => {
            offline::with_daemon(installation, command.access(), async |it| command.run(it).await).await
        }
        Command::People(command) => {
            offline::with_daemon(installation, command.access(), async |it| command.run(it).await).await
        }
        Command::Backup { file, workspace, members } => {
            backup::back_up(installation, file, backup::Extras { workspace, members }).await
        }
        Command::Restore { file } => backup::restore(installation, &file).await,
        Command::Db(command) => command.run(installation).await,
    }
}

async fn with_spinner<T>(message: String, work: impl Future<Output = T>) -> T {
    let spinner = ProgressBar::new_spinner().with_message(message);
    spinner.enable_steady_tick(Duration::from_millis(100));
    work.await
}
