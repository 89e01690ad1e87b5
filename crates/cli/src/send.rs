//! `tenax send`: one message to the running daemon, for scripts.

use std::io::{self, Read};
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use serde_json::json;
use tenax_config::Installation;
use tenax_core::command::Command;
use tenax_core::ids::{ApprovalId, ChatKey, PieceId};
use tenax_core::inbound::MAX_MESSAGE_BYTES;
use tenax_core::outbound::{Kind, NoticeKind, Piece, Progress, Update};
use tenax_http::api::Receipt;
use tenax_terminal::{Connection, printable};

use crate::daemon::Daemon;
use crate::serve::local_terms;
use crate::terminal::Remote;

pub async fn send(
    installation: &Installation,
    chat: &ChatKey,
    words: &[String],
    no_wait: bool,
) -> Result<ExitCode> {
    let daemon = Daemon::require(installation).await?;
    let text = if words.is_empty() { read_input()? } else { words.join(" ") };
    let is_local = local_terms(chat).is_some();
    let follower = if is_local && !no_wait { Some(Remote::open(installation, chat).await?) } else { None };
    let receipt: Receipt =
        daemon.post(&["chats", &chat.to_string(), "messages"], json!({ "text": text })).await?;
    // A chat is followed from the beginning of its open turn, so what comes first may answer other messages.
    let cursor = PieceId(receipt.cursor);
    let request = receipt.session.approval.as_ref().map(|approval| Kind::Request(ApprovalId(approval.id)));
    match follower {
        Some(follower) if receipt.made_work => {
            print_until_idle(&follower, |piece| piece.id > cursor || Some(piece.kind) == request).await
        }
        Some(follower) if matches!(Command::parse(&text), Some(Command::Search(_) | Command::Diff(_))) => {
            print_answer(&follower, cursor).await
        }
        _ => {
            receipt.answers.iter().for_each(|answer| println!("{}", printable(answer)));
            Ok(ExitCode::SUCCESS)
        }
    }
}

fn read_input() -> Result<String> {
    let mut bytes = Vec::new();
    let limit = MAX_MESSAGE_BYTES as u64 + 1;
    io::stdin().take(limit).read_to_end(&mut bytes).context("standard input can't be read")?;
    let cure = "put it in a file in the workspace, and send its name";
    ensure!(bytes.len() <= MAX_MESSAGE_BYTES, "standard input is over 1 MB; {cure}");
    String::from_utf8(bytes).ok().with_context(|| format!("standard input is not UTF-8 text; {cure}"))
}

/// Prints `piece`, and returns the exit status that it stands for. A refusal is printed as an error.
fn print_piece(piece: &Piece) -> ExitCode {
    let text = printable(&piece.text);
    if piece.kind == Kind::Notice(NoticeKind::Refusal) {
        eprintln!("tenax: {text}");
        return ExitCode::FAILURE;
    }
    println!("{text}");
    if piece.kind == Kind::Notice(NoticeKind::Warning) { ExitCode::FAILURE } else { ExitCode::SUCCESS }
}

/// Prints the answer to `/search` or `/diff`, which comes after its receipt and needs no turn.
async fn print_answer(chat: &Remote, cursor: PieceId) -> Result<ExitCode> {
    while let Some(update) = chat.next().await {
        if let Update::Piece(piece) = update
            && piece.id > cursor
            && matches!(piece.kind, Kind::Notice(NoticeKind::Found | NoticeKind::Refusal))
        {
            return Ok(print_piece(&piece));
        }
    }
    bail!("the daemon has stopped. Start it, and send the command again")
}

/// Prints the wanted messages until the chat is idle or asks for approval, which the next `tenax send` can answer.
/// The last message decides the exit status, because a refusal or a failure is the last thing that a turn reports.
async fn print_until_idle(chat: &Remote, is_wanted: impl Fn(&Piece) -> bool) -> Result<ExitCode> {
    let mut status = None;
    while let Some(update) = chat.next().await {
        match update {
            Update::Piece(piece) if is_wanted(&piece) => {
                status = Some(print_piece(&piece));
                if let Kind::Request(request) = piece.kind
                    && chat.open_request().await? == Some(request)
                {
                    return Ok(ExitCode::SUCCESS);
                }
            }
            Update::Progress(Progress::Idle) => {
                if let Some(status) = status {
                    return Ok(status);
                }
            }
            _ => {}
        }
    }
    bail!("the daemon has stopped. It has the message, and goes on at its next start")
}
