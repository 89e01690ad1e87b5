//! The platforms' formats, and what their apps show of a message, as their fakes read it.

// Only these files, since the crates around them take minutes to build.
#[path = "../../crates/platforms/discord/src/fake/markdown.rs"]
mod discord;
#[expect(dead_code)]
#[path = "../../crates/platforms/slack/src/fake/display.rs"]
mod slack;
#[path = "../../crates/platforms/whatsapp/src/fake/display.rs"]
mod whatsapp;

#[path = "../../crates/platforms/discord/src/markup.rs"]
mod discord_markup;
#[path = "../../crates/platforms/imessage/src/markup.rs"]
mod imessage_markup;
#[path = "../../crates/platforms/matrix/src/markup.rs"]
mod matrix_markup;
#[path = "../../crates/platforms/signal/src/markup.rs"]
mod signal_markup;
#[path = "../../crates/platforms/slack/src/markup.rs"]
mod slack_markup;
#[path = "../../crates/platforms/sms/src/markup.rs"]
mod sms_markup;
#[path = "../../crates/platforms/telegram/src/markup.rs"]
mod telegram_markup;
#[path = "../../crates/platforms/whatsapp/src/markup.rs"]
mod whatsapp_markup;

use tenax_adapter::TextFormat;

#[derive(Clone, Copy, Debug)]
pub enum Platform {
    Telegram,
    Discord,
    Slack,
    Matrix,
    IMessage,
    Signal,
    Sms,
    WhatsApp,
}

impl Platform {
    /// Returns the platform that a byte of the input chooses.
    pub fn pick(number: usize) -> Self {
        use Platform::*;
        let all = [Telegram, Discord, Slack, Matrix, IMessage, Signal, Sms, WhatsApp];
        all[number % all.len()]
    }

    pub fn format(self) -> TextFormat {
        match self {
            Self::Telegram => telegram_markup::FORMAT,
            Self::Discord => discord_markup::FORMAT,
            Self::Slack => slack_markup::FORMAT,
            Self::Matrix => matrix_markup::FORMAT,
            Self::IMessage => imessage_markup::FORMAT,
            Self::Signal => signal_markup::FORMAT,
            Self::Sms => sms_markup::FORMAT,
            Self::WhatsApp => whatsapp_markup::FORMAT,
        }
    }

    /// Returns the length that the platform holds against its limit.
    pub fn length(self, piece: &str) -> usize {
        match self {
            Self::Telegram | Self::Signal => self.format().unit.count(&self.seen(piece)),
            _ => self.format().unit.count(piece),
        }
    }

    /// Returns what a reader sees of a piece. It panics on markup that the platform would refuse, or
    /// that would notify somebody.
    pub fn seen(self, piece: &str) -> String {
        match self {
            Self::Telegram => without_tags(piece),
            Self::Matrix => without_tags(&piece.replace("<br>", "\n").replace("&nbsp;", " ")),
            Self::Discord => discord::Rendered::from_markdown(piece).text,
            Self::Slack => {
                let shown = slack::Shown::from_mrkdwn(piece);
                assert!(!shown.pings, "{piece:?}");
                shown.text
            }
            Self::Signal => without_styles(piece).to_owned(),
            Self::WhatsApp => whatsapp::displayed(piece),
            Self::IMessage | Self::Sms => piece.to_owned(),
        }
    }
}

/// Returns whether `shown` has the words of `original`, in order. It may have more, since some dialects add a link's address.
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
