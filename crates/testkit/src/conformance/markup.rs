//! The properties of rendering and splitting that hold in every dialect.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{RngSeed, TestRunner};
use tenax_adapter::markup::Dialect;
use tenax_adapter::{LengthUnit, Markup, TextFormat};
use tenax_core::outbound::Text;

use super::Service;

#[rustfmt::skip]
const FRAGMENTS: &[&str] = &[
    "Q", "word", "unbrokenunbrokenunbroken", "a few plain words ", " ", "    ", "\t", "\n", "\n\n", "\r\n", "漢字",
    "😀", "👨‍👩‍👧", "🇫🇷", "e\u{301}", "*", "**", "_", "__", "~~", "`", "\n```\n", "\n```rs\n", "\n# ", "\n- ",
    "\n  - ", "\n1. ", "\n> ", "[", "![", "](https://x.org)", "](file:x)", "<", ">", "<b>", "&", "&amp;", "@ann", "\\",
    "|", "\n\n|a|b|\n|-|-|\n|", "\n---\n",
];

pub async fn every_piece_is_valid_fits_and_shows_something<S: Service>() {
    for_all_texts::<S>(|format, source| {
        for text in [Text::Markdown(source.to_owned()), Text::Plain(source.to_owned())] {
            let pieces = format.render(&text);
            assert_eq!(pieces.is_empty(), source.trim().is_empty());
            for piece in pieces {
                let shown = S::display(&piece);
                let length = format.unit.count(if S::COUNTS_MARKUP { &piece } else { &shown });
                assert!(length <= format.limit && !shown.trim().is_empty(), "{piece:?}");
            }
        }
    })
    .await;
}

pub async fn no_word_is_lost_or_moved<S: Service>() {
    for_all_texts::<S>(|format, source| {
        let text = Text::Markdown(source.to_owned());
        let shown = displayed::<S>(format, &text);
        // A dialect may add to the words, as when it spells out a link's address.
        let mut rest = shown.chars();
        let has_all = unstyled(&text).chars().filter(|c| c.is_alphanumeric()).all(|it| rest.any(|c| c == it));
        assert!(has_all, "{:?}", format.render(&text));
    })
    .await;
}

pub async fn plain_text_is_shown_character_for_character<S: Service>() {
    // A cut may change white space, and a dialect may defuse a mark with a character that takes no
    // room. Where each message is billed, a backtick gives way to a cheaper sign.
    let visible = |text: &str| {
        let text = text.replace(|c: char| c.is_whitespace() || "\u{ad}\u{200b}".contains(c), "");
        if S::METERED { text.replace('`', "'") } else { text }
    };
    for_all_texts::<S>(|format, source| {
        let text = Text::Plain(source.to_owned());
        assert_eq!(visible(&displayed::<S>(format, &text)), visible(source), "{:?}", format.render(&text));
    })
    .await;
}

/// Returns the words of `text` as every dialect is given them, unsplit and without styles.
pub fn unstyled(text: &Text) -> String {
    let dialect = Dialect { write: |piece| piece.text().to_owned(), fullness: |_, _, _| 0.0 };
    TextFormat { markup: Markup::Dialect(dialect), limit: usize::MAX, unit: LengthUnit::Bytes }
        .render(text)
        .concat()
}

fn displayed<S: Service>(format: TextFormat, text: &Text) -> String {
    format.render(text).iter().map(|piece| S::display(piece)).collect()
}

/// Checks a property on seeded texts, in the platform's format with a limit that is small enough to cut them.
async fn for_all_texts<S: Service>(check: impl Fn(TextFormat, &str)) {
    let format = S::start().await.adapter().format();
    let config = ProptestConfig {
        cases: 300,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    };
    let outcome =
        TestRunner::new(config).run(&(vec(select(FRAGMENTS), 0..120), 100..200usize), |(parts, limit)| {
            check(TextFormat { limit, ..format }, &parts.concat());
            Ok(())
        });
    outcome.unwrap();
}
