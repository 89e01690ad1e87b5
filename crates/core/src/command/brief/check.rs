//! Turning what was typed as a check into the command that was meant.
//!
//! A bent check can pass although the work is not done: `! grep -q “TODO” notes.txt` succeeds
//! whatever the file holds. So whatever a shell would read differently from a person is refused.

use crate::text::headline;

const LANGUAGES: [&str; 5] = ["sh", "bash", "zsh", "shell", "console"];
/// Words that begin a sentence and are no command.
const PROSE_WORDS: [&str; 12] =
    ["a", "all", "an", "are", "does", "every", "is", "it", "please", "that", "the", "whether"];
const CAPITALISED_COMMANDS: [&str; 2] = ["Rscript", "Xvfb"];
/// The options by which `cut`, `sort` and `awk` take a punctuation mark.
const DELIMITER_OPTIONS: [&str; 3] = [" -d", " -t", " -F"];
/// Words that make several lines one script, rather than a list of commands.
const COMPOUND_WORDS: [&str; 10] = ["if", "for", "while", "until", "case", "function", "set", "{", "}", ")"];

/// The reason why a text can't be run as a check.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BadCheck {
    #[error("A check needs a command, as in: check: cargo test")]
    Empty,
    #[error(
        "The check has curly quotes, a long dash or an ellipsis, which a shell takes for letters. If you \
         meant the plain signs, use this command:\n\n{0}"
    )]
    Typography(String),
    #[error(
        "\"{0}\" reads like a sentence, and a check is a shell command. Put just the command in backticks, as \
         in: check: `cargo test`\nIf it is a part of the goal, leave out the colon."
    )]
    Prose(String),
    #[error(
        "A shell would run the backticks in \"{0}\". Put the whole command in one pair of them, and write \
         $(…) for a command inside it."
    )]
    Backticks(String),
    #[error("\"{0}\" has a quote that is never closed.")]
    OpenQuote(String),
}

/// Reads one check, which may be marked as code.
pub fn read_check(typed: &str) -> Result<String, BadCheck> {
    let typed = typed.trim();
    if let Some((code, "")) = inline_code(typed) {
        return from_code(code);
    }
    let command = from_code(typed)?;
    let excerpt = || headline(typed, 60);
    match typed.contains('\n') {
        false if unquoted(typed).any(|(_, c)| c == '`') => Err(BadCheck::Backticks(excerpt())),
        false if is_prose(typed) => Err(BadCheck::Prose(excerpt())),
        false if shlex::split(typed).is_none() => Err(BadCheck::OpenQuote(excerpt())),
        _ => Ok(command),
    }
}

/// Reads a check from what stood between backticks or code fences.
pub(super) fn from_code(code: &str) -> Result<String, BadCheck> {
    let code = match code.split_once('\n') {
        Some((first, rest)) if LANGUAGES.contains(&first.trim().to_lowercase().as_str()) => rest,
        _ => code,
    };
    let command = all_must_pass(&replace_unquoted(code.trim(), |c, _| (c == '\u{a0}').then_some(" ")));
    let mut plain = replace_unquoted(&command, plain_sign);
    if shlex::split(&plain).is_none() {
        // A straight quote was closed by a curly one.
        plain = plain.replace(['“', '”'], "\"").replace(['‘', '’'], "'");
    }
    match command.is_empty() {
        true => Err(BadCheck::Empty),
        false if plain != command => Err(BadCheck::Typography(plain)),
        false => Ok(command),
    }
}

/// Splits `text`, if it begins with inline code, into that code and what follows it.
pub(super) fn inline_code(text: &str) -> Option<(&str, &str)> {
    let rest = text.strip_prefix('`')?.trim_start_matches('`');
    if rest.is_empty() {
        return Some(("", ""));
    }
    rest.split_once(&text[..text.len() - rest.len()])
}

/// Returns whether a shell would read the next line as a part of `command`.
pub(super) fn is_continued(command: &str) -> bool {
    ["\\", "&&", "|"].iter().any(|sign| command.trim_end().ends_with(sign))
}

/// Yields the characters that a shell would find outside quotes, with their positions.
pub(super) fn unquoted(command: &str) -> impl Iterator<Item = (usize, char)> {
    let (mut quote, mut is_escaped) = (None, false);
    command.char_indices().filter(move |&(_, c)| {
        match (quote, c) {
            _ if std::mem::take(&mut is_escaped) => {}
            (None | Some('"'), '\\') => is_escaped = true,
            (None, '"' | '\'') => quote = Some(c),
            (None, _) => return true,
            (Some(open), _) => quote = (c != open).then_some(open),
        }
        false
    })
}

/// Joins a list of commands with `&&`, since a shell would report only how the last one ended.
/// A script with control flow of its own stays as it is.
fn all_must_pass(code: &str) -> String {
    let mut commands: Vec<String> = Vec::new();
    for line in code.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#')) {
        match commands.last_mut() {
            Some(last) if is_continued(last) => last.extend(["\n", line]),
            _ => commands.push(line.strip_prefix("$ ").unwrap_or(line).to_owned()),
        }
    }
    let is_compound = |command: &String| {
        command.split_whitespace().next().is_some_and(|word| COMPOUND_WORDS.contains(&word))
            || command.contains("<<")
            || shlex::split(command).is_none()
    };
    let grouped = |command: &String| match command.contains(['#', ';'])
        || command.contains("||")
        || command.ends_with('&')
    {
        true => format!("{{ {command}\n}}"),
        false => command.clone(),
    };
    match &commands[..] {
        [command] => command.clone(),
        _ if commands.iter().any(is_compound) => code.to_owned(),
        _ => commands.iter().map(grouped).collect::<Vec<_>>().join(" && "),
    }
}

/// Replaces characters outside quotes. `replacement` is given each with the text that follows it.
fn replace_unquoted(command: &str, replacement: impl Fn(char, &str) -> Option<&'static str>) -> String {
    let (mut replaced, mut copied) = (String::new(), 0);
    for (at, c) in unquoted(command) {
        let end = at + c.len_utf8();
        if let Some(plain) = replacement(c, &command[end..]) {
            replaced.extend([&command[copied..at], plain]);
            copied = end;
        }
    }
    replaced + &command[copied..]
}

/// Returns what was typed before a phone or a word processor made it into `sign`.
fn plain_sign(sign: char, rest: &str) -> Option<&'static str> {
    let starts_long_option = rest.chars().take(3).filter(char::is_ascii_alphabetic).count() == 3;
    match sign {
        '“' | '”' | '„' | '«' | '»' | '＂' => Some("\""),
        '‘' | '’' | '‚' | '＇' => Some("'"),
        '—' => Some("--"),
        '–' | '−' => Some(if starts_long_option { "--" } else { "-" }),
        '…' => Some("..."),
        _ => None,
    }
}

/// Returns whether `typed` begins or ends as a sentence does. A phone capitalises a command too.
fn is_prose(typed: &str) -> bool {
    let first = typed.split_whitespace().find(|word| *word != "!").unwrap_or_default();
    let is_capitalised = first.strip_prefix(|c: char| c.is_ascii_uppercase()).is_some_and(|rest| {
        !rest.is_empty()
            && rest.chars().all(|c| c.is_ascii_lowercase())
            && !CAPITALISED_COMMANDS.contains(&first)
    });
    let ends_clause = |(at, c): (usize, char)| {
        let (before, after) = (&typed[..at], &typed[at + c.len_utf8()..]);
        let follows_word = before.ends_with(|c: char| c.is_alphanumeric() || "\"')".contains(c))
            && !DELIMITER_OPTIONS.iter().any(|option| before.ends_with(option));
        c == '。'
            || (".,!".contains(c) && follows_word && after.chars().next().is_none_or(char::is_whitespace))
    };
    is_capitalised || PROSE_WORDS.contains(&first) || unquoted(typed).any(ends_clause)
}
