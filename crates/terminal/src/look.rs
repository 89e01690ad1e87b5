//! How much an output can show: styles, and lines of what width.

use std::io::IsTerminal;

use nu_ansi_term::{Color, Style};
use textwrap::core::display_width;
use textwrap::{Options, WordSplitter};

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Look {
    pub styled: bool,
    /// `None` for a file or a pipe, whose lines are never wrapped.
    pub columns: Option<usize>,
}

pub(crate) fn accent() -> Style {
    Color::Cyan.normal()
}

pub(crate) fn faint() -> Style {
    Style::new().dimmed()
}

/// Returns whether `stream` is a terminal that understands escape sequences.
pub(crate) fn is_screen(stream: &impl IsTerminal) -> bool {
    stream.is_terminal() && std::env::var_os("TERM").is_none_or(|term| term != "dumb")
}

/// Returns one column less than the window has, since a cursor behind the last column is in no certain place.
pub(crate) fn screen_columns() -> usize {
    match crossterm::terminal::size() {
        Ok((columns @ 2.., _)) => usize::from(columns) - 1,
        // A serial line, or a pseudo-terminal that nobody gave a size, reports 0.
        _ => 79,
    }
}

impl Look {
    pub fn of(stream: &impl IsTerminal) -> Self {
        if !is_screen(stream) {
            return Self::default();
        }
        let styled = std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
        Self { styled, columns: Some(screen_columns()) }
    }

    pub fn paint(self, style: Style, text: &str) -> String {
        if self.styled && !text.is_empty() { style.paint(text).to_string() } else { text.to_owned() }
    }

    /// Wraps between words, with later rows under the end of `lead`.
    pub fn wrap(self, lead: &str, text: &str) -> Vec<String> {
        let Some(columns) = self.columns else { return vec![format!("{lead}{text}")] };
        let hanging = " ".repeat(display_width(lead).min(columns / 2));
        // A long URL or path is left for the terminal to break, so that it can be copied whole.
        let unspaced_script =
            text.split(' ').any(|word| !word.is_ascii() && display_width(word) > columns / 2);
        let options = Options::new(columns)
            .initial_indent(lead)
            .subsequent_indent(&hanging)
            .word_splitter(WordSplitter::NoHyphenation)
            .break_words(unspaced_script);
        textwrap::wrap(text, options).into_iter().map(String::from).collect()
    }

    /// Breaks `line` so that the terminal never has to, for text that will be drawn over.
    pub fn rows(self, line: &str) -> Vec<String> {
        let columns = self.columns.unwrap_or(usize::MAX);
        textwrap::wrap(&line.replace('\t', "    "), columns).into_iter().map(String::from).collect()
    }
}
