//! Text in Discord's Markdown, and what a reader makes of it.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tenax_adapter::TextFormat;
use tenax_core::outbound::Text;
use tenax_discord::FORMAT;
use tenax_discord::fake::Rendered;
use tenax_testkit::conformance::markup::unstyled;

fn render(text: Text, limit: usize) -> Vec<String> {
    TextFormat { limit, ..FORMAT }.render(&text)
}

fn markdown(source: &str) -> Vec<String> {
    render(Text::Markdown(source.to_owned()), 2000)
}

#[test]
fn styles_are_kept() {
    for (source, expected) in [
        ("**bold**, _italic_, ~~struck~~ and `code`", "**bold**, *italic*, ~~struck~~ and `code`"),
        ("# Title\n- one\n- two", "**Title**\n\n• one\n• two"),
        ("**bold _and italic_**", "**bold** ***and italic***"),
        ("**a**_b_", "**a**\u{200b}*b*"),
        ("**a *b*c**", "**a** ***b***\u{200b}**c**"),
        ("> one\n>\n> ```sh\n> ls\n> ```\n\nafter", "> one\n> \n> ```sh\n> ls\n> ```\n\nafter"),
        ("`` `a` ``", "`` `a` ``"),
        ("````md\n```\n````", "```md\n``\u{200b}`\n```"),
    ] {
        assert_eq!(markdown(source), [expected], "{source}");
    }
}

#[test]
fn an_address_survives_and_a_label_can_not_pose_as_one() {
    for (source, expected) in [
        ("see https://a.example/x_y_z.", "see <https://a.example/x_y_z>."),
        ("<https://a.example/x_y>", "<https://a.example/x_y>"),
        ("[the docs](https://a.example/f(x))", "[the docs](<https://a.example/f%28x%29>)"),
        ("[my_file](https://a.example)", "my\\_file (<https://a.example>)"),
        ("[https://b.example](https://a.example)", "<https://b.example> (<https://a.example>)"),
        (&format!("[here](https://a.example/{})", "x".repeat(2000)), "here (link too long)"),
    ] {
        assert_eq!(markdown(source), [expected], "{source}");
    }
}

#[test]
fn what_only_discord_takes_for_markup_is_escaped() {
    let text = "-# small\n>>> quote\n1. item\n||secret|| <#1> <t:1> a:b:c @everyone";
    let expected =
        "\\-# small\n\\>>> quote\n1\\. item\n\\|\\|secret\\|\\| \\<#1> \\<t:1> a\\:b:c `@everyone`";
    assert_eq!(render(Text::Plain(text.to_owned()), 2000), [expected]);
}

#[test]
fn a_long_code_block_is_fenced_in_every_piece() {
    let pieces = markdown(&format!("```rust\n{}```", "let x = y * z;\n".repeat(400)));
    assert_eq!(pieces.len(), 4);
    assert!(pieces.iter().all(|piece| piece.starts_with("```rust\nlet") && piece.ends_with(";\n```")));
}

fn tricky_text() -> impl Strategy<Value = String> {
    let parts = [
        "*",
        "**",
        "_",
        "~~",
        "`",
        "```",
        "||",
        "\\",
        "\n",
        "\n\n",
        " ",
        "> ",
        "# ",
        "- ",
        "1. ",
        "[",
        "]",
        "(",
        ")",
        "<",
        ">",
        ":",
        "@here",
        "<@1>",
        "word",
        "字",
        "😀",
        "https://",
        "https://a.example/x_y",
        "](https://a.example)",
        "<https://a.example/a/long/way>",
    ];
    prop::collection::vec(prop::sample::select(parts.to_vec()), 0..80).prop_map(|parts| parts.concat())
}

/// Returns all that a reader sees of the pieces, but for white space, which a cut may change.
fn visible_text(pieces: &[String]) -> String {
    pieces
        .iter()
        .map(|piece| Rendered::from_markdown(piece).text)
        .collect::<String>()
        .split_whitespace()
        .collect()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn plain_text_is_shown_character_for_character(text in tricky_text(), limit in 60..300_usize) {
        let pieces = render(Text::Plain(text.clone()), limit);
        prop_assert_eq!(visible_text(&pieces), text.split_whitespace().collect::<String>(), "{:?}", pieces);
    }

    #[test]
    fn every_piece_fits(source in tricky_text(), limit in 200..400_usize) {
        for piece in render(Text::Markdown(source), limit) {
            prop_assert!(piece.encode_utf16().count() <= limit, "{piece:?}");
        }
    }

    #[test]
    fn no_marker_shows_and_no_text_turns_into_one(source in tricky_text().prop_map(|it| it.replace("http", ""))) {
        let words = unstyled(&Text::Markdown(source.clone()));
        let pieces = markdown(&source);
        prop_assert_eq!(visible_text(&pieces), words.split_whitespace().collect::<String>(), "{:?}", pieces);
    }
}
