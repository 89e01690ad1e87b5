//! `tenax send`: one message to the running daemon, for scripts.

use std::io::{self, Read};

use anyhow::{Context, Result, bail, ensure};
use serde_json::json;
use tenax_config::Installation;
use tenax_core::command::Command;
use tenax_core::ids::{ApprovalId, ChatKey};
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
) -> Result<()> {
    let daemon = Daemon::require(installation).await?;
    let text = if words.is_empty() { read_input()? } else { words.join(" ") };
    let is_local = local_terms(chat).is_some();
    let follower = if is_local && !no_wait { Some(Remote::open(installation, chat).await?) } else { None };
    let asked = match &follower {
        Some(follower) => follower.open_request().await?,
        None => None,
    };
    let receipt: Receipt =
        daemon.post(&["chats", &chat.to_string(), "messages"], json!({ "text": text })).await?;
    let still_open = receipt.session.approval.as_ref().map(|approval| ApprovalId(approval.id));
    match follower {
        Some(follower) if receipt.made_work => {
            if let Some(answered) = asked.filter(|_| asked != still_open) {
                skip_past_request(&follower, answered).await;
            }
            print_until_idle(&follower).await
        }
        Some(follower) if matches!(Command::parse(&text), Some(Command::Search(_))) => {
            print_answer(&follower).await
        }
        _ => {
            receipt.answers.iter().for_each(|answer| println!("{}", printable(answer)));
            Ok(())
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

/// Prints the answer to a search, which comes after its receipt.
async fn print_answer(chat: &Remote) -> Result<()> {
    while let Some(update) = chat.next().await {
        if let Update::Piece(Piece { kind: Kind::Notice(NoticeKind::Found), text, .. }) = update {
            println!("{}", printable(&text));
            return Ok(());
        }
    }
    bail!("the daemon has stopped. Start it, and search again")
}

/// Drops the chat's updates up to the end of a request for approval. A chat is followed from the beginning of its
/// open turn, and whoever answers the request has seen that much already.
async fn skip_past_request(chat: &impl Connection, request: ApprovalId) {
    while let Some(update) = chat.next().await {
        if matches!(update, Update::Piece(piece) if piece.kind == Kind::Request(request)) {
            return;
        }
    }
}

/// Prints the chat's messages until it is idle or asks for approval, which the next `tenax send` can answer.
async fn print_until_idle(chat: &Remote) -> Result<()> {
    let mut has_spoken = false;
    while let Some(update) = chat.next().await {
        match update {
            Update::Piece(piece) => {
                println!("{}", printable(&piece.text));
                has_spoken = true;
                if let Kind::Request(request) = piece.kind
                    && chat.open_request().await? == Some(request)
                {
                    return Ok(());
                }
            }
            Update::Progress(Progress::Idle) if has_spoken => return Ok(()),
            Update::Progress(_) => {}
        }
    }
    bail!("the daemon has stopped. It has the message, and goes on at its next start")
}

#[cfg(test)]
mod tests {
    use std::collections::VecDeque;

    use async_trait::async_trait;
    use parking_lot::Mutex;
    use tenax_core::ids::PieceId;
    use tenax_terminal::{ConnectionError, Standing};

    use super::*;

    /// A chat that gives out these updates, and then ends.
    struct Replay(Mutex<VecDeque<Update>>);

    #[async_trait]
    impl Connection for Replay {
        async fn send(&self, _: String) -> Result<bool, ConnectionError> {
            Ok(true)
        }

        async fn next(&self) -> Option<Update> {
            self.0.lock().pop_front()
        }

        async fn goal(&self) -> Result<Standing, ConnectionError> {
            Ok(Standing::Stopped)
        }
    }

    #[tokio::test]
    async fn the_open_turn_is_skipped_up_to_the_end_of_the_request_that_was_answered() {
        let piece = |kind, text: &str| {
            Update::Piece(Piece { id: PieceId(1), text: text.into(), kind, silent: false })
        };
        let answer = piece(Kind::Notice(NoticeKind::Info), "Approved");
        let chat = Replay(Mutex::new(VecDeque::from([
            piece(Kind::Request(ApprovalId(1)), "An earlier request"),
            piece(Kind::Notice(NoticeKind::Info), "The first half of a long request"),
            piece(Kind::Request(ApprovalId(2)), "Its second half"),
            answer.clone(),
        ])));
        skip_past_request(&chat, ApprovalId(2)).await;
        assert_eq!(chat.next().await, Some(answer));
    }
}
