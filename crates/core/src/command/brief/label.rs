//! Finding labels, such as `check:`, in a line.

use super::check;
use crate::text::headline;

const NAMES: [(&str, Name); 6] = [
    ("check", Name::Check),
    ("checks", Name::Check),
    ("budget", Name::Budget),
    ("folder", Name::Folder),
    ("protect", Name::Protect),
    ("protected", Name::Protect),
];
/// The words after which "folder" and "protect" are a part of the sentence.
const LEAD_INS: [&str; 9] = ["a", "each", "following", "my", "new", "that", "the", "this", "to"];
const EMPHASIS: [char; 2] = ['*', '_'];
const CLAUSE_ENDS: [char; 10] = ['.', '!', '?', ';', ',', '。', '！', '？', '；', '，'];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Name {
    Check,
    Budget,
    Folder,
    Protect,
}

/// A label's name and colon, with the parts of the line on either side.
pub(super) struct Label<'a> {
    pub name: Name,
    pub before: &'a str,
    pub after: &'a str,
    /// The line from the label on, as it was typed.
    pub typed: &'a str,
}

impl Label<'_> {
    /// Returns whether only a bullet or a number comes before it. A quotation is somebody else's words.
    pub fn starts_line(&self) -> bool {
        !self.before.contains(|c: char| c.is_alphabetic() || matches!(c, '>' | '`'))
    }

    pub fn starts_clause(&self) -> bool {
        self.before.trim_end().ends_with(CLAUSE_ENDS)
    }

    /// Returns the label's beginning, to name it in a refusal.
    pub fn excerpt(&self) -> String {
        headline(self.typed, 60)
    }

    /// Returns whether it is plainly a word of its sentence, as in "cut the budget: travel first" and
    /// "tidy my photos folder: sort by year".
    fn is_prose(&self) -> bool {
        match self.name {
            Name::Check => false,
            Name::Budget => {
                let value = self.after.trim_start_matches(|c: char| c.is_whitespace() || c == '`');
                let is_word = value.starts_with(char::is_alphabetic) && !value.starts_with("US");
                is_word && !self.after.trim_start().starts_with("```")
            }
            Name::Folder | Name::Protect => {
                let last_word = self.before.split_whitespace().next_back().unwrap_or_default();
                let is_word = |word: &str| word.trim_end_matches([',', '.']).chars().all(char::is_alphabetic);
                let mut value = self.after.split_whitespace();
                let has_words_for_value = value.next().is_none_or(|first| {
                    is_word(first) && !first.ends_with([',', '.']) && value.next().is_some_and(is_word)
                });
                has_words_for_value || LEAD_INS.iter().any(|word| word.eq_ignore_ascii_case(last_word))
            }
        }
    }
}

/// Finds the first label in a line of prose. One inside inline code is text, unless that code opens the line.
pub(super) fn in_text(line: &str) -> Option<Label<'_>> {
    let is_run_start = |&(at, _): &(usize, &str)| !line[..at].ends_with('`');
    let runs: Vec<_> = line.match_indices('`').filter(is_run_start).map(|(at, _)| at).collect();
    let length = |at: usize| line[at..].bytes().take_while(|&byte| byte == b'`').count();
    // A backtick after a letter or digit opens no code, since some people type it as an apostrophe.
    let can_open = |at: usize| !line[..at].ends_with(|c: char| c.is_ascii_alphanumeric());
    let are_paired = runs
        .chunks(2)
        .all(|pair| matches!(*pair, [open, close] if can_open(open) && length(open) == length(close)));
    let is_in_code = |label: &Label| {
        let earlier = runs.partition_point(|&at| at < label.before.len());
        are_paired && earlier % 2 == 1 && label.before.contains(char::is_alphabetic)
    };
    all(line).find(|label| {
        !is_in_code(label) && (!label.is_prose() || label.starts_clause() || label.starts_line())
    })
}

/// Finds the first label after a command. It must be a word of its own and outside quotes, which
/// `npm run check:types` and `grep "check: "` are not.
pub(super) fn in_command(line: &str) -> Option<Label<'_>> {
    let mut unquoted = check::unquoted(line).map(|(at, _)| at).peekable();
    all(line).find(|label| {
        while unquoted.next_if(|&at| at < label.before.len()).is_some() {}
        let is_word = label.before.ends_with(char::is_whitespace)
            && !label.after.starts_with(|c: char| c.is_ascii_alphabetic())
            && !label.is_prose();
        unquoted.peek() == Some(&label.before.len()) && (is_word || label.starts_clause())
    })
}

fn all(line: &str) -> impl Iterator<Item = Label<'_>> {
    line.match_indices([':', '：']).filter_map(|(at, colon)| ending_at(line, at, &line[at + colon.len()..]))
}

/// Reads the label whose colon is at `colon`, if the word before it is a label's name.
fn ending_at<'a>(line: &'a str, colon: usize, after: &'a str) -> Option<Label<'a>> {
    let head = line[..colon].trim_end_matches(|c: char| c.is_whitespace() || EMPHASIS.contains(&c));
    let (marked, name) = NAMES.into_iter().find_map(|(word, name)| {
        let (marked, last) = head.split_at_checked(head.len().checked_sub(word.len())?)?;
        last.eq_ignore_ascii_case(word).then_some((marked, name))
    })?;
    let before = marked.trim_end_matches(EMPHASIS);
    let is_part_of_word =
        before.strip_suffix('-').unwrap_or(before).ends_with(|c: char| c.is_ascii_alphanumeric());
    if is_part_of_word || after.starts_with(':') {
        return None;
    }
    // Bold may end before the colon, after it, or at the end of the line.
    let emphasis = &marked[before.len()..];
    let after = match line[head.len()..colon].contains(EMPHASIS) {
        true => after,
        false => {
            after.strip_prefix(emphasis).or_else(|| after.trim_end().strip_suffix(emphasis)).unwrap_or(after)
        }
    };
    Some(Label { name, before, after, typed: &line[before.len()..] })
}
