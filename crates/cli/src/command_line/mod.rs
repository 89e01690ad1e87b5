//! The commands and their options, from which come the help and the shells' completions.

pub mod examples;

use std::net::SocketAddr;

use clap::{CommandFactory, Parser, Subcommand};
use clap_complete::Shell;
use tenax_core::ids::ChatKey;

use crate::{dashboard, import, judge_eval, login, maintenance, service, setup, terminal};

/// An LLM agent that you can give a goal and walk away from. Without a command it opens a chat,
/// working in the current folder.
#[derive(Parser)]
#[command(name = "tenax", version, after_help = examples::TENAX)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Option<Command>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run the daemon, with every platform that has its credentials
    Serve {
        /// Listen here, whatever http.listen says
        #[arg(long, value_name = "IP:PORT")]
        listen: Option<SocketAddr>,
    },
    /// Work on one goal in the current folder; exit with 0 only if it is achieved
    #[command(after_help = examples::GOAL)]
    Goal(terminal::GoalArguments),
    /// Follow and steer any chat of the running daemon, such as one that you began on your phone
    Attach {
        /// A chat's key, such as telegram:12345, or words from its key or its title. By default it asks
        chat: Vec<String>,
    },
    /// Print what the last goal or turn has changed in the current folder
    Diff {
        /// A turn's number, as `tenax rollback` lists it
        #[arg(allow_negative_numbers = true)]
        turn: Option<String>,
    },
    /// List the turns that changed the current folder, or put its files back as they were before one
    #[command(after_help = examples::ROLLBACK)]
    Rollback {
        /// `last`, `all` for the whole goal, or a turn's number
        #[arg(allow_negative_numbers = true)]
        target: Option<String>,
        /// Only these, even if somebody else has changed them since
        paths: Vec<String>,
        /// Go ahead although the repository's HEAD has moved
        #[arg(long)]
        confirm: bool,
    },
    /// Send the running daemon a message or a command, and print what comes of it
    #[command(after_help = examples::SEND)]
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
        /// Print the platforms and the counts as JSON
        #[arg(long)]
        json: bool,
    },
    /// Have the running daemon take up changed settings, keys, skills and platforms, while its work goes on
    Reload,
    /// Test the config, the database, the models, the platforms, MCP servers and the sandbox, and give each fault's cure
    Doctor,
    /// Connect a platform, step by step, and pair yourself there
    Setup(setup::Arguments),
    /// Sign in to a ChatGPT plan or to an MCP server; the browser may be on another machine
    Login(login::Arguments),
    /// Delete a login, and have its tokens revoked
    Logout {
        /// `chatgpt`, or the name of an MCP server
        name: String,
    },
    /// Have systemd or launchd keep the daemon running
    #[command(subcommand)]
    Service(service::Command),
    /// Print a link that signs one browser in to the running daemon's dashboard, or list and end sign-ins
    Dashboard {
        #[command(subcommand)]
        command: Option<dashboard::Command>,
    },
    /// Let in the person whom the bot gave this code, as a member
    Pair {
        code: String,
        /// Make them an owner, who reaches all that you do. The first person to be admitted is always one
        #[arg(long)]
        owner: bool,
    },
    /// Bring over what another program holds
    #[command(subcommand)]
    Import(import::Source),
    /// Measure the models that judge and review goals
    #[command(subcommand)]
    Judge(JudgeCommand),
    #[command(flatten)]
    Maintenance(maintenance::Command),
    /// Print the script with which a shell completes these commands
    #[command(after_help = examples::COMPLETIONS)]
    Completions {
        #[arg(ignore_case = true)]
        shell: Shell,
    },
}

#[derive(Subcommand)]
pub enum JudgeCommand {
    /// Have them judge and review cases whose answers are known, and print how often they are wrong
    Eval {
        /// Measure only this
        #[arg(long, value_enum)]
        only: Option<judge_eval::Part>,
        /// Show the judge only the agent's reply, and not what the tools returned
        #[arg(long)]
        no_evidence: bool,
    },
}

pub fn print_completions(shell: Shell) {
    // The generator would panic on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "tenax", &mut script);
    print!("{}", String::from_utf8_lossy(&script));
}
