//! WhatsApp's marks.
//!
//! A mark counts at the edge of a word, and no style but monospace goes on past the end of a line.
//! There is no escape, so a word whose own marks could make a style is shown as code.

use tenax_adapter::markup::plain::with_addresses;
use tenax_adapter::markup::{Code, Dialect, Excerpt, Style, is_bare_address};
use tenax_adapter::{LengthUnit, Markup, TextFormat};

/// The markup and the length limit of WhatsApp's messages. Meta counts characters, of which a text never
/// has more than it has UTF-16 units.
pub const FORMAT: TextFormat = TextFormat {
    markup: Markup::Dialect(Dialect { write, fullness: |format, _, written| format.share(written, 0) }),
    limit: 4096,
    unit: LengthUnit::Utf16,
};

const MARKS: [char; 4] = ['~', '_', '*', '`'];
const MONOSPACE: &str = "```";

fn write(piece: Excerpt<'_>) -> String {
    let whole = piece.text();
    let mut out = String::with_capacity(whole.len());
    let mut at = 0;
    for (text, style, address) in with_addresses(piece) {
        if let Some(Code::Block { .. }) = style.code {
            out += &monospace(text);
            at += text.len();
            continue;
        }
        for line in text.split_inclusive('\n') {
            if style.quoted && (out.is_empty() || out.ends_with('\n')) {
                out += "> ";
            }
            let (start, words) = (line.len() - line.trim_start().len(), line.trim());
            let end = start + words.len();
            let within_word = whole[..at + start].ends_with(char::is_alphanumeric)
                || whole[at + end..].starts_with(char::is_alphanumeric);
            out += &line[..start];
            let touches = |c: char| !c.is_whitespace();
            let is_joined = whole[..at + start].ends_with(touches) || whole[at + end..].starts_with(touches);
            let style = if within_word || words.is_empty() { &Style::default() } else { style };
            append(&mut out, &styled(words, style, is_joined));
            out += &line[end..];
            at += line.len();
        }
        out += &address.replace('`', "%60");
    }
    out
}

/// Appends markup. A zero-width space gives a mark the edge that it needs, and keeps two from being read as
/// one.
fn append(out: &mut String, more: &str) {
    let is_solid = |c: char| c.is_alphanumeric() || MARKS.contains(&c);
    if (out.ends_with(MARKS) && more.starts_with(is_solid))
        || (out.ends_with(is_solid) && more.starts_with(MARKS))
    {
        out.push('\u{200b}');
    }
    *out += more;
}

fn styled(words: &str, style: &Style, is_joined: bool) -> String {
    let inner = if style.code.is_some() { code(words) } else { literal(words, is_joined) };
    let wanted = [('*', style.bold), ('_', style.italic), ('~', style.strikethrough)];
    wanted
        .into_iter()
        .filter(|(_, wanted)| *wanted)
        .fold(inner, |text, (mark, _)| format!("{mark}{text}{mark}"))
}

/// Writes words so that their own marks make no style. If `words` are joined to others, a mark that seems
/// to stand alone may not.
fn literal(words: &str, is_joined: bool) -> String {
    let mut shown = String::with_capacity(words.len());
    let mut rest = words;
    while let Some(mark) = rest.bytes().position(|byte| matches!(byte, b'~' | b'_' | b'*' | b'`')) {
        let start = rest[..mark].trim_end_matches(|c: char| !c.is_whitespace()).len();
        let end = rest[mark..].find(char::is_whitespace).map_or(rest.len(), |length| mark + length);
        let word = &rest[start..end];
        let is_alone = word.len() == 1 && !is_joined;
        if !is_alone && could_style(word) {
            shown.extend([&rest[..start], &code(word)]);
        } else {
            shown += &rest[..end];
        }
        rest = &rest[end..];
    }
    shown + rest
}

/// Returns whether a word's marks could make a style. Those in `snake_case` and in an address can't.
fn could_style(word: &str) -> bool {
    let is_loose = |(at, mark): (usize, &str)| {
        let is_inside =
            word[..at].ends_with(char::is_alphanumeric) && word[at + 1..].starts_with(char::is_alphanumeric);
        mark == "`" || !is_inside
    };
    !is_bare_address(word) && word.match_indices(MARKS).any(is_loose)
}

fn code(text: &str) -> String {
    if text.contains('`') { monospace(text) } else { format!("`{text}`") }
}

/// Writes a text as monospace. Zero-width spaces keep its own backticks from joining each other, or the
/// fence.
fn monospace(text: &str) -> String {
    let pad = |touches: bool| if touches { "\u{200b}" } else { "" };
    let parted = text.replace("``", "`\u{200b}`\u{200b}");
    [MONOSPACE, pad(parted.starts_with('`')), &parted, pad(parted.ends_with('`')), MONOSPACE].concat()
}

#[cfg(test)]
mod tests {
    use tenax_core::outbound::Text;

    use super::*;

    fn written(text: Text) -> String {
        FORMAT.render(&text).concat()
    }

    #[test]
    fn styles_become_marks_where_marks_count() {
        for (markdown, marked) in [
            ("**bold** *slant* ~~gone~~ `a*b`", "*bold* _slant_ ~gone~ `a*b`"),
            ("un**believ**able", "unbelievable"),
            ("> **two\n> lines**", "> *two*\n> *lines*"),
            ("[docs](https://x.org/_a_)", "docs (https://x.org/_a_)"),
            ("````sh\nls\n```\n````", "```ls\n`\u{200b}`\u{200b}`\u{200b}```"),
        ] {
            assert_eq!(written(Text::Markdown(markdown.into())), marked);
        }
    }

    #[test]
    fn marks_in_plain_text_make_no_style() {
        let text = Text::Plain("rm *.o *.a, __init__ and snake_case, 2 * 3".into());
        assert_eq!(written(text), "rm `*.o` `*.a,` `__init__` and snake_case, 2 * 3");
    }

    #[test]
    fn a_backtick_in_an_address_begins_no_code() {
        assert_eq!(written(Text::Plain("https://x.org/`a`".into())), "```https://x.org/`a`\u{200b}```");
        assert!(written(Text::Markdown("[b](https://x.org/`a`)".into())).contains("/%60a%60"));
    }

    #[test]
    fn a_piece_fits_although_its_cut_adds_markup() {
        for limit in 8..64 {
            let text = Text::Markdown(format!("**{}**e\u{301} and more", "a".repeat(limit - 1)));
            let pieces = TextFormat { limit, ..FORMAT }.render(&text);
            assert!(pieces.iter().all(|piece| piece.chars().count() <= limit), "{limit}: {pieces:?}");
        }
    }

    #[test]
    fn marks_that_touch_a_name_make_no_style() {
        assert_eq!(written(Text::Plain("<@ann>*".into())), "<`@ann`\u{200b}`>*`");
        assert_eq!(written(Text::Plain("*@ann*".into())), "`*`\u{200b}`@ann`\u{200b}`*`");
    }
}
