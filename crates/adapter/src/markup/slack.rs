//! Slack's mrkdwn.
//!
//! It has escapes only for `&`, `<` and `>`. A mark such as `*` counts where it stands at the edge of
//! a word, and no style goes on past the end of a line. So invisible characters decide what counts:
//! one that Slack takes for an edge where a style begins within a word, and one that it does not
//! around a mark that is only text.

use super::TextFormat;
use super::document::{Code, Excerpt, Style, is_bare_address};

/// A zero-width space.
const EDGE: char = '\u{200b}';
/// A soft hyphen.
const NO_EDGE: char = '\u{ad}';
const MARKS: [char; 4] = ['~', '_', '*', '`'];
/// Slack refuses an edit at 4,000, and is reported to count bytes there.
const MOST_BYTES: usize = 3900;
/// As it is written. An address can't be split, and must leave room in its message.
const LONGEST_ADDRESS: usize = 2500;

type Span<'a> = (&'a str, &'a Style);

pub(super) fn fits(piece: Excerpt<'_>, format: &TextFormat) -> bool {
    let written = write(piece);
    written.len() <= MOST_BYTES && format.holds(&written)
}

pub(super) fn write(piece: Excerpt<'_>) -> String {
    let mut out = String::with_capacity(piece.text().len());
    let mut line = Vec::new();
    for (text, style) in piece.spans() {
        if let Some(Code::Block { .. }) = style.code {
            write_line(&std::mem::take(&mut line), &mut out);
            // Slack would show the name of a language as the first line.
            let code = escaped(text).replace("``", "`\u{200b}`").replace("``", "`\u{200b}`");
            out.extend(["```\n", &code, "\n```"]);
            continue;
        }
        for (index, part) in text.split('\n').enumerate() {
            if index > 0 {
                write_line(&std::mem::take(&mut line), &mut out);
                out.push('\n');
            }
            line.extend((!part.is_empty()).then_some((part, style)));
        }
    }
    write_line(&line, &mut out);
    out
}

fn write_line(line: &[Span<'_>], out: &mut String) {
    match line.first() {
        Some((_, style)) if style.quoted => *out += "> ",
        // Slack begins a quote even at an escaped one.
        Some((text, _)) if text.starts_with('>') => out.push(NO_EDGE),
        _ => {}
    }
    let paired: Vec<char> = MARKS.into_iter().filter(|&mark| could_pair(mark, line)).collect();
    let mut after_mark = false;
    for &(text, style) in line {
        // A style neither begins nor ends with a space.
        let (indent, rest) = text.split_at(text.len() - text.trim_start().len());
        let (words, trail) = rest.split_at(rest.trim_end().len());
        *out += indent;
        if words.is_empty() {
            after_mark = false;
            continue;
        }
        let marks = marks(words, style);
        let touches = out.ends_with(|c: char| !c.is_whitespace());
        let parted = if marks.is_empty() {
            !after_mark || words.starts_with(['.', ',', ':', ';', '!', '?', ')'])
        } else {
            out.ends_with('(')
        };
        if touches && !parted {
            out.push(EDGE);
        }
        out.extend(&marks);
        write_words(words, style, if marks.contains(&'`') { &[] } else { &paired }, out);
        out.extend(marks.iter().rev());
        *out += trail;
        after_mark = !marks.is_empty();
    }
}

fn write_words(words: &str, style: &Style, paired: &[char], out: &mut String) {
    let mut text = String::with_capacity(words.len());
    let mut copied = 0;
    for (at, mark) in loose_marks(words).filter(|(_, mark)| paired.contains(mark)) {
        text += &words[copied..at];
        text.extend([NO_EDGE, mark, NO_EDGE]);
        copied = at + 1;
    }
    text += &words[copied..];
    match style.link.as_deref().map(|address| escaped(address).replace('|', "%7C").replace('`', "%60")) {
        Some(target) if target.len() > LONGEST_ADDRESS => out.extend([&escaped(&text), " (link too long)"]),
        Some(target) => out.extend(["<", &target, "|", &escaped(&text), ">"]),
        None => *out += &escaped(&text),
    }
}

/// Outermost first. Code can hold neither a link nor a backtick, so it gives way to those.
fn marks(words: &str, style: &Style) -> Vec<char> {
    let is_code = style.code.is_some() && style.link.is_none() && !words.contains('`');
    let wanted = [style.struck, style.italic, style.bold, is_code];
    MARKS.into_iter().zip(wanted).filter_map(|(mark, wanted)| wanted.then_some(mark)).collect()
}

/// A lone mark is left as it is, so that `ls *.rs` can be copied.
fn could_pair(mark: char, line: &[Span<'_>]) -> bool {
    let count = |&(text, style): &Span<'_>| {
        let loose = loose_marks(text).filter(|&(_, found)| found == mark).count();
        loose + usize::from(marks(text, style).contains(&mark))
    };
    line.iter().map(count).sum::<usize>() > 1
}

/// The marks that could begin or end a style: not those in `snake_case`, in `2 * 3` or in an address.
fn loose_marks(text: &str) -> impl Iterator<Item = (usize, char)> {
    let words = text.split_inclusive(char::is_whitespace).scan(0, |end, word| {
        *end += word.len();
        Some((*end - word.len(), word))
    });
    let candidates = words
        .filter(|(_, word)| !is_bare_address(word.trim_end()))
        .flat_map(|(start, word)| word.char_indices().map(move |(at, c)| (start + at, c)));
    candidates.filter(move |&(at, c)| {
        let between = |is: fn(char) -> bool| text[..at].ends_with(is) && text[at + 1..].starts_with(is);
        c == '`'
            || MARKS.contains(&c) && !between(|c| c.is_ascii_alphanumeric()) && !between(char::is_whitespace)
    })
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
