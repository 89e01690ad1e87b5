//! The `tenax` program: its command line, and the wiring of all the other crates.
//!
//! It may depend on any crate, and none depends on it. Its features choose the platforms of `tenax-config`.

// Unlike those of `std`, these don't panic when their reader has gone, as in `tenax doctor | head -1`.
#[macro_use(eprintln, print, println)]
extern crate anstream;

mod adapters;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod allocator;
mod command_line;
mod daemon;
mod dashboard;
mod doctor;
mod first_run;
mod import;
mod judge_eval;
mod log_queue;
mod logging;
mod login;
mod maintenance;
mod models;
mod pair;
mod reload;
mod send;
mod serve;
mod service;
mod setup;
mod shutdown;
mod status;
mod terminal;
mod wiring;

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use tenax_config::Installation;
use tenax_tools::document_reader;
use tokio::runtime::Builder;

use crate::command_line::{Arguments, Command, JudgeCommand};
use crate::terminal::Mode;

pub fn run() -> ExitCode {
    if std::env::args_os().nth(1).is_some_and(|first| first == document_reader::COMMAND) {
        return document_reader::main();
    }
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    allocator::configure();
    let Arguments { command } = Arguments::parse();
    // Otherwise `println!` would drop control characters, such as those in an export.
    anstream::ColorChoice::Always.write_global();
    tenax_net::choose_cryptography();
    let _log = log_queue::FlushOnDrop;
    let mut runtime = match command {
        // It mostly waits, and a second thread costs more in wake-ups than it takes off the first.
        Some(Command::Serve { .. }) => Builder::new_current_thread(),
        // These may block on the keyboard while a gateway runs.
        _ => Builder::new_multi_thread(),
    };
    let ended = runtime.enable_all().build().map_err(Into::into).and_then(|runtime| {
        let ended = runtime.block_on(dispatch(command));
        // A thread that reads the keyboard would never end.
        runtime.shutdown_background();
        ended
    });
    ended.unwrap_or_else(|error| {
        log_queue::Writer.write_all(format!("tenax: {error:#}\n").as_bytes()).ok();
        ExitCode::FAILURE
    })
}

async fn dispatch(command: Option<Command>) -> Result<ExitCode> {
    let (found, created) = (Installation::find, Installation::find_or_create);
    match command {
        None => return terminal::open(&created()?, Mode::Chat).await,
        Some(Command::Goal(arguments)) => return terminal::open(&created()?, Mode::Goal(arguments)).await,
        Some(Command::Attach { chat }) => return terminal::attach(&found()?, &chat.join(" ")).await,
        Some(Command::Diff { turn }) => terminal::changes::diff(&found()?, turn).await?,
        Some(Command::Rollback { target, paths, confirm }) => {
            terminal::changes::roll_back(&found()?, target, paths, confirm).await?
        }
        Some(Command::Serve { listen }) => serve::serve(&created()?, listen).await?,
        Some(Command::Reload) => reload::run().await?,
        Some(Command::Doctor) => return doctor::run(created()).await,
        Some(Command::Setup(arguments)) => setup::run(created()?, arguments).await?,
        Some(Command::Login(arguments)) => login::sign_in(&created()?, arguments).await?,
        Some(Command::Logout { name }) => login::sign_out(&found()?, &name).await?,
        Some(Command::Service(command)) => service::run(command).await?,
        Some(Command::Status { json }) => return status::status(&found()?, json).await,
        Some(Command::Send { chat, no_wait, text }) => {
            return send::send(&found()?, &chat, &text, no_wait).await;
        }
        Some(Command::Dashboard { command }) => dashboard::run(&found()?, command).await?,
        Some(Command::Pair { code, owner }) => pair::pair(&found()?, &code, owner).await?,
        Some(Command::Import(source)) => import::run(found()?, source).await?,
        Some(Command::Judge(JudgeCommand::Eval { only, no_evidence })) => {
            judge_eval::evaluate(&created()?, only, !no_evidence).await?;
        }
        Some(Command::Completions { shell }) => command_line::print_completions(shell),
        Some(Command::Maintenance(command)) => maintenance::run(&found()?, command).await?,
    }
    Ok(ExitCode::SUCCESS)
}
