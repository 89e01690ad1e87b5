//! A table as lines of monospace text.

use pulldown_cmark::Alignment;
use unicode_width::UnicodeWidthStr;

/// The most characters that a column is padded to. A wider cell sticks out of its column, so that it does
/// not pad every other row.
const WIDEST_COLUMN: usize = 40;

pub(super) struct Table {
    alignments: Vec<Alignment>,
    /// The rows of cells. The first holds the headings.
    rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new(alignments: Vec<Alignment>) -> Self {
        Self { alignments, rows: Vec::new() }
    }

    pub fn begin_row(&mut self) {
        self.rows.push(Vec::new());
    }

    pub fn begin_cell(&mut self) {
        if let Some(row) = self.rows.last_mut() {
            row.push(String::new());
        }
    }

    pub fn push(&mut self, text: &str) {
        if let Some(cell) = self.rows.last_mut().and_then(|row| row.last_mut()) {
            *cell += text;
        }
    }

    pub fn into_lines(self) -> String {
        let mut widths = vec![0; self.alignments.len()];
        for row in &self.rows {
            for (width, cell) in widths.iter_mut().zip(row) {
                *width = cell.width().clamp(*width, WIDEST_COLUMN);
            }
        }
        let mut lines: Vec<String> = self.rows.iter().map(|row| self.line(row, &widths)).collect();
        let rule: Vec<String> = widths.iter().map(|&width| "-".repeat(width)).collect();
        lines.insert(lines.len().min(1), rule.join("-+-"));
        lines.join("\n")
    }

    fn line(&self, row: &[String], widths: &[usize]) -> String {
        // The parser fills up short rows, which under many headings would dwarf the source.
        let filled = row.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1);
        let padded =
            row[..filled].iter().zip(widths).zip(&self.alignments).map(|((cell, width), alignment)| {
                let room = width.saturating_sub(cell.width());
                let before = match alignment {
                    Alignment::None | Alignment::Left => 0,
                    Alignment::Center => room / 2,
                    Alignment::Right => room,
                };
                [&" ".repeat(before), cell.as_str(), &" ".repeat(room - before)].concat()
            });
        padded.collect::<Vec<_>>().join(" | ").trim_end().to_owned()
    }
}
