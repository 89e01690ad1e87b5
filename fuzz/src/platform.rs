//! The platforms' formats, and what their apps show of a message, as their fakes read it.

// Only these files, since the crates around them take minutes to build.
#[path = "../../crates/platforms/discord/src/fake/markdown.rs"]
mod discord;
#[expect(dead_code)]
#[path = "../../crates/platforms/slack/src/fake/display.rs"]
mod slack;
#[path = "../../crates/platforms/whatsapp/src/fake/display.rs"]
mod whatsapp;

use tenax_adapter::LengthUnit::{Bytes, Utf16};
use tenax_adapter::{Markup, TextFormat};

pub const TELEGRAM: TextFormat = TextFormat { markup: Markup::TelegramHtml, limit: 4096, unit: Utf16 };
pub const FORMATS: [TextFormat; 8] = [
    TELEGRAM,
    TextFormat { markup: Markup::DiscordMarkdown, limit: 2000, unit: Utf16 },
    TextFormat { markup: Markup::Slack, limit: 2900, unit: Utf16 },
    TextFormat { markup: Markup::MatrixHtml, limit: 14_000, unit: Bytes },
    TextFormat { markup: Markup::Plain, limit: 4000, unit: Utf16 },
    TextFormat { markup: Markup::Signal, limit: 2000, unit: Bytes },
    TextFormat { markup: Markup::Sms, limit: 1600, unit: Utf16 },
    TextFormat { markup: Markup::WhatsApp, limit: 4096, unit: Utf16 },
];

/// What the platform holds against its limit.
pub fn length(format: TextFormat, piece: &str) -> usize {
    let counted = match format.markup {
        Markup::TelegramHtml | Markup::Signal => &seen(format.markup, piece),
        _ => piece,
    };
    if format.unit == Bytes { counted.len() } else { counted.encode_utf16().count() }
}

/// Panics on markup that the platform would refuse, or that would notify somebody.
pub fn seen(markup: Markup, piece: &str) -> String {
    match markup {
        Markup::TelegramHtml => without_tags(piece),
        Markup::MatrixHtml => without_tags(&piece.replace("<br>", "\n").replace("&nbsp;", " ")),
        Markup::DiscordMarkdown => discord::Rendered::from_markdown(piece).text,
        Markup::Slack => {
            let shown = slack::Shown::from_mrkdwn(piece);
            assert!(!shown.pings, "{piece:?}");
            shown.text
        }
        Markup::Signal => without_styles(piece).to_owned(),
        Markup::WhatsApp => whatsapp::seen(piece),
        Markup::Plain | Markup::Sms | Markup::Verbatim => piece.to_owned(),
    }
}

/// In their order. There may be more, since some dialects add a link's address.
pub fn has_words_of(shown: &str, original: &str) -> bool {
    let mut rest = shown.chars();
    original.chars().filter(|c| c.is_alphanumeric()).all(|wanted| rest.any(|c| c == wanted))
}

fn without_tags(html: &str) -> String {
    let mut parts = html.split('<');
    let (mut text, mut open) = (parts.next().unwrap_or_default().to_owned(), Vec::new());
    for part in parts {
        let (tag, words) = part.split_once('>').expect("a tag ends");
        text += words;
        match tag.split('"').collect::<Vec<_>>()[..] {
            [name @ ("blockquote" | "pre" | "code" | "b" | "i" | "s")] => open.push(name),
            ["code class=", _, ""] => open.push("code"),
            ["a href=", address, ""] if address.to_lowercase().starts_with("http") => open.push("a"),
            _ => assert_eq!(Some(tag), open.pop().map(|name| format!("/{name}")).as_deref(), "{html:?}"),
        }
    }
    assert!(open.is_empty() && !text.contains('>'), "{html:?}");
    text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
}

fn without_styles(piece: &str) -> &str {
    let (styles, message) = piece.split_once('\n').expect("the styles have a line");
    let units = message.encode_utf16().count();
    for style in styles.split_whitespace() {
        let end: usize = style.split(':').take(2).map(|number| number.parse::<usize>().unwrap()).sum();
        assert!(end <= units, "{piece:?}");
    }
    message
}
