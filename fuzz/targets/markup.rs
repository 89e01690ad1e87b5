//! Every dialect is valid, shows all the words, and shows plain text as it is.

#![no_main]

use libfuzzer_sys::fuzz_target;
use tenax_adapter::{Markup, TextFormat};
use tenax_core::outbound::Text;
use tenax_fuzz::platform::{FORMATS, TELEGRAM, has_words_of, seen};
use tenax_fuzz::settings;

fuzz_target!(|input: &[u8]| {
    let Some(([platform], source)) = settings(input) else { return };
    let Ok(source) = str::from_utf8(source) else { return };
    let format = FORMATS[platform % FORMATS.len()];
    let (markdown, plain) = (Text::Markdown(source.to_owned()), Text::Plain(source.to_owned()));

    let has_all = has_words_of(&shown(format, &markdown), &shown(TELEGRAM, &markdown));
    assert!(has_all, "{format:?} {:?}", format.render(&markdown));

    let ink = |text: &str| match format.markup {
        // Typography gets stand-ins.
        Markup::Sms => text.replace(|c: char| !c.is_alphanumeric() || c == 'x', ""),
        // The marks in an address are left alone, so that it can be followed.
        Markup::Slack | Markup::WhatsApp if source.contains("://") => {
            text.replace(|c: char| c.is_whitespace() || "\u{ad}\u{200b}*_~".contains(c), "")
        }
        // The fakes drop the characters that take no room.
        _ => text.replace(|c: char| c.is_whitespace() || "\u{ad}\u{200b}".contains(c), ""),
    };
    let seen = shown(format, &plain);
    assert!(seen.is_empty() || ink(&seen) == ink(source), "{format:?} {:?}", format.render(&plain));
});

fn shown(format: TextFormat, text: &Text) -> String {
    format.render(text).iter().map(|piece| seen(format.markup, piece)).collect()
}
