//! A model's Markdown as HTML. Every tag is one that is written here, and all else is escaped.

use std::fmt::{self, Display, Formatter};

use askama::filters::{Escaper, Html, HtmlSafe};
use linkify::{LinkFinder, LinkKind};
use pulldown_cmark::{Event, HeadingLevel, LinkType, Options, Parser, Tag, TextMergeStream};
use tenax_core::cjk;
use tenax_core::markdown::nests_too_deep;

const EXTENSIONS: Options =
    Options::ENABLE_TABLES.union(Options::ENABLE_STRIKETHROUGH).union(Options::ENABLE_TASKLISTS);
/// A relative link could aim at the dashboard itself, so it is left out with the other schemes.
const SCHEMES: [&str; 3] = ["https://", "http://", "mailto:"];

pub(super) struct Markdown(pub String);

impl HtmlSafe for Markdown {}

impl Display for Markdown {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if nests_too_deep(&self.0) {
            f.write_str("<pre>")?;
            Html.write_escaped_str(&mut *f, &self.0)?;
            return f.write_str("</pre>");
        }
        let mut closings = Vec::new();
        for event in TextMergeStream::new(Parser::new_ext(&cjk::pad(&self.0), EXTENSIONS)) {
            match event {
                Event::Start(tag) => {
                    let closing = open(f, &tag, &closings)?;
                    closings.push(closing);
                }
                Event::End(_) => f.write_str(closings.pop().unwrap_or_default())?,
                Event::Code(code) => {
                    f.write_str("<code>")?;
                    Html.write_escaped_str(&mut *f, &cjk::unpad(&code))?;
                    f.write_str("</code>")?;
                }
                Event::Text(text) if !closings.iter().any(|it| ["</a>", "</code></pre>"].contains(it)) => {
                    with_links(f, &cjk::unpad(&text))?
                }
                Event::Text(text)
                | Event::Html(text)
                | Event::InlineHtml(text)
                | Event::InlineMath(text)
                | Event::DisplayMath(text)
                | Event::FootnoteReference(text) => Html.write_escaped_str(&mut *f, &cjk::unpad(&text))?,
                Event::SoftBreak | Event::HardBreak => f.write_str("<br>")?,
                Event::Rule => f.write_str("<hr>")?,
                Event::TaskListMarker(done) => f.write_str(if done { "☑ " } else { "☐ " })?,
            }
        }
        Ok(())
    }
}

/// Writes what opens `tag`, and gives what will close it.
fn open(f: &mut Formatter<'_>, tag: &Tag, closings: &[&str]) -> Result<&'static str, fmt::Error> {
    let (opening, closing) = match tag {
        Tag::Link { link_type: LinkType::Email, dest_url, .. } => {
            return link(f, &format!("mailto:{dest_url}"), "");
        }
        Tag::Link { dest_url, .. } => return link(f, dest_url, ""),
        // To fetch an image would tell its host whatever the model put in the address.
        Tag::Image { .. } if closings.last() == Some(&"</a>") => ("Image: ", ""),
        Tag::Image { dest_url, .. } => return link(f, dest_url, "Image: "),
        Tag::List(Some(first)) => return write!(f, r#"<ol start="{first}">"#).map(|()| "</ol>"),
        Tag::List(None) => ("<ul>", "</ul>"),
        Tag::Item => ("<li>", "</li>"),
        Tag::Paragraph => ("<p>", "</p>"),
        // The page's own headings have the first two levels.
        Tag::Heading { level: HeadingLevel::H1, .. } => ("<h3>", "</h3>"),
        Tag::Heading { level: HeadingLevel::H2, .. } => ("<h4>", "</h4>"),
        Tag::Heading { level: HeadingLevel::H3, .. } => ("<h5>", "</h5>"),
        Tag::Heading { .. } => ("<h6>", "</h6>"),
        Tag::BlockQuote(_) => ("<blockquote>", "</blockquote>"),
        Tag::CodeBlock(_) | Tag::HtmlBlock => ("<pre><code>", "</code></pre>"),
        Tag::Table(_) => (r#"<table tabindex="0">"#, "</table>"),
        Tag::TableHead => ("<thead><tr>", "</tr></thead>"),
        Tag::TableRow => ("<tr>", "</tr>"),
        Tag::TableCell if closings.last() == Some(&"</tr></thead>") => ("<th>", "</th>"),
        Tag::TableCell => ("<td>", "</td>"),
        Tag::Emphasis => ("<em>", "</em>"),
        Tag::Strong => ("<strong>", "</strong>"),
        Tag::Strikethrough => ("<del>", "</del>"),
        _ => ("", ""),
    };
    f.write_str(opening).map(|()| closing)
}

/// Writes `text`, with its bare addresses as links.
fn with_links(f: &mut Formatter<'_>, text: &str) -> fmt::Result {
    // Without the last setting, an address would take in the Chinese or Japanese words that follow it.
    for span in LinkFinder::new().kinds(&[LinkKind::Url]).url_can_be_iri(false).spans(text) {
        let closing = if span.kind().is_some() { link(f, span.as_str(), "")? } else { "" };
        Html.write_escaped_str(&mut *f, span.as_str())?;
        f.write_str(closing)?;
    }
    Ok(())
}

fn link(f: &mut Formatter<'_>, address: &str, label: &str) -> Result<&'static str, fmt::Error> {
    let has_scheme =
        |scheme: &&str| address.get(..scheme.len()).is_some_and(|it| it.eq_ignore_ascii_case(scheme));
    if !SCHEMES.iter().any(has_scheme) {
        return f.write_str(label).map(|()| "");
    }
    f.write_str(r#"<a target="_blank" rel="noreferrer" href=""#)?;
    Html.write_escaped_str(&mut *f, &cjk::unpad(address))?;
    write!(f, r#"">{label}"#).map(|()| "</a>")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn html(markdown: &str) -> String {
        Markdown(markdown.to_owned()).to_string().replace(r#" target="_blank" rel="noreferrer""#, "")
    }

    #[test]
    fn structure_becomes_tags() {
        assert_eq!(
            html("3. **a** `<b>`"),
            r#"<ol start="3"><li><strong>a</strong> <code>&#60;b&#62;</code></li></ol>"#
        );
        assert_eq!(
            html("|a|\n|-|\n|b|"),
            r#"<table tabindex="0"><thead><tr><th>a</th></tr></thead><tr><td>b</td></tr></table>"#
        );
    }

    #[test]
    fn emphasis_ends_at_punctuation_in_cjk_text() {
        assert_eq!(html("**天气：**明天 `：**明`"), "<p><strong>天气：</strong>明天 <code>：**明</code></p>");
    }

    #[test]
    fn raw_html_is_shown_as_text() {
        assert_eq!(html("a <img src=x>"), "<p>a &#60;img src=x&#62;</p>");
        assert_eq!(html("<script>"), "<pre><code>&#60;script&#62;</code></pre>");
    }

    #[test]
    fn a_link_goes_only_to_the_web_or_to_mail() {
        for address in
            ["javascript:alert(1)", "JaVa&#115;cript:x", "data:text/html,x", "/sign-out", "//a.test", "ééééé"]
        {
            assert_eq!(html(&format!("[a]({address})")), "<p>a</p>");
        }
        assert_eq!(html(r#"[a](HTTPS://a.test/"x)"#), r#"<p><a href="HTTPS://a.test/&#34;x">a</a></p>"#);
        assert_eq!(html("<a@b.test>"), r#"<p><a href="mailto:a@b.test">a@b.test</a></p>"#);
    }

    #[test]
    fn nesting_that_would_slow_every_line_is_shown_as_written() {
        let quotes = |depth| format!("{}a\n<b>", ">".repeat(depth));
        assert_eq!(html(&quotes(400)).matches("<blockquote>").count(), 400);
        assert_eq!(html(&quotes(401)), format!("<pre>{}a\n&#60;b&#62;</pre>", "&#62;".repeat(401)));
    }

    #[test]
    fn a_bare_address_is_a_link_except_in_code() {
        assert_eq!(
            html("(https://a.test/b_c)."),
            r#"<p>(<a href="https://a.test/b_c">https://a.test/b_c</a>).</p>"#
        );
        for plain in ["`https://a.test`", "    https://a.test", "file:///etc/passwd"] {
            assert!(!html(plain).contains("<a "), "{plain}");
        }
    }

    #[test]
    fn an_image_is_a_link() {
        assert_eq!(html("![plot](https://a.test/p)"), r#"<p><a href="https://a.test/p">Image: plot</a></p>"#);
    }
}
