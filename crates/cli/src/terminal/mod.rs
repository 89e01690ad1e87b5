//! `tenax` and `tenax goal`: a chat whose address is the folder that it works in.

mod attach;
pub mod changes;
mod goal;
mod in_process;
mod remote;

use std::process::ExitCode;

use anyhow::{Context, Result};
use serde_json::json;
use tenax_config::Installation;
use tenax_core::ids::ChatKey;
use tenax_http::api::Session;
use tenax_terminal::{Connection, Options, chat_in_folder, chat_in_workspace, terms};
use tenax_tools::{SandboxError, Tools, ToolsError};
use tokio::signal::unix::SignalKind;

pub use self::attach::attach;
pub use self::goal::GoalArguments;
use self::in_process::InProcess;
pub use self::remote::Remote;
use crate::daemon::Daemon;
use crate::reload::{Platforms, Reloader};
use crate::shutdown::{self, GRACE};
use crate::wiring;

pub enum Mode {
    Chat,
    Attached { greeting: String },
    Goal(GoalArguments),
}

pub async fn open(installation: &Installation, mode: Mode) -> Result<ExitCode> {
    let tools = installation.tools()?;
    let chat = chat_here(&tools)?;
    if let Some(daemon) = Daemon::find(installation).await? {
        daemon.post::<Session>(&["sessions"], json!({ "chat": chat })).await?;
        let ended = converse(installation, &Remote::open(installation, &chat).await?, &mode).await?;
        if let Mode::Goal(arguments) = &mode {
            arguments.write_receipt(async || daemon.get(&["chats", &chat.to_string()], &[]).await).await?;
        }
        return Ok(ended);
    }
    let here = std::env::current_dir().ok().and_then(|here| tools.in_workspace(&here).ok());
    let here = here.unwrap_or_else(|| tools.clone());
    here.try_workspace().await;
    here.limitations().iter().for_each(|limitation| eprintln!("Warning: {limitation}"));
    drop(here);
    let only = chat.clone();
    let local_chats = Box::new(move |chat: &ChatKey| terms(chat).filter(|_| *chat == only));
    let store = wiring::open_store(installation).await?;
    let mut reloader = Reloader::new(installation, wiring::models(installation).await?, Platforms::None)?;
    let gateway =
        wiring::gateway_with(installation, reloader.models(), store, tools, Vec::new(), local_chats)?;
    let reload_requests = gateway.reload_requests();
    gateway.keep_tidy(installation.config.retention);
    let conversation = async {
        let ended = converse(installation, &InProcess::open(&gateway, chat.clone()).await?, &mode).await?;
        if let Mode::Goal(arguments) = &mode {
            let session = async || {
                Ok(gateway.records().current_session(&chat).await?.context("the session is gone")?.into())
            };
            arguments.write_receipt(session).await?;
        }
        Ok(ended)
    };
    let ended = tokio::select! {
        ended = conversation => ended,
        never = reloader.serve(&gateway, reload_requests) => match never {},
        failure = gateway.failed() => Err(failure.into()),
    };
    gateway.stop(GRACE).await;
    ended
}

fn chat_here(tools: &Tools) -> Result<ChatKey> {
    let here = std::env::current_dir().context("the current folder can't be used; change to another")?;
    match tools.in_workspace(&here) {
        Ok(tools) => {
            let path = tools.folder().to_str().context("this folder's name is not UTF-8; work in another")?;
            Ok(chat_in_folder(path))
        }
        Err(ToolsError::Sandbox(SandboxError::HoldsHome { .. })) => {
            eprintln!(
                "This folder holds Tenax's own files, so the agent works in {}.",
                tools.folder().display()
            );
            Ok(chat_in_workspace())
        }
        Err(error) => Err(error.into()),
    }
}

async fn converse(
    installation: &Installation,
    connection: &impl Connection,
    mode: &Mode,
) -> Result<ExitCode> {
    let ended = shutdown::any_of([SignalKind::terminate(), SignalKind::hangup()])?;
    let conversation = async {
        let greeting = match mode {
            Mode::Goal(arguments) => return tenax_terminal::run_goal(connection, &arguments.brief()).await,
            Mode::Chat => "Write a message, or give a goal with /goal. /help lists the commands.",
            Mode::Attached { greeting } => greeting,
        };
        let options = Options { history: installation.home.history_file(), greeting: greeting.to_owned() };
        tenax_terminal::chat(connection, options).await.map(|()| true)
    };
    let succeeded = tokio::select! {
        succeeded = conversation => succeeded?,
        () = ended => false,
    };
    Ok(if succeeded { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
