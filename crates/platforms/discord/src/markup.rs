//! Discord's Markdown, in which markers and escapes count toward the limit.
//!
//! Its parser is a list of regular expressions, and nested markers confuse it. So each stretch of each
//! line is written whole, with its own markers.

use tenax_adapter::markup::{Code, Dialect, Excerpt, Style};
use tenax_adapter::{LengthUnit, Markup, TextFormat};

/// The markup and the length limit of Discord's messages.
pub const FORMAT: TextFormat = TextFormat {
    markup: Markup::Dialect(Dialect { write, fullness: |format, _, written| format.share(written, 0) }),
    limit: 2000,
    unit: LengthUnit::Utf16,
};

/// The character that keeps two markers from being read as one.
const ZERO_WIDTH_SPACE: char = '\u{200b}';

/// The longest address that is linked. An address can't be split, and must leave room in its message.
const LONGEST_ADDRESS: usize = 1800;
/// The characters that would end an address, or the emphasis around it.
const NOT_IN_ADDRESS: &str = "<>[]\"\\*`|";

fn write(piece: Excerpt<'_>) -> String {
    let mut message = String::with_capacity(piece.text().len());
    let mut spans = piece.spans().peekable();
    while let Some((text, style)) = spans.next() {
        let markup = match (&style.link, &style.code) {
            (Some(address), _) => {
                let mut label = text.to_owned();
                while let Some((more, _)) = spans.next_if(|(_, next)| next.link == style.link) {
                    label += more;
                }
                emphasised(&label.replace('\n', " "), style, |label| link(label, address))
            }
            (None, Some(Code::Block { language })) => {
                format!("```{language}\n{}\n```", without_backtick_runs(text, 2))
            }
            (None, Some(Code::Inline)) => inline_code(text),
            (None, None) => text.split_inclusive('\n').map(|line| emphasised(line, style, escaped)).collect(),
        };
        append(&mut message, &markup, style.quoted);
    }
    message
}

fn append(message: &mut String, markup: &str, quoted: bool) {
    if ['*', '~', '`'].into_iter().any(|marker| message.ends_with(marker) && markup.starts_with(marker)) {
        message.push(ZERO_WIDTH_SPACE);
    }
    for line in markup.split_inclusive('\n') {
        if quoted && (message.is_empty() || message.ends_with('\n')) {
            *message += "> ";
        }
        *message += line;
    }
}

/// Writes a line with the markers of its style. Markers count only if they touch the words, so white space
/// stays outside them.
fn emphasised(line: &str, style: &Style, write: impl Fn(&str) -> String) -> String {
    let words = line.trim();
    if words.is_empty() {
        return line.to_owned();
    }
    let (before, after) = (&line[..line.len() - line.trim_start().len()], &line[line.trim_end().len()..]);
    let stars = &"***"[..2 * usize::from(style.bold) + usize::from(style.italic)];
    let tildes = if style.strikethrough { "~~" } else { "" };
    [before, tildes, stars, &write(words), stars, tildes, after].concat()
}

fn link(label: &str, address: &str) -> String {
    let mut target = String::new();
    for c in address.chars() {
        match c {
            _ if NOT_IN_ADDRESS.contains(c) || "()".contains(c) => target += &format!("%{:02X}", c as u32),
            _ => target.push(c),
        }
    }
    // Discord takes neither escapes, emoji nor an address in a label.
    let can_be_label = label.chars().all(|c| c.is_alphanumeric() || " -.,'’!?&+/".contains(c));
    if target.len() > LONGEST_ADDRESS {
        format!("{} (link too long)", escaped(label))
    } else if label.contains("://") && address.starts_with(label) {
        format!("<{target}>")
    } else if can_be_label {
        format!("[{label}](<{target}>)")
    } else {
        format!("{} (<{target}>)", escaped(label))
    }
}

fn inline_code(code: &str) -> String {
    if !code.contains('`') {
        return format!("`{code}`");
    }
    let padding = |touches: bool| if touches { " " } else { "" };
    let (before, after) = (padding(code.starts_with('`')), padding(code.ends_with('`')));
    format!("``{before}{}{after}``", without_backtick_runs(code, 1))
}

/// Breaks up each run of backticks that would close the code, which has no escapes.
fn without_backtick_runs(code: &str, longest: usize) -> String {
    let mut broken = String::with_capacity(code.len());
    let mut run = 0;
    for c in code.chars() {
        run = if c == '`' { run + 1 } else { 0 };
        if run > longest {
            broken.push(ZERO_WIDTH_SPACE);
            run = 1;
        }
        broken.push(c);
    }
    broken
}

/// Escapes whatever Discord would take for markup. `words` are part of one line, and may be its start.
fn escaped(words: &str) -> String {
    let mut markup = String::with_capacity(words.len());
    let after_number = words.len() - words.trim_start_matches(|c: char| c.is_ascii_digit()).len();
    let (mut at, mut copied) = (0, 0);
    // Every character that matters here is ASCII, so the bytes can be walked.
    while let Some(&byte) = words.as_bytes().get(at) {
        // A backslash would become part of an address, so that is fenced off instead.
        if byte == b'h'
            && let Some(address) = leading_address(&words[at..])
        {
            markup.extend([&words[copied..at], "<", address, ">"]);
            at += address.len();
            copied = at;
            continue;
        }
        let rest = || &words[at + 1..];
        let is_markup = match byte {
            b'\\' | b'*' | b'_' | b'~' | b'`' | b'|' | b'[' | b'<' => true,
            b'#' | b'-' | b'>' => at == 0,
            b'.' => at > 0 && at == after_number && rest().chars().next().is_none_or(char::is_whitespace),
            // What is left of `https://` here is no address, and `:b:` would become an emoji.
            b':' => rest().starts_with("//") || starts_with_emoji_name(rest()),
            _ => false,
        };
        if is_markup {
            markup.extend([&words[copied..at], "\\"]);
            copied = at;
        }
        at += 1;
    }
    markup + &words[copied..]
}

fn leading_address(text: &str) -> Option<&str> {
    let scheme = ["https://", "http://"].into_iter().find(|scheme| text.starts_with(scheme))?;
    let end =
        text.find(|c: char| !c.is_ascii_graphic() && !c.is_alphanumeric() || NOT_IN_ADDRESS.contains(c));
    let word = &text[..end.unwrap_or(text.len())];
    let closers = if word.contains('(') { ".,:;!?'" } else { ".,:;!?')" };
    let address = word.trim_end_matches(|c| closers.contains(c));
    (address.len() > scheme.len()).then_some(address)
}

fn starts_with_emoji_name(text: &str) -> bool {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "_+-".contains(c));
    rest.len() < text.len() && rest.starts_with(':')
}
