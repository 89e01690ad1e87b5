//! Cutting a document into pieces that each fit in a message.
//!
//! A piece ends at the best seam within its reach, and at the last of equally good ones. Only the
//! newlines at a cut and pieces that would be blank are left out. The work for one piece is bounded
//! by its reach, and a cut short of that leaves only worse seams before it, so the time is linear.

use unicode_segmentation::UnicodeSegmentation;

use super::document::{Document, Excerpt, is_blank};

/// Most texts are shorter than this many bytes, and are measured once.
const FIRST_STRIDE: usize = 1024;

/// Places to cut, from worst to best.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Seam {
    Character,
    Grapheme,
    Word,
    /// Worse than the lines around its block, so a block is cut only if it fills a piece alone.
    CodeLine,
    Line,
    Paragraph,
}

pub(super) fn pieces(
    document: &Document,
    fits: impl Fn(Excerpt<'_>) -> bool,
) -> impl Iterator<Item = Excerpt<'_>> {
    let text = document.text();
    let mut start = 0;
    let all = std::iter::from_fn(move || {
        if start == text.len() {
            return None;
        }
        let fits_until = |end| fits(document.excerpt(start..end));
        let reach = reach(text, start, fits_until);
        let cut = (reach < text.len()).then(|| best_cut(document, start, reach));
        // Less text can take more markup, as when a style that ended within a word now ends the piece.
        let end = cut.filter(|&cut| fits_until(cut)).unwrap_or(reach);
        let piece = document.excerpt(start..end);
        start = after_newlines(text, end);
        Some(piece)
    });
    all.filter(|piece| !is_blank(piece.text()))
}

/// The furthest end that fits, found by doubling and then halving. One character always does.
fn reach(text: &str, start: usize, fits: impl Fn(usize) -> bool) -> usize {
    let mut good = text.ceil_char_boundary(start + 1);
    let mut stride = FIRST_STRIDE;
    let mut bad = loop {
        let end = text.floor_char_boundary(good + stride);
        if !fits(end) {
            break end;
        }
        if end == text.len() {
            return end;
        }
        (good, stride) = (end, stride * 2);
    };
    loop {
        let middle = text.floor_char_boundary(good.midpoint(bad)).max(text.ceil_char_boundary(good + 1));
        if middle >= bad {
            return good;
        }
        *(if fits(middle) { &mut good } else { &mut bad }) = middle;
    }
}

fn best_cut(document: &Document, start: usize, reach: usize) -> usize {
    let text = document.text();
    // One character more tells whether a grapheme ends at `reach`.
    let window = &text[start..text.ceil_char_boundary(reach + 1)];
    let mut best = (Seam::Character, reach);
    let mut previous = "";
    let mut past_indentation = false;
    for (offset, grapheme) in window.grapheme_indices(true) {
        let at = start + offset;
        let seam = match after_newline(&text[at..]) {
            Some(_) if document.is_code_block_at(at) => Seam::CodeLine,
            Some(rest) if after_newline(rest).is_some() => Seam::Paragraph,
            Some(_) => Seam::Line,
            None if past_indentation && matches!(previous, " " | "\t" | "\u{3000}" | "。") => Seam::Word,
            None => Seam::Grapheme,
        };
        if offset > 0 && !previous.ends_with('\n') {
            best = best.max((seam, at));
        }
        past_indentation |= !is_blank(grapheme);
        previous = grapheme;
    }
    best.1
}

fn after_newline(text: &str) -> Option<&str> {
    text.strip_prefix('\n').or_else(|| text.strip_prefix("\r\n"))
}

fn after_newlines(text: &str, at: usize) -> usize {
    text.len() - text[at..].trim_start_matches(['\r', '\n']).len()
}
