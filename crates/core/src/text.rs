//! Shortening text, writing numbers and lists, and telling what a word is or was meant to be.

const QUOTES: [char; 10] = ['"', '\'', '`', '“', '”', '„', '‘', '’', '«', '»'];

/// Returns the end of `text`, at most `bytes` long.
pub fn tail(text: &str, bytes: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(bytes))..]
}

/// Puts `text` on one line of at most `chars` characters, which ends in `…` if some were left out.
pub fn headline(text: &str, chars: usize) -> String {
    let spaced = text.split_whitespace().flat_map(|word| std::iter::once(' ').chain(word.chars()));
    let line: Vec<char> = spaced.skip(1).take(chars.saturating_add(1)).collect();
    if line.len() <= chars {
        return line.into_iter().collect();
    }
    line.into_iter().take(chars.saturating_sub(1)).chain(['…']).collect()
}

/// Spells out the characters that don't show, so that what is read is what is there.
pub fn escape_invisible(text: &str) -> String {
    let hides = |c: char| {
        (c.is_control() && !matches!(c, '\n' | '\t'))
            || matches!(c, '\u{200B}' | '\u{200E}' | '\u{200F}' | '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
            // Models read these tags and selectors as text, and no screen shows them.
            || matches!(c, '\u{2060}'..='\u{2064}' | '\u{FEFF}' | '\u{E0000}'..='\u{E01EF}')
    };
    text.chars().map(|c| if hides(c) { c.escape_unicode().to_string() } else { c.to_string() }).collect()
}

/// Writes a number as in `1,234,567`.
pub fn grouped(number: u64) -> String {
    match number / 1000 {
        0 => number.to_string(),
        thousands => format!("{},{:03}", grouped(thousands), number % 1000),
    }
}

/// Writes a count with its noun, as in `1 call` and `2 calls`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
}

/// Joins the first `most` items with commas, and counts the rest.
pub fn listed(items: &[impl AsRef<str>], most: usize) -> String {
    let shown = items.iter().take(most).map(AsRef::as_ref).collect::<Vec<_>>().join(", ");
    match items.len().saturating_sub(most) {
        0 => shown,
        rest => format!("{shown} and {} more", grouped(rest as u64)),
    }
}

/// Splits a typed list of paths or globs at its spaces and commas. One with those in it goes in any
/// kind of quotes or in backticks, and a glob's `{a,b}` stays whole.
pub fn names_in(typed: &str) -> Vec<String> {
    let (mut names, mut name, mut is_quoted, mut is_in_braces) = (Vec::new(), String::new(), false, false);
    for c in typed.chars().chain([' ']) {
        match c {
            _ if QUOTES.contains(&c) && (is_quoted || name.is_empty()) => is_quoted ^= true,
            ',' | '，' | '、' if !is_quoted && !is_in_braces => names.push(std::mem::take(&mut name)),
            _ if c.is_whitespace() && !is_quoted => names.push(std::mem::take(&mut name)),
            _ => {
                is_in_braces = c == '{' || (is_in_braces && c != '}');
                name.push(c);
            }
        }
    }
    names.push(name.trim_end().to_owned());
    names.retain(|name| !name.is_empty());
    names
}

/// Returns `typed` without the quotes or backticks around it.
pub fn unquoted(typed: &str) -> &str {
    typed.trim().strip_prefix(QUOTES).and_then(|rest| rest.strip_suffix(QUOTES)).unwrap_or(typed).trim()
}

/// Returns the one of `names` that `typed` most resembles.
pub fn nearest<'a>(typed: &str, names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = headline(typed, 64).to_lowercase();
    let likeness = |name: &str| {
        strsim::jaro_winkler(&typed, name) + strsim::normalized_damerau_levenshtein(&typed, name)
    };
    names.into_iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
}

/// Returns whether a shell would take `name` for that of a variable.
pub fn is_variable_name(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tail_starts_at_a_whole_character() {
        assert_eq!(tail("a漢字", 4), "字");
        assert_eq!(tail("short", 100), "short");
    }

    #[test]
    fn numbers_read_as_people_write_them() {
        assert_eq!(
            (counted(1, "call"), counted(1_002_030, "call")),
            ("1 call".into(), "1,002,030 calls".into())
        );
    }

    #[test]
    fn a_headline_is_one_line_within_its_limit() {
        assert_eq!(headline("  two\r\n lines ", 9), "two lines");
        assert_eq!(headline("漢字漢字漢字", 4), "漢字漢…");
    }
}
