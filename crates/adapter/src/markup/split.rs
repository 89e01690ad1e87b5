//! Cutting a document into pieces that each fit in a message.
//!
//! A piece ends at the best boundary that fits, and at the last of equally good ones. Only the
//! newlines at a cut, and pieces that would be blank, are left out.
//!
//! Only the dialect knows what fits, and asking it means writing the piece. So the search estimates
//! the end from how full its earlier attempts were, and usually writes a piece about four times.
//! The work for a piece is bounded by the text that could fit in it, and a cut short of that leaves
//! only worse boundaries behind it, so the time is linear.

use std::ops::Range;

use unicode_segmentation::GraphemeCursor;

use super::document::{Document, Excerpt, is_blank};

/// The bytes tried for the first piece. Most texts are shorter, and so are written only once.
const FIRST_GUESS: usize = 1024;
/// The fullness that the search for an upper bound aims at, which is just too much.
const OVERFULL: f64 = 1.03;
const WORD_ENDS: [char; 4] = [' ', '\t', '\u{3000}', '。'];

/// A line break within a paragraph, as a place to cut, from worse to better.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum LineBreak {
    /// A break in a code block. It ranks below the lines around the block, so a block is cut only if it
    /// fills a piece alone.
    InCode,
    Line,
}

/// A possible end of a piece, and how full the message is with it.
#[derive(Clone, Copy)]
struct Bound {
    end: usize,
    fullness: f64,
}

/// Splits a document into messages. `write` returns an excerpt's fullness and its markup.
pub(super) fn messages(document: &Document, write: impl Fn(Excerpt<'_>) -> (f64, String)) -> Vec<String> {
    let text = document.text();
    let (mut messages, mut start, mut guess) = (Vec::new(), 0, FIRST_GUESS);
    while start < text.len() {
        let attempt = |end| {
            let (fullness, message) = write(document.excerpt(start..end));
            (Bound { end, fullness }, message)
        };
        let (end, message) = next_piece(document, start, &mut guess, attempt);
        if !is_blank(&text[start..end]) {
            messages.push(message);
        }
        start = text.len() - text[end..].trim_start_matches(['\r', '\n']).len();
    }
    messages
}

/// Returns the end and the markup of the piece that begins at `start`. It has at least one character.
/// `guess` is the number of bytes to try first, and is updated for the next piece.
fn next_piece(
    document: &Document,
    start: usize,
    guess: &mut usize,
    attempt: impl Fn(usize) -> (Bound, String),
) -> (usize, String) {
    let text = document.text();
    let mut fitting = Bound { end: text.ceil_char_boundary(start + 1), fullness: 0.0 };
    let mut too_long = loop {
        let (bound, message) = attempt(text.ceil_char_boundary(start + *guess));
        let length = bound.end - start;
        let estimate = (length as f64 * OVERFULL / bound.fullness) as usize;
        if bound.fullness > 1.0 {
            *guess = estimate.max(1);
            break bound;
        }
        if bound.end == text.len() {
            return (bound.end, message);
        }
        (fitting, *guess) = (bound, estimate.clamp(length + length / 32 + 1, length * 8));
    };

    let mut bisects = false;
    loop {
        let longest = text.floor_char_boundary(too_long.end - 1).max(fitting.end);
        let (cut, message) = attempt(best_cut(document, start..longest));
        if cut.fullness <= 1.0 {
            return (cut.end, message);
        }
        if cut.end <= fitting.end {
            // Less text can take more markup, as when a style that ended within a word now ends the piece.
            return (fitting.end, attempt(fitting.end).1);
        }
        too_long = cut;

        // Interpolation is quick on even text. Bisecting every other time bounds the work on any text.
        let share = (1.0 - fitting.fullness) / (too_long.fullness - fitting.fullness);
        let step = (too_long.end - fitting.end) as f64 * if bisects { 0.5 } else { share };
        let probe = text.ceil_char_boundary(fitting.end + step as usize + 1);
        if probe < too_long.end {
            let (bound, _) = attempt(probe);
            *(if bound.fullness > 1.0 { &mut too_long } else { &mut fitting }) = bound;
        }
        bisects = !bisects;
    }
}

/// Returns the best end for a piece that may take at most `bytes`: that of a line, or else of a word,
/// a grapheme or a character.
fn best_cut(document: &Document, bytes: Range<usize>) -> usize {
    let rest = &document.text()[bytes.start..];
    let in_line = || last_word_end(rest, bytes.len()).or_else(|| last_grapheme_end(rest, bytes.len()));
    best_line_end(document, bytes.clone()).or_else(|| Some(bytes.start + in_line()?)).unwrap_or(bytes.end)
}

/// Returns the last end of a paragraph in `bytes`, or else the best end of a line.
fn best_line_end(document: &Document, bytes: Range<usize>) -> Option<usize> {
    let text = document.text();
    // The line break itself, of one or two bytes, need not fit.
    let window = &text[bytes.start..text.floor_char_boundary(bytes.end + 2)];
    let mut best = None;
    for (newline, _) in window.rmatch_indices('\n') {
        let lines = window[..newline].strip_suffix('\r').unwrap_or(&window[..newline]);
        let (end, after) = (bytes.start + lines.len(), &text[bytes.start + newline + 1..]);
        if lines.is_empty() || lines.ends_with('\n') || end > bytes.end {
            continue;
        }
        let kind = if document.is_code_block_at(end) {
            LineBreak::InCode
        } else if after.starts_with('\n') || after.starts_with("\r\n") {
            return Some(end);
        } else {
            LineBreak::Line
        };
        best = best.max(Some((kind, end)));
    }
    best.map(|(_, end)| end)
}

/// Returns the last end of a word in the first `limit` bytes. Indentation is no word.
fn last_word_end(text: &str, limit: usize) -> Option<usize> {
    let indentation = text[..limit].find(|c: char| !is_blank(c.encode_utf8(&mut [0; 4])))?;
    let separators = text[indentation..limit].rmatch_indices(WORD_ENDS);
    let mut ends = separators.map(|(at, separator)| indentation + at + separator.len());
    ends.find(|&end| GraphemeCursor::new(end, text.len(), true).is_boundary(text, 0) == Ok(true))
}

fn last_grapheme_end(text: &str, limit: usize) -> Option<usize> {
    let mut cursor = GraphemeCursor::new(text.ceil_char_boundary(limit + 1), text.len(), true);
    cursor.prev_boundary(text, 0).ok().flatten().filter(|&end| end > 0)
}
