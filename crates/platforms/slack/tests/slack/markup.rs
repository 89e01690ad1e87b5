use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tenax_core::outbound::Text;
use tenax_slack::FORMAT;
use tenax_slack::fake::Shown;

/// Renders Markdown, with `¦` for a zero-width space and `¬` for a soft hyphen.
fn mrkdwn(markdown: &str) -> String {
    FORMAT
        .render(&Text::Markdown(markdown.to_owned()))
        .concat()
        .replace('\u{200b}', "¦")
        .replace('\u{ad}', "¬")
}

#[test]
fn markdown_becomes_mrkdwn() {
    for (markdown, expected) in [
        ("**bold**, *italic*, ~~struck~~ (`code`)", "*bold*, _italic_, ~struck~ (`code`)"),
        ("# Title\n\n> one\n> two", "*Title*\n\n> one\n> two"),
        ("**one\ntwo** and **a `b` c**", "*one*\n*two* and *a* *`b`* *c*"),
        ("这是**重点**内容", "这是¦*重点*¦内容"),
        ("[a > b](https://x.example/?a=1&b=2|3)", "<https://x.example/?a=1&amp;b=2%7C3|a &gt; b>"),
        ("```rust\nif *a < *b {}\n```", "```\nif *a &lt; *b {}\n```"),
    ] {
        assert_eq!(mrkdwn(markdown), expected);
    }
}

#[test]
fn text_can_neither_ping_nor_style_nor_end_its_code() {
    for (markdown, expected) in [
        ("<!channel> and @here", "&lt;!channel&gt; and `@here`"),
        (r"\*not bold\*", "¬*¬not bold¬*¬"),
        (r"\> no quote", "¬&gt; no quote"),
        ("~~in ~/src~~", "~in ¬~¬/src~"),
        ("````\n```\n````", "```\n`¦`¦`\n```"),
    ] {
        assert_eq!(mrkdwn(markdown), expected);
    }
}

#[test]
fn what_people_copy_gets_no_invisible_characters() {
    for text in ["ls *.rs", "a_b c_d", "2 * 3 * 4", "https://x.example/_a_/~b/~c", "`__init__ *a*`"] {
        assert_eq!(mrkdwn(&text.replace("/_a_", r"/\_a\_")), text);
    }
}

#[test]
fn a_backtick_in_an_address_begins_no_code() {
    assert_eq!(mrkdwn(r"https://x.org/\`a\`"), "https://x.org/¬`¬a¬`¬");
    assert!(mrkdwn("[b](https://x.org/`a`)").contains("/%60a%60"));
}

#[test]
fn an_address_that_its_escapes_make_longer_than_a_message_is_left_out() {
    assert_eq!(
        mrkdwn(&format!("[the report](https://x.org/?{})", "a&".repeat(900))),
        "the report (link too long)"
    );
}

fn tricky() -> impl Strategy<Value = String> {
    let parts = [
        "*", "**", "_", "~", "`", "```", "<", ">", "&amp;", "<!here>", "@a", "|", " ", "\n", "a", "字", "😀",
    ];
    prop::collection::vec(prop::sample::select(parts.to_vec()), 0..60).prop_map(|parts| parts.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(1000) })]

    #[test]
    fn plain_text_is_shown_character_for_character(text in tricky()) {
        let pieces = FORMAT.render(&Text::Plain(text.clone()));
        let shown: String = pieces.iter().map(|piece| Shown::from_mrkdwn(piece).text).collect();
        prop_assert_eq!(shown.trim(), text.trim(), "{:?}", pieces);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(40) })]

    #[test]
    fn every_piece_of_a_long_text_fits_and_pings_nobody(text in tricky()) {
        for piece in FORMAT.render(&Text::Markdown(text.repeat(80))) {
            prop_assert!(piece.chars().count() <= 3000 && piece.len() <= 4000);
            prop_assert!(!Shown::from_mrkdwn(&piece).pings);
        }
    }
}
