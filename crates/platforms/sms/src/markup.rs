//! Text messages, which have no markup.
//!
//! One character outside the GSM alphabet more than doubles what a message costs, so typography and
//! the signs that begin notices get stand-ins. Code, addresses and letters of any script are kept.

use tenax_adapter::markup::plain::with_addresses;
use tenax_adapter::markup::{Dialect, Excerpt};
use tenax_adapter::{LengthUnit, Markup, TextFormat};

/// The markup and the length limit of text messages.
pub const FORMAT: TextFormat = TextFormat {
    markup: Markup::Dialect(Dialect { write, fullness: |format, _, written| format.share(written, 0) }),
    limit: 1600,
    unit: LengthUnit::Utf16,
};

fn write(piece: Excerpt<'_>) -> String {
    let mut out = String::with_capacity(piece.text().len());
    for (text, style, address) in with_addresses(piece) {
        for line in text.split_inclusive('\n') {
            if style.quoted && (out.is_empty() || out.ends_with('\n')) {
                out += "> ";
            }
            for c in line.chars() {
                match stand_in(c).filter(|_| style.code.is_none()) {
                    Some(ascii) => out += ascii,
                    None => out.push(c),
                }
            }
        }
        out += &address;
    }
    out
}

fn stand_in(c: char) -> Option<&'static str> {
    Some(match c {
        '‘' | '’' | '`' => "'",
        '“' | '”' => "\"",
        '‐' | '‑' | '–' | '—' | '−' | '•' | '◦' => "-",
        '…' => "...",
        '→' => "->",
        '\t' | '\u{a0}' | '\u{2009}' | '\u{202f}' => " ",
        '✓' => "+",
        '✗' => "x",
        '⚠' | '⛔' => "!",
        '⊙' | '↻' | '⏳' | '▶' | '⏸' | '⏹' => "*",
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use tenax_core::outbound::Text;

    use super::*;

    #[test]
    fn a_notice_is_ascii_but_for_the_letters_that_it_quotes() {
        let notice = Text::Plain("⏸ Goal paused — `make` said “naïve”…".into());
        assert_eq!(FORMAT.render(&notice), ["* Goal paused - 'make' said \"naïve\"..."]);
    }

    #[test]
    fn code_is_kept_and_a_link_is_spelled_out_once() {
        let reply = "> Run `echo “a”`\n\n[the **new** docs](https://x.org/a), <https://x.org/b>";
        assert_eq!(
            FORMAT.render(&Text::Markdown(reply.into())),
            ["> Run echo “a”\n\nthe new docs (https://x.org/a), https://x.org/b"]
        );
    }
}
