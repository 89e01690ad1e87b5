//! `tenax dashboard`: it prints a link that signs one browser in, and lists and ends sign-ins.

use anyhow::{Result, ensure};
use clap::Subcommand;
use serde_json::json;
use tenax_config::Installation;
use tenax_http::api::{SignIn, SignInLink};

use crate::daemon::Daemon;
use crate::maintenance::{Access, with_daemon};

#[derive(Subcommand)]
pub enum Command {
    /// List the browsers that are signed in, newest first
    SignIns,
    /// Sign one browser out, or all of them
    #[command(arg_required_else_help = true)]
    SignOut {
        /// The id that `tenax dashboard sign-ins` shows
        #[arg(required_unless_present = "all")]
        id: Option<String>,
        /// Sign every browser out, and void the links that have not been used
        #[arg(long, conflicts_with = "id")]
        all: bool,
    },
}

pub async fn run(installation: &Installation, command: Option<Command>) -> Result<()> {
    match command {
        None => print_link(&Daemon::require(installation).await?).await,
        Some(Command::SignIns) => with_daemon(installation, Access::Read, list_sign_ins).await,
        Some(Command::SignOut { id: Some(id), .. }) => {
            with_daemon(installation, Access::Write, async |daemon| sign_out(daemon, id.trim()).await).await
        }
        Some(Command::SignOut { id: None, .. }) => {
            with_daemon(installation, Access::Write, sign_out_all).await
        }
    }
}

/// Prints a new link. Only the link goes to standard output, so that a script can open it.
async fn print_link(daemon: &Daemon) -> Result<()> {
    let SignInLink { path, .. } = daemon.post(&["sign-in-links"], json!({})).await?;
    eprintln!("Open this link within ten minutes. It signs one browser in, as the owner:");
    println!("{}", daemon.url.join(&path)?);
    Ok(())
}

async fn list_sign_ins(daemon: &Daemon) -> Result<()> {
    let sign_ins: Vec<SignIn> = daemon.get(&["sign-ins"], &[]).await?;
    if sign_ins.is_empty() {
        eprintln!("No browser is signed in.");
    }
    for SignIn { id, browser, created_at, expires_at, .. } in sign_ins {
        let (since, until) = (created_at.strftime("%F %R UTC"), expires_at.strftime("%F"));
        println!("{id}\tsince {since}\tuntil {until}\t{browser}");
    }
    Ok(())
}

async fn sign_out(daemon: &Daemon, id: &str) -> Result<()> {
    // A URL drops a segment such as `.`, which would leave the route that ends every sign-in.
    ensure!(
        !id.is_empty() && id.chars().all(|it| it.is_ascii_hexdigit()),
        "{id:?} is not the id of a sign-in; give one that `tenax dashboard sign-ins` shows, or --all"
    );
    daemon.delete(&["sign-ins", id]).await?;
    println!("That browser is signed out.");
    Ok(())
}

async fn sign_out_all(daemon: &Daemon) -> Result<()> {
    daemon.delete(&["sign-ins"]).await?;
    println!("Every browser is signed out.");
    Ok(())
}
