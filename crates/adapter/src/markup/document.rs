//! Styled text that belongs to no platform. It is flat, so that no nesting can exhaust the stack.

use std::ops::Range;
use std::rc::Rc;

const LONGEST_ADDRESS: usize = 2048;

#[derive(Default)]
pub(super) struct Document {
    /// The text as the reader sees it, with bullets and indentation.
    text: String,
    /// The styled ranges. They cover `text`, in order, and neighbours differ in style.
    runs: Vec<Run>,
}

struct Run {
    bytes: Range<usize>,
    style: Style,
}

/// The formatting of a span of text.
#[derive(Clone, Default, PartialEq)]
pub struct Style {
    pub quoted: bool,
    pub bold: bool,
    pub italic: bool,
    pub strikethrough: bool,
    /// The target of a link. It is always an `http` or `https` address.
    pub link: Option<Rc<str>>,
    pub code: Option<Code>,
}

/// The kind of a span of code.
#[derive(Clone, PartialEq)]
pub enum Code {
    Inline,
    /// A block of whole lines. The language may be empty, and needs no escaping in any dialect.
    Block {
        language: Rc<str>,
    },
}

/// A range of a document, which is written as one message.
#[derive(Clone, Copy)]
pub struct Excerpt<'a> {
    document: &'a Document,
    start: usize,
    end: usize,
}

impl Document {
    pub fn plain(text: &str) -> Self {
        let mut document = Self::default();
        document.push(text, &Style::default());
        document
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn push(&mut self, text: &str, style: &Style) {
        let bytes = self.text.len()..self.text.len() + text.len();
        self.text += text;
        match self.runs.last_mut() {
            _ if text.is_empty() => {}
            Some(last) if last.style == *style => last.bytes.end = bytes.end,
            _ => self.runs.push(Run { bytes, style: style.clone() }),
        }
    }

    pub fn excerpt(&self, bytes: Range<usize>) -> Excerpt<'_> {
        Excerpt { document: self, start: bytes.start, end: bytes.end }
    }

    pub fn is_code_block_at(&self, byte: usize) -> bool {
        self.runs_from(byte).first().is_some_and(|run| matches!(run.style.code, Some(Code::Block { .. })))
    }

    fn runs_from(&self, byte: usize) -> &[Run] {
        &self.runs[self.runs.partition_point(|run| run.bytes.end <= byte)..]
    }

    /// Returns the same text with each `@name` styled as code, where it notifies nobody. A link's label
    /// notifies nobody either, and is left alone.
    pub fn with_names_as_code(self) -> Self {
        let names = names(&self.text);
        if names.is_empty() {
            return self;
        }
        let mut marked = Self::default();
        let mut copy = |bytes: Range<usize>, is_name: bool| {
            for (text, style) in self.excerpt(bytes).spans() {
                if is_name && style.code.is_none() && style.link.is_none() {
                    marked.push(text, &Style { code: Some(Code::Inline), ..style.clone() });
                } else {
                    marked.push(text, style);
                }
            }
        };
        let mut copied = 0;
        for name in names {
            copy(copied..name.start, false);
            copied = name.end;
            copy(name, true);
        }
        copy(copied..self.text.len(), false);
        marked
    }
}

impl<'a> Excerpt<'a> {
    pub fn text(self) -> &'a str {
        &self.document.text[self.start..self.end]
    }

    pub fn spans(self) -> impl Iterator<Item = (&'a str, &'a Style)> {
        self.document.runs_from(self.start).iter().map_while(move |run| {
            let bytes = run.bytes.start.max(self.start)..run.bytes.end.min(self.end);
            (!bytes.is_empty()).then(|| (&self.document.text[bytes], &run.style))
        })
    }
}

/// Returns where `text` has an `@name`, other than in `me@example.com` or `https://example.com/@me`.
fn names(text: &str) -> Vec<Range<usize>> {
    let in_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let ends_word = |c: char| c.is_whitespace() || "<>\"()".contains(c);
    let (mut names, mut searched) = (Vec::new(), 0);
    while let Some(sign) = text[searched..].find('@').map(|at| searched + at) {
        let start = text[..sign].trim_end_matches(|c| !ends_word(c)).len();
        searched = text.len() - text[sign..].trim_start_matches(|c| !ends_word(c)).len();
        let word = &text[start..searched];
        let is_address = is_web_address(word);
        for (at, _) in word.match_indices('@') {
            let before = &word[..at];
            let length = word[at + 1..].chars().take_while(|&c| in_name(c)).count();
            let continues = before.ends_with(|c: char| c.is_ascii_alphanumeric());
            if length > 0 && !continues && !(is_address && before.ends_with('/')) {
                names.push(start + at..start + at + 1 + length);
            }
        }
    }
    names
}

/// Returns whether `address` may hide behind a label. Other schemes can act on the reader's device, and
/// platforms drop a link to a host such as `localhost` without a word.
pub(super) fn is_web_address(address: &str) -> bool {
    let after = |scheme: &str| {
        let (start, rest) = address.split_at_checked(scheme.len())?;
        start.eq_ignore_ascii_case(scheme).then_some(rest)
    };
    let Some(rest) = after("https://").or_else(|| after("http://")) else { return false };
    let host = rest.split(['/', '?', '#']).next().unwrap_or_default();
    host.trim_matches('.').contains('.')
        && host.chars().all(|c| c.is_alphanumeric() || "-.:".contains(c))
        && address.len() <= LONGEST_ADDRESS
        && !address.contains(|c: char| c.is_whitespace() || c.is_control())
}

/// Returns whether a platform takes `word` for an address before it looks for marks. A backtick is no part
/// of one.
pub fn is_bare_address(word: &str) -> bool {
    is_web_address(word) && !word.contains('`')
}

/// Returns whether a platform would call `text` empty: white space, joiners, direction marks and fillers.
pub(super) fn is_blank(text: &str) -> bool {
    text.chars().all(|c| {
        c.is_whitespace()
            || c.is_control()
            || matches!(c, '\u{180e}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}')
            || matches!(c, '\u{2800}' | '\u{3164}' | '\u{feff}' | '\u{fffc}')
    })
}
