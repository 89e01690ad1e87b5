//! The chat without a prompt, for a pipe: each line of input is one message.

use std::io::{self, BufRead, Read, Write};

use tenax_core::inbound::MAX_MESSAGE_BYTES;
use tokio::signal::unix::Signal;
use tokio::sync::mpsc;

use crate::Error;
use crate::chat::means_leave;
use crate::connection::{Connection, LINGER};
use crate::printer::Printer;
use crate::transcript::Activity;

/// Reads on a thread of its own, because the runtime would wait for a blocked read before it ends.
pub(crate) fn stdin_lines() -> mpsc::Receiver<io::Result<String>> {
    let (sender, lines) = mpsc::channel(1);
    std::thread::spawn(move || lines_of(io::stdin().lock()).try_for_each(|line| sender.blocking_send(line)));
    lines
}

/// Reads lines as [`BufRead::lines`] does, but gives up on one that is too long for a message.
fn lines_of(mut input: impl BufRead) -> impl Iterator<Item = io::Result<String>> {
    std::iter::from_fn(move || {
        let room = MAX_MESSAGE_BYTES + "\r\n".len();
        let line = input.by_ref().take(room as u64).split(b'\n').next()?;
        Some(line.and_then(|mut line| {
            line.pop_if(|last| *last == b'\r');
            if line.len() > MAX_MESSAGE_BYTES {
                return Err(io::Error::other("a line is over 1 MB; put it in a file, and name that"));
            }
            String::from_utf8(line).map_err(|_| io::Error::other("it is not UTF-8 text"))
        }))
    })
}

/// Ends when the input is over and the work is done.
pub(crate) async fn converse(
    connection: &impl Connection,
    mut input: mpsc::Receiver<io::Result<String>>,
    mut printer: Printer<impl Write>,
    mut interrupts: Signal,
) -> Result<(), Error> {
    let (mut input_over, mut answered, mut denied) = (false, true, false);
    loop {
        let activity = printer.activity();
        let settled = input_over && answered;
        let text = tokio::select! {
            update = connection.next() => {
                printer.show(update.ok_or(Error::Closed)?)?;
                answered = true;
                denied &= printer.activity() == Activity::AwaitingApproval;
                continue;
            }
            line = input.recv(), if answered && !input_over => {
                let line = line.transpose().map_err(Error::Input)?;
                match line.as_deref().map(|line| line.trim_start_matches('\u{feff}').trim()) {
                    Some("") => continue,
                    Some(text) if !means_leave(text) => text.to_owned(),
                    _ => {
                        input_over = true;
                        continue;
                    }
                }
            }
            () = tokio::time::sleep(LINGER), if settled && activity == Activity::Idle => return Ok(()),
            // No line is left that could answer the request.
            () = async {}, if settled && activity == Activity::AwaitingApproval && !denied => {
                denied = true;
                "/deny".to_owned()
            }
            _ = interrupts.recv() => match activity {
                Activity::Idle => return Ok(()),
                _ => "/stop".to_owned(),
            },
        };
        connection.send(text).await.map_err(Error::Connection)?;
        answered = false;
    }
}

#[cfg(test)]
mod tests {
    use tokio::signal::unix::{SignalKind, signal};

    use super::*;
    use crate::look::Look;
    use crate::scripted::{BEGAN, IDLE, QUEUED, Scripted, notice, reply, request};

    async fn run(gateway: &Scripted, input: &str) -> String {
        let (sender, lines) = mpsc::channel(16);
        input.lines().for_each(|line| sender.try_send(Ok(line.to_owned())).unwrap());
        drop(sender);
        let mut output = Vec::new();
        let printer = Printer::new(&mut output, Look::default(), None);
        converse(gateway, lines, printer, signal(SignalKind::user_defined1()).unwrap()).await.unwrap();
        assert!(gateway.heard_all());
        String::from_utf8(output).unwrap()
    }

    #[tokio::test]
    async fn each_line_is_sent_and_the_end_of_input_waits_for_the_work() {
        let gateway = Scripted::new([
            ("hi", vec![QUEUED, BEGAN]),
            ("/status", vec![notice("Busy."), reply("Hello."), IDLE]),
        ]);
        assert_eq!(run(&gateway, "\u{feff}hi\r\n\n/status\n/QUIT\nnever sent").await, "Busy.\n\nHello.\n");
    }

    #[test]
    fn a_line_is_read_only_as_far_as_a_message_may_go() {
        let longest = "a".repeat(MAX_MESSAGE_BYTES);
        let lines: Vec<_> = lines_of(format!("{longest}\r\n\nb").as_bytes()).map(Result::unwrap).collect();
        assert_eq!(lines, [&longest, "", "b"]);
        let endless = lines_of(io::BufReader::new(io::repeat(b'a'))).next().unwrap();
        assert!(endless.unwrap_err().to_string().contains("over 1 MB"));
    }

    #[tokio::test]
    async fn input_that_starts_no_work_ends_too() {
        assert_eq!(run(&Scripted::new([]), "").await, "");
        assert_eq!(run(&Scripted::new([("/help", vec![notice("Help.")])]), "/help").await, "Help.\n");
    }

    #[tokio::test]
    async fn each_request_after_the_last_line_is_denied_once() {
        let gateway = Scripted::new([
            ("go", vec![QUEUED, BEGAN, request("rm a?")]),
            ("/deny", vec![notice("Denied."), BEGAN, request("rm b?")]),
            ("/deny", vec![notice("Denied."), BEGAN, reply("I left them."), IDLE]),
        ]);
        assert!(run(&gateway, "go").await.ends_with("I left them.\n"));
    }
}
