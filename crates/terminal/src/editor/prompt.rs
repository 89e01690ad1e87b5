//! What reedline draws: finished lines above the prompt, and the live rows inside it.

use std::borrow::Cow;
use std::io;
use std::sync::Arc;
use std::time::Instant;

use nu_ansi_term::Color;
use parking_lot::Mutex;
use reedline::{
    ExternalOutput, PromptEditMode, PromptHistorySearch, PromptHistorySearchStatus, RepaintSignal,
};

use super::Screen;
use crate::look::screen_columns;
use crate::transcript::{Activity, SPINNER_STEP};

pub(super) struct Prompt {
    screen: Option<Arc<Mutex<Screen>>>,
}

impl Prompt {
    pub fn live(screen: Arc<Mutex<Screen>>) -> Self {
        Self { screen: Some(screen) }
    }

    /// Returns the prompt as it stays in the scrollback, once its line is sent.
    pub fn settled() -> Self {
        Self { screen: None }
    }

    fn closing(&self) -> bool {
        self.screen.as_ref().is_some_and(|screen| screen.lock().closing)
    }
}

impl reedline::Prompt for Prompt {
    fn render_prompt_left(&self) -> Cow<'_, str> {
        if self.closing() {
            return "".into();
        }
        let Some(screen) = &self.screen else { return "\n".into() };
        let transcript = &mut screen.lock().transcript;
        // A resize brings a repaint, so this is where the new width is learnt.
        transcript.look.columns = Some(screen_columns());
        // Rows that scroll off the top could not be drawn over, so half the window is left to type in.
        let room = crossterm::terminal::size().map_or(0, |(_, rows)| usize::from(rows / 2).saturating_sub(1));
        let mut rows = transcript.unfinished_rows(room);
        rows.push(String::new());
        rows.extend(transcript.status_row(Instant::now(), transcript.look));
        (rows.join("\n") + "\n").into()
    }

    fn render_prompt_right(&self) -> Cow<'_, str> {
        "".into()
    }

    fn render_prompt_indicator(&self, _mode: PromptEditMode) -> Cow<'_, str> {
        if self.closing() { "" } else { "› " }.into()
    }

    fn render_prompt_multiline_indicator(&self) -> Cow<'_, str> {
        "  ".into()
    }

    fn render_prompt_history_search_indicator(&self, search: PromptHistorySearch) -> Cow<'_, str> {
        let verb = match search.status {
            PromptHistorySearchStatus::Passing => "search",
            PromptHistorySearchStatus::Failing => "not found",
        };
        format!("{verb}: {} › ", search.term).into()
    }

    fn get_prompt_color(&self) -> Color {
        Color::Default
    }
}

/// The hook that reedline calls between keys. It hands over finished lines, and asks for a repaint when one is due.
pub(super) struct Feed {
    screen: Arc<Mutex<Screen>>,
    repaint: RepaintSignal,
    painted: Instant,
}

impl Feed {
    pub fn new(screen: Arc<Mutex<Screen>>, repaint: RepaintSignal) -> Self {
        Self { screen, repaint, painted: Instant::now() }
    }
}

impl ExternalOutput for Feed {
    fn drain(&mut self) -> io::Result<Vec<String>> {
        let mut screen = self.screen.lock();
        let spins = matches!(screen.transcript.activity(), Activity::Working { .. });
        if std::mem::take(&mut screen.stale) || (spins && self.painted.elapsed() >= SPINNER_STEP) {
            self.repaint.request_repaint();
            self.painted = Instant::now();
        }
        Ok(screen.transcript.take_finished())
    }
}
