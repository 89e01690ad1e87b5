//! One file's patch as a table, with line numbers and highlighting.

use askama::Template;
use askama::filters::HtmlSafe;
use tenax_core::changes::FileChange;
use tenax_core::text::{escape_invisible, grouped};

use super::highlight::{Highlighter, Token};

/// The most rows that are shown at once.
const ROWS: usize = 800;
/// The most bytes that are shown of a line, so that a minified file can't freeze the page.
const LINE_BYTES: usize = 2000;

#[derive(Template)]
#[template(path = "fragments/patch.html")]
pub(super) struct Patch {
    notes: Vec<String>,
    rows: Vec<Row>,
    /// The number of rows that follow, and the address of the next of them.
    more: Option<(String, String)>,
}

impl HtmlSafe for Patch {}

#[derive(Debug, PartialEq)]
struct Row {
    /// `+`, `-` or a space. It is `@` for the start of a hunk, and a backslash for a remark.
    sign: char,
    old: Option<u64>,
    new: Option<u64>,
    tokens: Vec<Token>,
}

impl Patch {
    /// Shows `patch`, which is in git's format, from the row `from` on. `address` is that of its fragment.
    pub fn new(file: &FileChange, patch: &str, from: usize, address: &str) -> Self {
        let mut all = rows(patch).skip(from);
        let mut shown: Vec<_> = all.by_ref().take(ROWS).collect();
        let left = all.count();
        highlight(&file.path, &mut shown);
        let more = (left > 0).then(|| (grouped(left as u64), format!("{address}&from={}", from + ROWS)));
        Self {
            notes: if from == 0 { notes(file, patch, shown.is_empty()) } else { Vec::new() },
            rows: shown,
            more,
        }
    }
}

fn notes(file: &FileChange, patch: &str, has_no_rows: bool) -> Vec<String> {
    let mode = patch.lines().find_map(|line| line.strip_prefix("new mode "));
    let note = match mode {
        Some("100755") => Some("It is now executable."),
        Some(_) => Some("It is no longer executable."),
        None if file.is_ignored => Some("The ignore rules cover it, so it is shown by name only."),
        None if has_no_rows && patch.is_empty() => {
            Some("There are no lines to show: it is binary or too large, or only its permissions changed.")
        }
        None => has_no_rows.then_some("It is empty."),
    };
    let doubt = file.is_shared.then_some("Somebody else may have made some or all of this change.");
    doubt.into_iter().chain(note).map(str::to_owned).collect()
}

fn rows(patch: &str) -> impl Iterator<Item = Row> {
    // A carriage return is worth showing only where some lines lack it.
    let is_code = |line: &&str| line.starts_with([' ', '+', '-']);
    let all_end_in_return = patch
        .split('\n')
        .skip_while(|line| !line.starts_with("@@"))
        .filter(is_code)
        .all(|line| line.ends_with('\r'));
    let mut next: Option<(u64, u64)> = None;
    patch.split('\n').filter_map(move |line| {
        let sign = line.chars().next()?;
        let (text, old, new) = match (sign, &mut next) {
            ('@', _) => {
                let mut starts =
                    line.split(' ').skip(1).map(|range| range.get(1..)?.split(',').next()?.parse().ok());
                next = starts.next().flatten().zip(starts.next().flatten());
                (line, None, None)
            }
            ('\\', Some(_)) => (line[1..].trim(), None, None),
            (' ' | '+' | '-', Some((old, new))) => {
                let take = |number: &mut u64| std::mem::replace(number, *number + 1);
                (&line[1..], (sign != '+').then(|| take(old)), (sign != '-').then(|| take(new)))
            }
            _ => {
                next = None;
                return None;
            }
        };
        let text = if all_end_in_return { text.strip_suffix('\r').unwrap_or(text) } else { text };
        Some(Row { sign, old, new, tokens: vec![Token::plain(readable(text))] })
    })
}

fn readable(line: &str) -> String {
    let (shown, rest) = line.split_at(line.floor_char_boundary(LINE_BYTES));
    let shown = escape_invisible(&shown.replace('\r', "␍")).replace('\t', "    ");
    if rest.is_empty() { shown } else { format!("{shown} … and {} more bytes", grouped(rest.len() as u64)) }
}

/// Highlights each side of each hunk on its own, since a string or a comment may be open on only one.
fn highlight(path: &str, rows: &mut [Row]) {
    let mut highlighter = Highlighter::of(path);
    for hunk in rows.split_mut(|row| row.sign == '@') {
        for side in ['-', '+'] {
            if hunk.iter().all(|row| row.sign != side) {
                continue;
            }
            let mut rows: Vec<_> = hunk.iter_mut().filter(|row| [side, ' '].contains(&row.sign)).collect();
            let lines =
                rows.iter().map(|row| row.tokens.iter().map(|token| token.text.as_str()).collect()).collect();
            rows.iter_mut().zip(highlighter.run(lines)).for_each(|(row, tokens)| row.tokens = tokens);
        }
    }
}

impl Row {
    fn class(&self) -> &'static str {
        match self.sign {
            '+' => "added",
            '-' => "removed",
            ' ' => "same",
            _ => "hunk",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(patch: &str) -> Vec<(char, Option<u64>, Option<u64>, String)> {
        rows(patch).map(|row| (row.sign, row.old, row.new, row.tokens[0].text.clone())).collect()
    }

    #[test]
    fn lines_are_numbered_on_their_own_side_even_if_they_look_like_headers() {
        let patch = "diff --git a/x b/x\n--- a/x\n+++ b/x\n@@ -7,2 +9,2 @@\n--- old\n+++ new\n é\n";
        let expected = [
            ('-', Some(7), None, "-- old".into()),
            ('+', None, Some(9), "++ new".into()),
            (' ', Some(8), Some(10), "é".into()),
        ];
        assert_eq!(shown(patch)[1..], expected);
    }

    #[test]
    fn what_does_not_show_is_spelled_out_unless_every_line_has_it() {
        let texts = |patch| Vec::from_iter(shown(patch).into_iter().skip(1).map(|row| row.3));
        assert_eq!(texts("@@ -1 +1 @@\n-a\r\n+b\r\n"), ["a", "b"]);
        assert_eq!(texts("@@ -1 +1 @@\n-a\r\n+a\u{202e}\n"), ["a␍", "a\\u{202e}"]);
    }
}
