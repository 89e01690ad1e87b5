//! Matrix's HTML, in which white space collapses, as in a browser.

use tenax_adapter::markup::{Dialect, Excerpt, html};
use tenax_adapter::{LengthUnit, Markup, TextFormat};

/// The markup and the length limit of Matrix's messages. An event may have 65,536 bytes, but an edit
/// holds its text three times, and encryption adds a third.
pub const FORMAT: TextFormat = TextFormat {
    markup: Markup::Dialect(Dialect { write, fullness }),
    limit: 14_000,
    unit: LengthUnit::Bytes,
};

/// Measures the HTML as a JSON string, which is how it stands in the event.
fn fullness(format: &TextFormat, _piece: Excerpt<'_>, html: &str) -> f64 {
    let escapes = html.bytes().map(|byte| match byte {
        b'"' | b'\\' | b'\n' | b'\r' | b'\t' => 1,
        ..b' ' => 5,
        _ => 0,
    });
    format.share(html, escapes.sum())
}

fn write(piece: Excerpt<'_>) -> String {
    let tagged = html::write(piece);
    let mut html = String::with_capacity(tagged.len());
    let (mut in_pre, mut after_space, mut copied) = (false, true, 0);
    for (at, byte) in tagged.bytes().enumerate() {
        let replacement = match byte {
            // Text has its brackets escaped, so this begins a tag.
            b'<' => {
                in_pre = tagged[at..].starts_with("<pre>") || (in_pre && !tagged[at..].starts_with("</pre>"));
                None
            }
            b'\n' if !in_pre && !borders_a_block(&tagged[..at], &tagged[at + 1..]) => Some("<br>"),
            b' ' if !in_pre && after_space => Some("&nbsp;"),
            _ => None,
        };
        if let Some(replacement) = replacement {
            html.extend([&tagged[copied..at], replacement]);
            copied = at + 1;
        }
        after_space = matches!(byte, b' ' | b'\n');
    }
    html + &tagged[copied..]
}

/// Returns whether a line break stands next to a block. A block takes lines of its own, so a break next to
/// it would add an empty one.
fn borders_a_block(before: &str, after: &str) -> bool {
    ["</pre>", "</blockquote>"].iter().any(|end| before.ends_with(end))
        || ["<pre>", "<blockquote>"].iter().any(|start| after.starts_with(start))
}
