use std::cell::Cell;

use tenax_adapter::markup::{Dialect, Excerpt};
use tenax_adapter::{LengthUnit, Markup, TextFormat};
use tenax_core::outbound::Text;

use crate::{markdown, plain};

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
fn a_long_stretch_of_white_space_gives_no_blank_piece() {
    let pieces = plain(&format!("a{}{}b", " ".repeat(50), "\n".repeat(50)), 10);
    assert_eq!(pieces.iter().map(|piece| piece.trim()).collect::<Vec<_>>(), ["a", "b"]);
}

#[test]
fn the_search_for_cuts_writes_a_long_text_only_a_few_times_over() {
    thread_local!(static WRITTEN: Cell<usize> = const { Cell::new(0) });
    let write = |piece: Excerpt<'_>| {
        WRITTEN.set(WRITTEN.get() + piece.text().len());
        piece.text().to_owned()
    };
    let dialect = Dialect { write, fullness: |format, _, written| format.share(written, 0) };
    let format = TextFormat { markup: Markup::Dialect(dialect), limit: 2000, unit: LengthUnit::Utf16 };
    let uneven = format!("{}{}", "漢".repeat(1700), "a".repeat(2900));
    for (unit, passes) in
        [("Some words in a paragraph.\n\n", 6), ("word ", 6), ("x", 6), ("😀", 6), (&uneven, 16)]
    {
        let text = unit.repeat(400_000 / unit.len());
        WRITTEN.set(0);
        format.render(&Text::Plain(text.clone()));
        assert!(WRITTEN.get() <= passes * text.len(), "{unit:.9} took {} passes", WRITTEN.get() / text.len());
    }
}
