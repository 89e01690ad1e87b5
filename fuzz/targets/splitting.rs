//! Every piece fits its platform, and no cut loses a word.

#![no_main]

use libfuzzer_sys::fuzz_target;
use tenax_adapter::TextFormat;
use tenax_core::outbound::Text;
use tenax_fuzz::platform::{Platform, has_words_of};
use tenax_fuzz::pump::pump;
use tenax_fuzz::settings;

/// For a quote, a fence with its language, and a character.
const LEAST_ROOM: usize = 128;

fuzz_target!(|input: &[u8]| {
    let Some(([platform, room, size], pattern)) = settings(input) else { return };
    let Ok(pattern) = str::from_utf8(pattern) else { return };
    let text = Text::Markdown(pump(pattern, size * size / 16));
    let whole = TextFormat { limit: usize::MAX, ..Platform::Telegram.format() }.render(&text);

    // A small limit gives many cuts for little work, but an address can't be cut.
    let platform = Platform::pick(platform);
    let real = platform.format();
    let addresses = whole.iter().flat_map(|html| html.split("href=\"").skip(1));
    let longest_address = addresses.filter_map(|rest| rest.find('"')).max().unwrap_or(0);
    let format = TextFormat { limit: real.limit.min(LEAST_ROOM + room + 3 * longest_address), ..real };

    let pieces = format.render(&text);
    for piece in &pieces {
        assert!(platform.length(piece) <= format.limit && !piece.trim().is_empty(), "{platform:?} {piece:?}");
    }
    let shown: String = pieces.iter().map(|piece| platform.seen(piece)).collect();
    let words: String = whole.iter().map(|html| Platform::Telegram.seen(html)).collect();
    assert!(has_words_of(&shown, &words), "{platform:?} {pieces:?}");
});
