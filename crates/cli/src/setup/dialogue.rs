//! Asking on a terminal, or else taking one line of standard input for each answer.

use std::fmt::Display;
use std::io::{self, BufRead, IsTerminal, Read};

use anyhow::{Context, Result, anyhow, ensure};
use inquire::{Confirm, InquireError, Password, PasswordDisplayMode, Text};
use tenax_terminal::printable;

const LONGEST_ANSWER: usize = 16 << 10;

/// Returns whether a person is at the terminal, who could try again.
pub fn is_interactive() -> bool {
    io::stdin().is_terminal()
}

/// Prints a text that may hold words from a service, with its control characters made visible.
pub fn say(text: impl Display) {
    println!("{}", printable(&text.to_string()));
}

pub fn list(steps: &[impl Display]) {
    println!();
    steps.iter().zip(1..).for_each(|(step, number)| say(format_args!("{number}. {step}")));
    println!();
}

/// Asks for a line, and returns `None` at the end of the input. It blocks, which is harmless because the
/// gateway's tasks run on other threads.
pub fn ask(label: &str, help_message: Option<&str>) -> Result<Option<String>> {
    answer(label, |prompt| Text { help_message, ..Text::new(prompt) }.prompt())
}

pub fn ask_secret(label: &str, help_message: Option<&str>) -> Result<Option<String>> {
    answer(label, |prompt| {
        let question = Password { help_message, ..Password::new(prompt) };
        question.without_confirmation().with_display_mode(PasswordDisplayMode::Masked).prompt()
    })
}

/// Asks for a yes or a no. Without a terminal the answer is yes.
pub fn confirm(question: &str, default: bool) -> Result<bool> {
    Ok(!is_interactive() || Confirm::new(question).with_default(default).prompt().map_err(explain)?)
}

fn answer(label: &str, prompt: impl FnOnce(&str) -> Result<String, InquireError>) -> Result<Option<String>> {
    let label = format!("{label}:");
    let mut line = String::new();
    if is_interactive() {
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
