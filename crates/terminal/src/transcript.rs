//! Turns updates into finished lines, and into the live rows that are still changing.

use std::time::{Duration, Instant};

use nu_ansi_term::{Color, Style};
use tenax_core::duration;
use tenax_core::outbound::{Kind, NoticeKind, Piece, Progress, Update};
use tenax_core::text::tail;

use crate::look::{Look, accent, faint};
use crate::markdown::Markdown;
use crate::visible::{exact, visible};

pub(crate) const SPINNER_STEP: Duration = Duration::from_millis(100);
const SPINNER: [&str; 10] = ["⠋", "⠙", "⠹", "⠸", "⠼", "⠴", "⠦", "⠧", "⠇", "⠏"];
/// The most bytes of an unfinished line that are drawn. It is more than a window has room for.
const LIVE_BYTES: usize = 8192;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Activity {
    Idle,
    Working { since: Instant },
    AwaitingApproval,
}

/// A kind of line. Lines of one kind stand together, and an empty line parts them from the next kind.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Block {
    Typed,
    Reply,
    Tools,
    Notice,
}

/// The reply that is being streamed.
#[derive(Default)]
struct Draft {
    markdown: Markdown,
    /// The lines with text that were printed, which the final piece must not repeat.
    printed: Vec<String>,
    /// Empty lines are held back until text follows them.
    gaps: usize,
    unfinished: String,
    /// Its stream is over, so more text belongs to another reply.
    ended: bool,
}

pub(crate) struct Transcript {
    pub look: Look,
    finished: Vec<String>,
    block: Option<Block>,
    draft: Draft,
    activity: Activity,
    tool: Option<String>,
}

impl Transcript {
    pub fn new(look: Look) -> Self {
        let (draft, activity) = (Draft::default(), Activity::Idle);
        Self { look, finished: Vec::new(), block: None, draft, activity, tool: None }
    }

    pub fn activity(&self) -> Activity {
        self.activity
    }

    pub fn take_finished(&mut self) -> Vec<String> {
        std::mem::take(&mut self.finished)
    }

    pub fn apply(&mut self, update: Update) {
        match update {
            Update::Piece(piece) => self.piece(&piece),
            Update::Progress(progress) => self.progress(progress),
        }
    }

    /// Notes that the user's line is on the screen, below everything that was taken so far.
    pub fn typed(&mut self) {
        self.block = Some(Block::Typed);
    }

    /// Adds a word from the client itself.
    pub fn remark(&mut self, text: &str) {
        self.plain(text, faint());
    }

    /// Prints a notice of no particular kind.
    pub fn notice(&mut self, text: &str) {
        self.plain(text, Style::new());
    }

    /// Prints what is left of a reply whose stream is over.
    pub fn end_draft(&mut self) {
        let unfinished = std::mem::take(&mut self.draft.unfinished);
        self.reply_line(&unfinished);
        self.draft.ended = true;
    }

    /// Returns the last `limit` rows of the line that the agent is writing.
    pub fn unfinished_rows(&self, limit: usize) -> Vec<String> {
        let line = tail(&self.draft.unfinished, LIVE_BYTES).trim_end();
        if line.is_empty() {
            return Vec::new();
        }
        let mut markdown = self.draft.markdown;
        let mut rows = vec![String::new(); self.gaps_before_reply_line()];
        rows.extend(markdown.line(line, self.look).iter().flat_map(|row| self.look.rows(row)));
        rows.split_off(rows.len().saturating_sub(limit))
    }

    /// Returns the row with the spinner, while there is work.
    pub fn status_row(&self, now: Instant, look: Look) -> Option<String> {
        let Activity::Working { since } = self.activity else { return None };
        let elapsed = now.duration_since(since);
        let step = elapsed.as_millis() / SPINNER_STEP.as_millis() % SPINNER.len() as u128;
        let doing = self.tool.as_deref().unwrap_or("Working");
        let words = format!("{} · {doing} · Ctrl-C stops", duration::show(elapsed));
        let narrower = Look { columns: look.columns.map(|columns| columns.saturating_sub(2)), ..look };
        let words = narrower.rows(&words).into_iter().next()?;
        let words = look.paint(faint(), words.trim_end_matches([' ', '·']));
        Some(format!("{} {words}", look.paint(accent(), SPINNER[step as usize])))
    }

    fn piece(&mut self, piece: &Piece) {
        match piece.kind {
            Kind::Reply => self.reply(&piece.text),
            Kind::Notice(kind) | Kind::Urgent(kind) => self.plain(&piece.text, style_of(kind)),
            Kind::Request(_) => self.request(&piece.text),
            Kind::File => self.notice(&format!("📎 {}", piece.text)),
        }
    }

    fn progress(&mut self, progress: Progress) {
        match progress {
            Progress::Queued | Progress::Began { .. } => {
                if !matches!(self.activity, Activity::Working { .. }) {
                    self.activity = Activity::Working { since: Instant::now() };
                }
            }
            Progress::Text(text) => self.stream(&text),
            Progress::Discarded => {
                if !std::mem::take(&mut self.draft).printed.is_empty() {
                    self.remark("That reply broke off, and is void.");
                }
            }
            Progress::ToolBegan { label } => {
                self.end_draft();
                self.tool = Some(visible(&label));
            }
            Progress::ToolEnded { label, took, failed } => self.tool_line(&label, took, failed),
            Progress::Ended | Progress::Idle => {
                self.end_draft();
                self.tool = None;
                if progress == Progress::Idle {
                    self.activity = Activity::Idle;
                }
            }
        }
    }

    fn stream(&mut self, text: &str) {
        if self.draft.ended {
            self.draft = Draft::default();
        }
        for part in text.split_inclusive('\n') {
            self.draft.unfinished.push_str(part);
            if part.ends_with('\n') {
                let line = std::mem::take(&mut self.draft.unfinished);
                self.reply_line(&line);
            }
        }
    }

    fn reply(&mut self, text: &str) {
        let mut lines = text.lines();
        let mut with_text = lines.by_ref().map(str::trim).filter(|line| !line.is_empty());
        if !self.draft.printed.iter().all(|printed| with_text.next() == Some(printed)) {
            // Progress may be lost, and what was printed can't be taken back.
            if !std::mem::take(&mut self.draft).ended {
                self.remark("The reply in full:");
            }
            lines = text.lines();
        }
        self.draft.gaps = 0;
        lines.for_each(|line| self.reply_line(line));
        self.draft = Draft::default();
    }

    fn reply_line(&mut self, line: &str) {
        if line.trim().is_empty() {
            self.draft.gaps += 1;
            return;
        }
        self.finished.extend(vec![String::new(); self.gaps_before_reply_line()]);
        self.finished.extend(self.draft.markdown.line(line.trim_end_matches(['\r', '\n']), self.look));
        self.draft.printed.push(line.trim().to_owned());
        self.draft.gaps = 0;
        self.block = Some(Block::Reply);
    }

    fn gaps_before_reply_line(&self) -> usize {
        let goes_on = self.block == Some(Block::Reply) && !self.draft.printed.is_empty();
        if goes_on { self.draft.gaps } else { usize::from(self.block.is_some()) }
    }

    fn request(&mut self, text: &str) {
        self.end_draft();
        self.open(Block::Notice);
        let mut markdown = Markdown::default();
        // Not `lines`, which would hide a carriage return at the end of one.
        for line in text.trim_end_matches('\n').split('\n') {
            self.finished.extend(markdown.line(&exact(line), self.look));
        }
        let how = self.look.wrap("", "Answer yes, no or /approve always.");
        self.finished.extend(how.iter().map(|row| self.look.paint(Color::Yellow.bold(), row)));
        self.activity = Activity::AwaitingApproval;
    }

    fn tool_line(&mut self, label: &str, took: Duration, failed: bool) {
        self.tool = None;
        self.open(Block::Tools);
        let took = duration::show(took);
        let outcome = match failed {
            true => self.look.paint(Color::Red.normal(), &format!("({took}, failed)")),
            false => self.look.paint(faint(), &format!("({took})")),
        };
        self.finished.push(format!("{} {outcome}", self.look.paint(faint(), &visible(label))));
    }

    fn plain(&mut self, text: &str, style: Style) {
        self.open(Block::Notice);
        for line in text.lines() {
            let rows = self.look.wrap("", &visible(line));
            self.finished.extend(rows.iter().map(|row| self.look.paint(style, row)));
        }
    }

    fn open(&mut self, block: Block) {
        let previous = self.block.replace(block);
        if previous.is_some() && (previous, block) != (Some(Block::Tools), Block::Tools) {
            self.finished.push(String::new());
        }
    }
}

fn style_of(kind: NoticeKind) -> Style {
    match kind {
        NoticeKind::GoalAchieved => Color::Green.normal(),
        NoticeKind::GoalPaused => Color::Yellow.normal(),
        NoticeKind::GoalBlocked => Color::Red.normal(),
        NoticeKind::GoalSet | NoticeKind::GoalStatus | NoticeKind::GoalContinuing => Color::Magenta.normal(),
        _ => Style::new(),
    }
}

#[cfg(test)]
mod tests {
    use tenax_core::ids::PieceId;

    use super::*;
    use crate::scripted::{notice, reply, request, text, tool};

    fn shown(updates: impl IntoIterator<Item = Update>) -> String {
        let mut transcript = Transcript::new(Look::default());
        updates.into_iter().for_each(|update| transcript.apply(update));
        transcript.take_finished().join("\n")
    }

    #[test]
    fn a_reply_is_printed_once_wherever_its_stream_was_cut() {
        let whole = "\nOne 漢\r\n\n```\na\n\n\n  b\n```\nTwo\n\n";
        let cuts = || whole.char_indices().map(|(at, _)| at).chain([whole.len()]);
        for (first, second) in cuts().flat_map(|a| cuts().filter(move |&b| b >= a).map(move |b| (a, b))) {
            let updates = [text(&whole[..first]), text(&whole[first..second]), reply(whole.trim())];
            assert_eq!(shown(updates), "One 漢\n\n```\na\n\n\n  b\n```\nTwo", "{first}, {second}");
        }
    }

    #[test]
    fn an_unfinished_line_is_live_and_not_printed() {
        let mut transcript = Transcript::new(Look { styled: false, columns: Some(7) });
        transcript.apply(text("one\n漢字漢字漢字漢字"));
        assert_eq!(transcript.take_finished(), ["one"]);
        assert_eq!(transcript.unfinished_rows(2), ["字漢字", "漢字"]);
    }

    #[test]
    fn a_reply_whose_stream_had_holes_is_given_in_full() {
        assert_eq!(
            shown([text("a\n"), text("c\n"), reply("a\nb\nc")]),
            "a\nc\n\nThe reply in full:\n\na\nb\nc"
        );
    }

    #[test]
    fn a_discarded_reply_is_called_void_only_if_some_was_printed() {
        let discarded = || Update::Progress(Progress::Discarded);
        assert_eq!(shown([text("Half"), discarded(), text("New"), reply("New")]), "New");
        assert_eq!(
            shown([text("Old\n"), discarded(), reply("New")]),
            "Old\n\nThat reply broke off, and is void.\n\nNew"
        );
    }

    #[test]
    fn words_before_a_tool_stay_before_it_and_are_not_repeated() {
        let began = Update::Progress(Progress::ToolBegan { label: "💻 ls".into() });
        let updates =
            [text("Look."), began, reply("Look."), tool("💻 ls"), tool("💻 pwd"), text("Ok"), reply("Ok")];
        assert_eq!(shown(updates), "Look.\n\n💻 ls (0.1s)\n💻 pwd (0.1s)\n\nOk");
    }

    #[test]
    fn a_notice_is_coloured_by_its_kind_and_not_by_its_text() {
        let painted = |kind| {
            let mut transcript = Transcript::new(Look { styled: true, columns: None });
            transcript.piece(&Piece {
                id: PieceId(1),
                text: "✓ Done".into(),
                kind: Kind::Notice(kind),
                silent: false,
            });
            transcript.take_finished().concat()
        };
        assert_eq!(painted(NoticeKind::Info), "✓ Done");
        assert_eq!(painted(NoticeKind::GoalAchieved), Color::Green.paint("✓ Done").to_string());
    }

    #[test]
    fn a_stopped_reply_keeps_what_was_written() {
        assert_eq!(
            shown([text("Half"), Update::Progress(Progress::Ended), notice("Stopped.")]),
            "Half\n\nStopped."
        );
    }

    #[test]
    fn no_update_gets_a_control_character_through() {
        let bad = "a\x1b]0;title\x07\rb";
        let all = shown([text(bad), reply(bad), notice(bad), tool(bad), request(bad)]);
        assert_eq!(all.matches("a␛]0;title␇␍b").count(), 4);
        assert!(!all.contains(|c: char| c.is_control() && c != '\n'));
    }

    #[test]
    fn a_request_shows_every_character_and_how_to_answer() {
        let expected = "```\nrm a\\u{200b}␍\n```\nAnswer yes, no or /approve always.";
        assert_eq!(shown([request("```\nrm a\u{200b}\r\n```")]), expected);
    }

    #[test]
    fn the_spinner_runs_from_the_first_work_until_idle_but_not_during_an_approval() {
        let mut transcript = Transcript::new(Look::default());
        let mut spins_after = |update| {
            transcript.apply(update);
            transcript.status_row(Instant::now(), Look::default()).is_some()
        };
        assert!(spins_after(Update::Progress(Progress::Queued)));
        assert!(!spins_after(request("rm?")));
        assert!(spins_after(Update::Progress(Progress::Began { silent: false })));
        assert!(spins_after(Update::Progress(Progress::Ended)));
        assert!(!spins_after(Update::Progress(Progress::Idle)));
    }
}
