//! Asking on a terminal, or else taking one line of standard input for each answer.

use std::fmt::Display;
use std::io::{self, BufRead, IsTerminal, Read};

use anyhow::{Context, Result, anyhow, ensure};
use inquire::{Confirm, InquireError, Password, PasswordDisplayMode, Text};
use tenax_terminal::printable;

const LONGEST_ANSWER: usize = 16 << 10;

/// Whether somebody is there to try again.
pub fn is_attended() -> bool {
    io::stdin().is_terminal()
}

/// For a text that has words from a service in it.
pub fn say(text: impl Display) {
    println!("{}", printable(&text.to_string()));
}

pub fn list(steps: &[impl Display]) {
    println!();
    steps.iter().zip(1..).for_each(|(step, number)| say(format_args!("{number}. {step}")));
    println!();
}

/// `None` at the end of the input. It blocks, which the gateway's tasks on other threads don't mind.
pub fn ask(label: &str, help_message: Option<&str>) -> Result<Option<String>> {
    answer(label, |prompt| Text { help_message, ..Text::new(prompt) }.prompt())
}

pub fn ask_secret(label: &str, help_message: Option<&str>) -> Result<Option<String>> {
    answer(label, |prompt| {
        let question = Password { help_message, ..Password::new(prompt) };
        question.without_confirmation().with_display_mode(PasswordDisplayMode::Masked).prompt()
    })
}

/// Yes, if nobody is there.
pub fn confirm(question: &str, default: bool) -> Result<bool> {
    Ok(!is_attended() || Confirm::new(question).with_default(default).prompt().map_err(explain)?)
}

fn answer(label: &str, prompt: impl FnOnce(&str) -> Result<String, InquireError>) -> Result<Option<String>> {
    let label = format!("{label}:");
    let mut line = String::new();
    if is_attended() {
        line = prompt(&label).map_err(explain)?;
    } else {
        println!("{label}");
        let read = io::stdin().lock().take(LONGEST_ANSWER as u64 + 1).read_line(&mut line);
        if read.context("standard input can't be read as text")? == 0 {
            return Ok(None);
        }
    }
    ensure!(line.len() <= LONGEST_ANSWER, "that answer is over 16 kB; was the right thing pasted?");
    Ok(Some(line.trim_start_matches('\u{feff}').trim().to_owned()))
}

fn explain(error: InquireError) -> anyhow::Error {
    match error {
        InquireError::OperationCanceled | InquireError::OperationInterrupted => {
            anyhow!("setup was broken off")
        }
        other => other.into(),
    }
}
