//! Every dialect is valid, shows all the words, and shows plain text as it is.

#![no_main]

use libfuzzer_sys::fuzz_target;

use tenax_core::outbound::Text;
use tenax_fuzz::platform::{Platform, has_words_of};
use tenax_fuzz::settings;

fuzz_target!(|input: &[u8]| {
    let Some(([platform], source)) = settings(input) else { return };
    let Ok(source) = str::from_utf8(source) else { return };
    let platform = Platform::pick(platform);
    let format = platform.format();
    let (markdown, plain) = (Text::Markdown(source.to_owned()), Text::Plain(source.to_owned()));

    let has_all = has_words_of(&shown(platform, &markdown), &shown(Platform::Telegram, &markdown));
    assert!(has_all, "{platform:?} {:?}", format.render(&markdown));

    let ink = |text: &str| match platform {
        // Typography gets stand-ins.
        Platform::Sms => text.replace(|c: char| !c.is_alphanumeric() || c == 'x', ""),
        // The marks in an address are left alone, so that it can be followed.
        // On WhatsApp one of them can pair with a mark in later code, whose backticks then show.
        Platform::WhatsApp if source.split_whitespace().any(is_address_with_mark) => {
            text.replace(|c: char| c.is_whitespace() || "\u{ad}\u{200b}*_~`".contains(c), "")
        }
        Platform::Slack if source.contains("://") => {
            text.replace(|c: char| c.is_whitespace() || "\u{ad}\u{200b}*_~".contains(c), "")
        }
        // The fakes drop the characters that take no room.
        _ => text.replace(|c: char| c.is_whitespace() || "\u{ad}\u{200b}".contains(c), ""),
    };
    let seen = shown(platform, &plain);
    assert!(seen.is_empty() || ink(&seen) == ink(source), "{platform:?} {:?}", format.render(&plain));
});

fn is_address_with_mark(word: &str) -> bool {
    word.contains("://") && word.contains(['*', '_', '~'])
}

fn shown(platform: Platform, text: &Text) -> String {
    platform.format().render(text).iter().map(|piece| platform.seen(piece)).collect()
}
