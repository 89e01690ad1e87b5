//! Text with no styles. A quotation is marked with `>`, and a link's address follows its label.

use super::document::{Excerpt, Style};

/// The longest address that is spelled out. A longer one would leave a message no room for anything else.
const LONGEST_ADDRESS: usize = 1000;

/// Writes an excerpt without its styles.
pub fn write(piece: Excerpt<'_>) -> String {
    lay_out(piece, |_, _| {})
}

/// Writes an excerpt without its styles, and calls `note` with each stretch in turn. What was added to the
/// text has no style.
pub fn lay_out(piece: Excerpt<'_>, mut note: impl FnMut(&str, &Style)) -> String {
    let unstyled = Style::default();
    let mut out = String::with_capacity(piece.text().len());
    let mut push = |out: &mut String, text: &str, style: &Style| {
        out.push_str(text);
        note(text, style);
    };
    for (text, style, address) in with_addresses(piece) {
        for line in text.split_inclusive('\n') {
            if style.quoted && (out.is_empty() || out.ends_with('\n')) {
                push(&mut out, "> ", &unstyled);
            }
            push(&mut out, line, style);
        }
        push(&mut out, &address, &unstyled);
    }
    out
}

/// Returns each span, with the address to write after it if it ends a link's label. It serves dialects that
/// have no links.
pub fn with_addresses(piece: Excerpt<'_>) -> impl Iterator<Item = (&str, &Style, String)> {
    let mut spans = piece.spans().peekable();
    std::iter::from_fn(move || {
        let (text, style) = spans.next()?;
        let goes_on = spans.peek().is_some_and(|(_, next)| next.link == style.link);
        let address = match style.link.as_deref() {
            Some(address) if goes_on || address == text => String::new(),
            Some(address) if address.len() > LONGEST_ADDRESS => " (a link too long to send)".to_owned(),
            Some(address) => format!(" ({address})"),
            None => String::new(),
        };
        Some((text, style, address))
    })
}
