//! The `tenax` program: its command line, its settings, and the wiring of all the other crates.

mod adapters;
mod config;
mod daemon;
mod dashboard;
mod doctor;
mod first_run;
mod home;
mod import;
mod installation;
mod judge_eval;
mod logging;
mod pair;
mod send;
mod serve;
mod service;
mod setup;
mod shutdown;
mod status;
mod terminal;
mod upkeep;

use std::net::SocketAddr;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};
use tenax_core::ids::ChatKey;

use crate::installation::Installation;
use crate::terminal::Mode;

/// An LLM agent that you can give a goal and walk away from. Without a command it opens a chat,
/// working in the current folder.
#[derive(Parser)]
#[command(
    name = "tenax",
    version,
    after_help = "Settings and state are in $TENAX_HOME, by default ~/.tenax."
)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Run the daemon, with every platform that has its credentials
    Serve {
        /// Listen here, whatever http.listen says
        #[arg(long, value_name = "IP:PORT")]
        listen: Option<SocketAddr>,
    },
    /// Work on one goal in the current folder; exit with 0 only if it is achieved
    Goal {
        #[arg(required = true, trailing_var_arg = true)]
        text: Vec<String>,
    },
    /// Send the running daemon a message or a command, and print what comes of it
    Send {
        /// A chat on a platform, such as telegram:12345, gets the reply itself
        #[arg(long, default_value = "api:cli", value_parser = |text: &str| ChatKey::try_from(text.to_owned()))]
        chat: ChatKey,
        /// Leave as soon as it is stored
        #[arg(long)]
        no_wait: bool,
        /// By default, standard input
        #[arg(trailing_var_arg = true)]
        text: Vec<String>,
    },
    /// Show the running daemon's platforms and goals; exit with 0 only if all platforms are connected
    Status {
        #[arg(long)]
        json: bool,
    },
    /// Test the config, the database, the models, the platforms and the sandbox, and give each fault's cure
    Doctor,
    /// Connect a platform, step by step, and pair yourself there
    Setup(setup::Arguments),
    /// Have systemd or launchd keep the daemon running
    #[command(subcommand)]
    Service(service::Command),
    /// Print a link that signs one browser in to the running daemon's dashboard
    Dashboard,
    /// Let in the person whom the bot gave this code
    Pair { code: String },
    /// Bring over what another program holds
    #[command(subcommand)]
    Import(import::Source),
    /// Measure the model that judges goals
    #[command(subcommand)]
    Judge(JudgeCommand),
    #[command(flatten)]
    Upkeep(upkeep::Command),
}

#[derive(Subcommand)]
enum JudgeCommand {
    /// Have it judge cases whose answers are known, and print how often it is wrong
    Eval {
        /// Show it only the agent's reply, and not what the tools returned
        #[arg(long)]
        no_evidence: bool,
    },
}

pub fn run() -> ExitCode {
    let Arguments { command } = Arguments::parse();
    tenax_net::choose_cryptography();
    let ended = tokio::runtime::Runtime::new().map_err(Into::into).and_then(|runtime| {
        let ended = runtime.block_on(carry_out(command));
        // A thread that reads the keyboard would never end.
        runtime.shutdown_background();
        ended
    });
    ended.unwrap_or_else(|error| {
        eprintln!("tenax: {error:#}");
        ExitCode::FAILURE
    })
}

async fn carry_out(command: Option<Command>) -> Result<ExitCode> {
    let installation = Installation::find();
    match command {
        None => return terminal::open(&installation?, Mode::Chat).await,
        Some(Command::Goal { text }) => {
            return terminal::open(&installation?, Mode::Goal(text.join(" "))).await;
        }
        Some(Command::Serve { listen }) => serve::serve(&installation?, listen).await?,
        Some(Command::Doctor) => return doctor::examine(installation).await,
        Some(Command::Setup(arguments)) => setup::run(installation?, arguments).await?,
        Some(Command::Service(command)) => service::run(&installation?, command).await?,
        Some(Command::Status { json }) => return status::status(&installation?, json).await,
        Some(Command::Send { chat, no_wait, text }) => {
            send::send(&installation?, &chat, &text, no_wait).await?
        }
        Some(Command::Dashboard) => dashboard::print_link(&installation?).await?,
        Some(Command::Pair { code }) => pair::pair(&installation?, &code).await?,
        Some(Command::Import(source)) => import::run(installation?, source).await?,
        Some(Command::Judge(JudgeCommand::Eval { no_evidence })) => {
            judge_eval::evaluate(&installation?, !no_evidence).await?;
        }
        Some(Command::Upkeep(command)) => upkeep::run(&installation?, command).await?,
    }
    Ok(ExitCode::SUCCESS)
}
