//! Styled text as HTML, with the tags `a`, `b`, `i`, `s`, `code`, `pre` and `blockquote`. White space
//! is left as it is.

use super::document::{Code, Excerpt, Style};

/// An HTML element. A link holds its address, and a code block its language.
#[derive(Clone, Copy, PartialEq)]
pub enum Element<'a> {
    Quote,
    Link(&'a str),
    Bold,
    Italic,
    Struck,
    Code,
    Pre(&'a str),
}

enum Token<'a> {
    Open(Element<'a>),
    Text(&'a str),
    Close(Element<'a>),
}

/// Writes an excerpt as HTML.
pub fn write(piece: Excerpt<'_>) -> String {
    let mut html = String::with_capacity(piece.text().len());
    tokens(piece, |token| match token {
        Token::Text(text) => escape(text, &mut html),
        Token::Open(Element::Link(address)) => {
            html += "<a href=\"";
            escape(&address.replace('"', "%22"), &mut html);
            html += "\">";
        }
        Token::Open(Element::Pre(language)) if !language.is_empty() => {
            html.extend(["<pre><code class=\"language-", language, "\">"]);
        }
        Token::Close(Element::Pre(language)) if !language.is_empty() => html += "</code></pre>",
        Token::Open(element) => html.extend(["<", element.tag(), ">"]),
        Token::Close(element) => html.extend(["</", element.tag(), ">"]),
    });
    html
}

/// Calls `visit` with each element that [`write()`] opens for an excerpt.
pub fn for_each_element<'a>(piece: Excerpt<'a>, mut visit: impl FnMut(Element<'a>)) {
    tokens(piece, |token| {
        if let Token::Open(element) = token {
            visit(element);
        }
    });
}

/// Emits the excerpt as opening tags, text and closing tags. An element stays open for as long as
/// neighbouring spans share it and all those around it.
fn tokens<'a>(piece: Excerpt<'a>, mut emit: impl FnMut(Token<'a>)) {
    let mut open: Vec<Element<'a>> = Vec::new();
    for (text, style) in piece.spans() {
        let shared = elements(style).zip(&open).take_while(|(wanted, open)| wanted == *open).count();
        open.drain(shared..).rev().for_each(|element| emit(Token::Close(element)));
        for element in elements(style).skip(shared) {
            open.push(element);
            emit(Token::Open(element));
        }
        emit(Token::Text(text));
    }
    open.into_iter().rev().for_each(|element| emit(Token::Close(element)));
}

/// Returns the elements of a style, outermost first. Code may stand only in a quote and holds nothing, so
/// in a link it gives way.
fn elements(style: &Style) -> impl Iterator<Item = Element<'_>> {
    let code = style.code.as_ref().filter(|_| style.link.is_none()).map(|code| match code {
        Code::Inline => Element::Code,
        Code::Block { language } => Element::Pre(language),
    });
    let emphasis = |wanted: bool, element| (wanted && code.is_none()).then_some(element);
    let all = [
        style.quoted.then_some(Element::Quote),
        emphasis(style.bold, Element::Bold),
        emphasis(style.italic, Element::Italic),
        emphasis(style.strikethrough, Element::Struck),
        style.link.as_deref().map(Element::Link),
        code,
    ];
    all.into_iter().flatten()
}

impl Element<'_> {
    fn tag(self) -> &'static str {
        match self {
            Self::Quote => "blockquote",
            Self::Link(_) => "a",
            Self::Bold => "b",
            Self::Italic => "i",
            Self::Struck => "s",
            Self::Code => "code",
            Self::Pre(_) => "pre",
        }
    }
}

/// Appends `text` to `html`, with `&`, `<` and `>` escaped.
pub fn escape(text: &str, html: &mut String) {
    let mut copied = 0;
    for (at, byte) in text.bytes().enumerate() {
        let escaped = match byte {
            b'&' => "&amp;",
            b'<' => "&lt;",
            b'>' => "&gt;",
            _ => continue,
        };
        html.extend([&text[copied..at], escaped]);
        copied = at + 1;
    }
    *html += &text[copied..];
}
