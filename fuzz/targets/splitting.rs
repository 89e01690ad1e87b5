//! Every piece fits its platform, and no cut loses a word.

#![no_main]

use libfuzzer_sys::fuzz_target;
use tenax_adapter::TextFormat;
use tenax_core::outbound::Text;
use tenax_fuzz::platform::{FORMATS, TELEGRAM, has_words_of, length, seen};
use tenax_fuzz::pump::pump;
use tenax_fuzz::settings;

/// For a quote, a fence with its language, and a character.
const LEAST_ROOM: usize = 128;

fuzz_target!(|input: &[u8]| {
    let Some(([platform, room, size], pattern)) = settings(input) else { return };
    let Ok(pattern) = str::from_utf8(pattern) else { return };
    let text = Text::Markdown(pump(pattern, size * size / 16));
    let whole = TextFormat { limit: usize::MAX, ..TELEGRAM }.render(&text);

    // A small limit gives many cuts for little work, but an address can't be cut.
    let real = FORMATS[platform % FORMATS.len()];
    let addresses = whole.iter().flat_map(|html| html.split("href=\"").skip(1));
    let longest_address = addresses.filter_map(|rest| rest.find('"')).max().unwrap_or(0);
    let format = TextFormat { limit: real.limit.min(LEAST_ROOM + room + 3 * longest_address), ..real };

    let pieces = format.render(&text);
    for piece in &pieces {
        assert!(length(format, piece) <= format.limit && !piece.trim().is_empty(), "{format:?} {piece:?}");
    }
    let shown: String = pieces.iter().map(|piece| seen(format.markup, piece)).collect();
    let words: String = whole.iter().map(|html| seen(TELEGRAM.markup, html)).collect();
    assert!(has_words_of(&shown, &words), "{format:?} {pieces:?}");
});
