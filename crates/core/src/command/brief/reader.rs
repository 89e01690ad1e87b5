//! Sorting the lines of a goal into its text and the values of its labels.

use std::iter::Peekable;
use std::str::Lines;

use super::check::{self, BadCheck};
use super::label::{self, Label, Name};
use super::{BadBrief, Brief};
use crate::goal::MAX_LIST_ITEMS;
use crate::text::{headline, names_in, unquoted};

/// The most labels that are read. It bounds the time that one line can take.
const MAX_LABELS: usize = 4 * MAX_LIST_ITEMS;

/// What has been read so far.
#[derive(Default)]
pub(super) struct Parts {
    pub text: String,
    pub checks: Vec<String>,
    pub budgets: Vec<String>,
    pub folder: Option<String>,
    pub protected: Vec<String>,
}

impl Parts {
    pub fn add_check(&mut self, command: String) -> Result<(), BadBrief> {
        self.checks.push(command);
        if self.checks.len() > MAX_LIST_ITEMS { Err(BadBrief::TooManyChecks) } else { Ok(()) }
    }

    pub fn set_folder(&mut self, typed: &str) -> Result<(), BadBrief> {
        let name = unquoted(typed);
        match self.folder.replace(name.to_owned()) {
            _ if name.is_empty() => Err(BadBrief::NoFolder),
            Some(other) if other != name => {
                Err(BadBrief::TwoFolders(headline(&other, 60), headline(name, 60)))
            }
            _ => Ok(()),
        }
    }

    pub fn protect(&mut self, mut globs: Vec<String>) -> Result<(), BadBrief> {
        globs.retain(|glob| !matches!(glob.as_str(), "" | "and"));
        if globs.is_empty() {
            return Err(BadBrief::NoGlobs);
        }
        self.protected.extend(globs);
        if self.protected.len() > MAX_LIST_ITEMS { Err(BadBrief::TooManyGlobs) } else { Ok(()) }
    }

    fn add_text(&mut self, line: &str) {
        self.text.extend([line, "\n"]);
    }
}

pub(super) struct Reader<'a> {
    lines: Peekable<Lines<'a>>,
    parts: Parts,
    labels: usize,
}

impl<'a> Reader<'a> {
    /// Adds what `typed` holds to `parts`.
    pub fn read(typed: &'a str, parts: Parts) -> Result<Parts, BadBrief> {
        let mut reader = Self { lines: typed.lines().peekable(), parts, labels: 0 };
        while let Some(line) = reader.lines.next() {
            match opening_fence(line) {
                Some(fence) => reader.keep_code_block(line, fence)?,
                None => reader.read_line(unwrap_label(line))?,
            }
        }
        Ok(reader.parts)
    }

    /// Keeps a code block as text. Its labels don't count, unless the block looks like a slip.
    fn keep_code_block(&mut self, opening: &str, fence: &str) -> Result<(), BadBrief> {
        let is_first = self.parts.text.trim_start().is_empty();
        let (mut has_label, mut is_closed) = (Brief::has_label(opening), false);
        self.parts.add_text(opening);
        while !is_closed && let Some(line) = self.lines.next() {
            has_label |= Brief::has_label(line);
            is_closed = line.trim_end().ends_with(fence);
            self.parts.add_text(line);
        }
        let is_whole_goal = is_first && self.lines.peek().is_none();
        if has_label && (!is_closed || is_whole_goal) { Err(BadBrief::LabelInCode) } else { Ok(()) }
    }

    fn read_line(&mut self, line: &'a str) -> Result<(), BadBrief> {
        if Brief::has_label(line) {
            return self.read_labels(line);
        }
        self.parts.add_text(line);
        Ok(())
    }

    /// Reads each label in `rest`, which is a line or what a value has left of one.
    fn read_labels(&mut self, mut rest: &'a str) -> Result<(), BadBrief> {
        while let Some(label) = label::in_text(rest) {
            self.labels += 1;
            if self.labels > MAX_LABELS {
                return Err(BadBrief::TooManyChecks);
            }
            if !label.starts_line() {
                let has_code =
                    label.after.trim_start().starts_with('`') && !label.before.contains(['`', '>']);
                if !(label.starts_clause() || has_code) {
                    return Err(BadBrief::UnclearLabel(label.excerpt()));
                }
                self.parts.add_text(label.before.trim_end());
            }
            rest = match label.after.trim() {
                "" => self.read_value_below(label.name)?,
                value => self.read_value(label.name, value)?,
            };
        }
        if rest.contains(char::is_alphanumeric) {
            self.parts.add_text(rest.trim_start_matches([' ', '.', ',', ';']));
        }
        Ok(())
    }

    /// Reads the value of a label that ends its line: the next line, a code block, or a list.
    fn read_value_below(&mut self, name: Name) -> Result<&'a str, BadBrief> {
        while self.lines.next_if(|line| line.trim().is_empty()).is_some() {}
        let mut line = self.lines.next_if(|line| !Brief::starts_with_label(line)).unwrap_or_default().trim();
        while let Some(item) = list_item(line) {
            let rest = self.read_value(name, item)?;
            match self.lines.next_if(|next| list_item(next).is_some() && !Brief::starts_with_label(next)) {
                Some(next) => line = next,
                None => return Ok(rest),
            }
            self.read_labels(rest)?;
        }
        let rest = self.read_value(name, line)?;
        // Telegram takes the fence off a code block, so its other commands would look like text.
        let may_be_command = |next: &&&str| {
            !Brief::starts_with_label(next)
                && !matches!(check::read_check(next), Err(BadCheck::Empty | BadCheck::Prose(_)))
                && next.trim_start().starts_with(|c: char| c.is_ascii())
        };
        match self.lines.peek().filter(may_be_command) {
            Some(next) if name == Name::Check && !line.starts_with("```") => {
                Err(BadBrief::UnclearCommand(headline(next, 60)))
            }
            Some(next) if name == Name::Protect && !next.trim().contains(' ') => self.read_value_below(name),
            _ => Ok(rest),
        }
    }

    /// Reads the value that `value` begins with, and returns what is left of its last line.
    fn read_value(&mut self, name: Name, value: &'a str) -> Result<&'a str, BadBrief> {
        let code = match opening_fence(value) {
            Some(fence) => Some(self.take_code_block(value, fence)?),
            None => check::inline_code(value).map(|(code, rest)| (code.to_owned(), rest)),
        };
        match (name, code) {
            (Name::Check, Some((code, rest))) => {
                // In "`a` and `b`" the second is a check too, and in "`which a` -v" the first is none.
                let remark = label::in_text(rest).map_or(rest, |next| next.before);
                if remark.contains(['`', '|', '&', '<', '>']) || remark.trim_start().starts_with(['-', '/']) {
                    return Err(BadBrief::UnclearCommand(headline(remark, 60)));
                }
                self.parts.add_check(check::from_code(&code)?).map(|()| rest)
            }
            (Name::Check, None) => self.read_command(value),
            (Name::Budget, Some((code, rest))) => {
                self.parts.budgets.push(code);
                Ok(rest)
            }
            (Name::Budget, None) => Ok(self.read_budget(value)),
            (Name::Folder, Some((code, rest))) => self.parts.set_folder(&code).map(|()| rest),
            (Name::Protect, Some((code, rest))) if opening_fence(value).is_some() => {
                self.parts.protect(names_in(&code)).map(|()| rest)
            }
            (Name::Folder, None) => {
                let (folder, rest) = split_paths(value);
                self.parts.set_folder(folder).map(|()| rest)
            }
            (Name::Protect, _) => {
                let (globs, rest) = split_paths(value);
                self.parts.protect(names_in(globs)).map(|()| rest)
            }
        }
    }

    /// Returns the block's content, and what follows its closing fence.
    fn take_code_block(&mut self, opening: &str, fence: &str) -> Result<(String, &'a str), BadBrief> {
        let mut code = opening[fence.len()..].to_owned();
        for line in self.lines.by_ref() {
            let (content, rest) = line.split_once(fence).map_or((line, None), |(a, b)| (a, Some(b)));
            code.extend(["\n", content]);
            if let Some(rest) = rest {
                return Ok((code, rest));
            }
        }
        if code.lines().any(Brief::has_label) { Err(BadBrief::LabelInCode) } else { Ok((code, "")) }
    }

    /// Reads a command that is not marked as code. It runs to the next label or the end of its line.
    fn read_command(&mut self, value: &'a str) -> Result<&'a str, BadBrief> {
        let (command, rest) = match label::in_command(value) {
            Some(next) if next.name == Name::Check && !next.starts_clause() => {
                return Err(BadBrief::UnclearLabel(next.excerpt()));
            }
            Some(Label { before, typed, .. }) => (without_clause_end(before), typed),
            None => (value, ""),
        };
        let mut command = command.to_owned();
        while check::is_continued(&command)
            && let Some(line) = self.lines.next_if(|line| !Brief::starts_with_label(line))
        {
            command.extend(["\n", line]);
        }
        self.parts.add_check(check::read_check(&command)?).map(|()| rest)
    }

    /// Reads a budget, which runs to the next label or the end of its sentence.
    fn read_budget(&mut self, value: &'a str) -> &'a str {
        let end = label::in_text(value).map_or(value.len(), |next| next.before.len());
        // What follows a full stop belongs to the budget if it is an amount, as in "5 turns. $2".
        let is_prose = |&at: &usize| {
            !value[at + 2..end].trim_start().starts_with(|c: char| c.is_ascii_digit() || c == '$')
        };
        let sentence_end = value[..end].find(". ").filter(is_prose);
        let (budget, rest) = value.split_at(sentence_end.unwrap_or(end));
        self.parts.budgets.push(without_clause_end(budget).to_owned());
        rest
    }
}

/// Parts the paths that `value` begins with from the rest of its line. They run to the next label or
/// the end of their sentence.
fn split_paths(value: &str) -> (&str, &str) {
    let is_label = |next: &Label| next.before.ends_with(|c: char| c.is_whitespace() || !c.is_ascii());
    let end = label::in_text(value).filter(is_label).map_or(value.len(), |next| next.before.len());
    let sentence_end = value[..end].find(". ").filter(|&at| at > 0 && !value[..at].ends_with('.'));
    let (paths, rest) = value.split_at(sentence_end.unwrap_or(end));
    // A full stop after a folder's slash is punctuation, and one that stands alone is the workspace.
    let paths = paths.trim_end().strip_suffix("/.").map_or(paths, |folder| &paths[..=folder.len()]);
    (if paths.trim() == "." { "." } else { without_clause_end(paths) }, rest)
}

/// Returns the fence with which `line` opens a code block that goes on past it.
fn opening_fence(line: &str) -> Option<&str> {
    let line = line.trim_start();
    let mark = line.chars().next().filter(|mark| matches!(mark, '`' | '~'))?;
    let (fence, rest) = line.split_at(line.len() - line.trim_start_matches(mark).len());
    (fence.len() >= 3 && !rest.contains(fence)).then_some(fence)
}

/// Takes the backticks off a line such as `` `check: cargo test` ``.
fn unwrap_label(line: &str) -> &str {
    match check::inline_code(line.trim()) {
        Some((code, "")) if Brief::starts_with_label(code) => code,
        _ => line,
    }
}

/// Returns the text of `line` if it begins with a bullet or a list's number.
pub(super) fn list_item(line: &str) -> Option<&str> {
    let (marker, item) = line.trim().split_once(' ')?;
    let is_number = marker.strip_suffix(['.', ')']).is_some_and(|number| number.parse::<u8>().is_ok());
    (is_number || ["-", "*", "+", "•", "–"].contains(&marker)).then_some(item.trim())
}

/// Strips the punctuation that parts a value from the next label. The dots of `pytest .` and `./...` stay.
fn without_clause_end(value: &str) -> &str {
    let value = value.trim_end();
    let without_stop = value.strip_suffix('.').filter(|rest| !rest.ends_with([' ', '.', '/']));
    without_stop.or(value.strip_suffix([',', ';', '。', '，', '；'])).unwrap_or(value)
}
