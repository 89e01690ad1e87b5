//! Shortening text, writing numbers, and telling what a word is or was meant to be.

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
