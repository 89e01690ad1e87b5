//! Text from outside, made unable to steer the terminal.

/// Makes any number of lines safe to print.
pub fn printable(text: &str) -> String {
    text.lines().map(visible).collect::<Vec<_>>().join("\n")
}

/// Replaces each character of a line that a terminal would obey with a sign that shows it.
pub(crate) fn visible(line: &str) -> String {
    reveal(line, |c| c != '\t' && (c.is_control() || reorders(c)))
}

/// Does what [`visible`] does, and shows the characters that take no room too. That takes joined emoji apart,
/// so it is only for what the user is asked to approve.
pub(crate) fn exact(line: &str) -> String {
    reveal(&visible(line), takes_no_room)
}

fn reveal(line: &str, hidden: impl Fn(char) -> bool) -> String {
    const CONTROL_PICTURES: u32 = 0x2400;
    let mut shown = String::with_capacity(line.len());
    for c in line.chars() {
        match c {
            _ if !hidden(c) => shown.push(c),
            ..' ' => shown.extend(char::from_u32(CONTROL_PICTURES + u32::from(c))),
            _ => shown.extend(c.escape_unicode()),
        }
    }
    shown
}

fn reorders(c: char) -> bool {
    matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn takes_no_room(c: char) -> bool {
    c != '\t' && textwrap::core::display_width(c.encode_utf8(&mut [0; 4])) == 0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_terminal_would_obey_is_shown_instead() {
        assert_eq!(visible("a\x1b[2J\r\x07\x7f\u{9b}\u{202e}\tb"), "a␛[2J␍␇\\u{7f}\\u{9b}\\u{202e}\tb");
    }

    #[test]
    fn only_exact_text_takes_joined_characters_apart() {
        assert_eq!(visible("👩\u{200d}💻"), "👩\u{200d}💻");
        assert_eq!(exact("r\u{200b}m\t漢\u{e0041}"), "r\\u{200b}m\t漢\\u{e0041}");
    }
}
