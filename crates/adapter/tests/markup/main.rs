//! `TextFormat::render`, seen from outside.

mod properties;
mod rendering;
mod splitting;

use tenax_adapter::markup::{Dialect, html};
use tenax_adapter::{LengthUnit, Markup, TextFormat};
use tenax_core::outbound::Text;

/// The dialect of these tests. HTML shows every style, and here its tags take no room.
const HTML: Dialect =
    Dialect { write: html::write, fullness: |format, piece, _| format.share(piece.text(), 0) };

fn render(text: &Text, limit: usize) -> Vec<String> {
    TextFormat { markup: Markup::Dialect(HTML), limit, unit: LengthUnit::Utf16 }.render(text)
}

fn markdown(source: &str, limit: usize) -> Vec<String> {
    render(&Text::Markdown(source.to_owned()), limit)
}

fn plain(text: &str, limit: usize) -> Vec<String> {
    render(&Text::Plain(text.to_owned()), limit)
}

/// Returns what a reader sees of `html`. It panics on a nesting that a platform would not keep.
fn seen(html: &str) -> String {
    let mut parts = html.split('<');
    let mut text = parts.next().unwrap_or_default().to_owned();
    let mut open = Vec::new();
    for part in parts {
        let (tag, words) = part.split_once('>').expect("a tag ends");
        text += words;
        if let Some(name) = tag.strip_prefix('/') {
            assert_eq!(open.pop(), Some(name), "{html}");
            continue;
        }
        let name = tag.split(' ').next().unwrap_or_default();
        let names_language = tag.starts_with("code class=") && open.last() == Some(&"pre");
        let may_stand_in: &[&str] = match name {
            "blockquote" => &[],
            "code" | "pre" => &["blockquote"],
            "a" | "b" | "i" | "s" => &["blockquote", "a", "b", "i", "s"],
            _ => panic!("unknown tag in {html}"),
        };
        let nests = open.iter().all(|outer| *outer != name && may_stand_in.contains(outer));
        assert!(nests || names_language, "{html}");

        open.push(name);
    }
    assert!(open.is_empty() && !text.contains('>'), "{html}");
    text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
}
