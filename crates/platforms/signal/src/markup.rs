//! Signal's text styles, which travel beside the text and so need no escapes.
//!
//! The first line of a piece lists them as signal-cli takes them, `start:length:STYLE` in UTF-16
//! units, with spaces between. It may be empty. The message is all that follows it.

use std::ops::Range;

use tenax_adapter::markup::{Dialect, Excerpt, plain};
use tenax_adapter::{LengthUnit, Markup, TextFormat};

/// The markup and the length limit of Signal's messages. A longer text would travel as an attachment.
pub const FORMAT: TextFormat =
    TextFormat { markup: Markup::Dialect(Dialect { write, fullness }), limit: 2000, unit: LengthUnit::Bytes };

const STYLES: [&str; 4] = ["BOLD", "ITALIC", "STRIKETHROUGH", "MONOSPACE"];

/// Splits a piece into its list of styles and its message.
pub(crate) fn styles_and_message(piece: &str) -> (&str, &str) {
    piece.split_once('\n').unwrap_or(("", piece))
}

fn fullness(format: &TextFormat, _piece: Excerpt<'_>, written: &str) -> f64 {
    format.share(styles_and_message(written).1, 0)
}

fn write(piece: Excerpt<'_>) -> String {
    let mut ranges: [Vec<Range<usize>>; STYLES.len()] = Default::default();
    let mut start = 0;
    let message = plain::lay_out(piece, |text, style| {
        let end = start + LengthUnit::Utf16.count(text);
        let wanted = [style.bold, style.italic, style.strikethrough, style.code.is_some()];
        for (ranges, _) in ranges.iter_mut().zip(wanted).filter(|(_, wanted)| *wanted) {
            match ranges.last_mut() {
                Some(last) if last.end == start => last.end = end,
                _ => ranges.push(start..end),
            }
        }
        start = end;
    });
    let styles = STYLES.iter().zip(&ranges).flat_map(|(name, ranges)| {
        ranges.iter().map(move |range| format!("{}:{}:{name}", range.start, range.len()))
    });
    format!("{}\n{message}", styles.collect::<Vec<_>>().join(" "))
}

#[cfg(test)]
mod tests {
    use tenax_core::outbound::Text;

    use super::*;

    fn render(text: Text, limit: usize) -> Vec<String> {
        TextFormat { limit, ..FORMAT }.render(&text)
    }

    #[test]
    fn styles_are_counted_in_utf16_past_what_was_added() {
        let reply = "> 😀 **a *b*** [c](https://x.org) ~~d~~ `e`";
        assert_eq!(
            render(Text::Markdown(reply.into()), 2000),
            ["5:3:BOLD 7:1:ITALIC 27:1:STRIKETHROUGH 29:1:MONOSPACE\n> 😀 a b c (https://x.org) d e"]
        );
    }

    #[test]
    fn a_style_begins_anew_after_a_cut_and_takes_no_room() {
        assert_eq!(render(Text::Markdown("**漢字\n漢字**".into()), 6), ["0:2:BOLD\n漢字", "0:2:BOLD\n漢字"]);
    }

    #[test]
    fn text_that_looks_like_a_style_stays_text() {
        assert_eq!(render(Text::Plain("0:1:BOLD\n*a*".into()), 2000), ["\n0:1:BOLD\n*a*"]);
    }
}
