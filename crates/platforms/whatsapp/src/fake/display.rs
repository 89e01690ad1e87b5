//! What a phone shows of a text with marks.

const MONOSPACE: &str = "```";

/// Returns the text that a phone shows for a message.
pub fn displayed(source: &str) -> String {
    let (mut shown, mut rest) = (String::new(), source);
    while let Some(c) = rest.chars().next() {
        let begins_word = !shown.ends_with(char::is_alphanumeric);
        if let Some((code, after)) = rest.strip_prefix(MONOSPACE).and_then(|open| open.split_once(MONOSPACE))
        {
            shown += code;
            rest = after;
        } else if let Some((inner, after)) = styled(rest, c).filter(|_| begins_word) {
            shown += &if c == '`' { inner.to_owned() } else { displayed(inner) };
            rest = after;
        } else {
            shown.push(c);
            rest = &rest[c.len_utf8()..];
        }
    }
    shown
}

/// Returns the words between a pair of marks that hug them on one line, and what follows.
fn styled(text: &str, mark: char) -> Option<(&str, &str)> {
    let open = text.strip_prefix(['*', '_', '~', '`'])?;
    let mut pairs = open.lines().next()?.match_indices(mark).map(|(at, _)| (&open[..at], &open[at + 1..]));
    pairs.find(|(inner, after)| {
        !inner.is_empty() && inner.trim() == *inner && !after.starts_with(char::is_alphanumeric)
    })
}
