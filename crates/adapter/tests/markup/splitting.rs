use tenax_adapter::{LengthUnit, Markup, TextFormat};
use tenax_core::outbound::Text;

use crate::{markdown, plain, seen};

#[test]
fn paragraphs_go_before_lines_and_lines_before_words() {
    assert_eq!(plain("one\n\ntwo\nthree four", 14), ["one", "two\nthree four"]);
    assert_eq!(plain("one\r\n\r\ntwo\r\nthree four", 15), ["one", "two\r\nthree four"]);
    assert_eq!(plain("one\ntwo three four", 14), ["one", "two three four"]);
    assert_eq!(plain("one two three four", 15), ["one two three ", "four"]);
}

#[test]
fn the_limit_counts_utf16_units_of_what_is_seen() {
    assert_eq!(markdown("**<<<<**", 4).len(), 1);
    assert_eq!(plain("😀😀😀", 5), ["😀😀", "😀"]);
}

#[test]
fn a_grapheme_is_cut_only_if_it_alone_is_too_long() {
    let family = "👨‍👩‍👧";
    assert_eq!(plain(&family.repeat(2), 12), [family, family]);
    assert_eq!(plain("e\u{301}\u{301}\u{301}", 3), ["e\u{301}\u{301}", "\u{301}"]);
}

#[test]
fn a_code_block_that_fits_stays_whole() {
    assert_eq!(markdown("- intro\n  ```\n  aa\n\n  bb\n  ```", 12), ["• intro", "<pre>aa\n\nbb</pre>"]);
}

#[test]
fn a_longer_code_block_is_reopened_with_its_language_and_indentation() {
    let block = |code| format!("<pre><code class=\"language-py\">{code}</code></pre>");
    assert_eq!(markdown("```py\nif a:\n    b()\n    c()\n```", 14), ["if a:\n    b()", "    c()"].map(block));
    assert_eq!(plain("    abcdef", 8), ["    abcd", "ef"]);
}

#[test]
fn styles_carry_over_a_cut() {
    let piece = |word| format!("<blockquote><b>{word}</b></blockquote>");
    assert_eq!(markdown("> **one two**", 5), ["one ", "two"].map(piece));
}

#[test]
fn a_message_has_at_most_a_hundred_entities() {
    let pieces = markdown(&"`a` ".repeat(250), 4096);
    assert_eq!(
        pieces.iter().map(|piece| piece.matches("<code>").count()).collect::<Vec<_>>(),
        [100, 100, 50]
    );
}

#[test]
fn long_addresses_are_spread_over_messages() {
    let pieces = markdown(&format!("[a](https://x.org/{}) ", "p".repeat(1000)).repeat(50), 4096);
    assert!(pieces.iter().all(|piece| piece.len() < 8000));
    assert_eq!(pieces.iter().map(|piece| seen(piece).matches('a').count()).sum::<usize>(), 50);
}

#[test]
fn a_long_stretch_of_white_space_gives_no_blank_piece() {
    let pieces = plain(&format!("a{}{}b", " ".repeat(50), "\n".repeat(50)), 10);
    assert_eq!(pieces.iter().map(|piece| piece.trim()).collect::<Vec<_>>(), ["a", "b"]);
}

#[test]
fn a_piece_fits_although_its_cut_adds_markup() {
    for limit in 8..64 {
        let text = Text::Markdown(format!("**{}**e\u{301} and more", "a".repeat(limit - 1)));
        let pieces = TextFormat { markup: Markup::WhatsApp, limit, unit: LengthUnit::Utf16 }.render(&text);
        assert!(pieces.iter().all(|piece| piece.chars().count() <= limit), "{limit}: {pieces:?}");
    }
}

#[test]
fn an_address_that_its_escapes_make_longer_than_a_message_is_left_out() {
    let text = Text::Markdown(format!("[the report](https://x.org/?{})", "a&".repeat(900)));
    let format = TextFormat { markup: Markup::Slack, limit: 2900, unit: LengthUnit::Utf16 };
    assert_eq!(format.render(&text), ["the report (link too long)"]);
}
