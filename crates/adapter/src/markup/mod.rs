//! Rendering text in a platform's markup, and splitting it to fit.
//!
//! A text is parsed once into a document, which holds what the reader will see and the style of each
//! span. The document is split first, and each [`Excerpt`] is then written in the platform's
//! [`Dialect`], so no cut can break markup. Each dialect lives in its platform's crate. [`html`] and
//! [`plain`] are writers that several dialects build on.

mod document;
pub mod html;
mod markdown;
pub mod plain;
mod split;
mod table;

use tenax_core::outbound::Text;
use tenax_core::text::headline;

use document::Document;
pub use document::{Code, Excerpt, Style, is_bare_address};

const GIST_CHARS: usize = 200;

/// Returns the first words of `text` on one line, without any markup.
pub fn gist(text: &Text) -> String {
    match text {
        Text::Plain(text) => headline(text, GIST_CHARS),
        Text::Markdown(source) => {
            headline(markdown::read(&source[..source.floor_char_boundary(4 * GIST_CHARS)]).text(), GIST_CHARS)
        }
    }
}

/// The markup and the length limit of a platform's messages.
#[derive(Clone, Copy, Debug)]
pub struct TextFormat {
    pub markup: Markup,
    /// The length of the longest message, in `unit`s.
    pub limit: usize,
    pub unit: LengthUnit,
}

/// The way in which a platform's messages are written.
#[derive(Clone, Copy, Debug)]
pub enum Markup {
    Dialect(Dialect),
    /// No rendering: a program gets the text as it was written, in one piece of any length.
    Verbatim,
}

/// A platform's markup language.
#[derive(Clone, Copy, Debug)]
pub struct Dialect {
    /// Writes an excerpt as one message, which is valid markup on its own.
    pub write: fn(Excerpt<'_>) -> String,
    /// Returns the share of a message that an excerpt takes up, given the excerpt and what `write`
    /// made of it. It fits up to 1.0. With several limits, this is the share of the tightest.
    pub fullness: fn(&TextFormat, Excerpt<'_>, &str) -> f64,
}

/// The unit in which a platform counts the length of a text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LengthUnit {
    Utf16,
    Bytes,
}

impl LengthUnit {
    /// Returns the length of `text` in this unit.
    pub fn count(self, text: &str) -> usize {
        match self {
            Self::Utf16 if !text.is_ascii() => text.encode_utf16().count(),
            Self::Utf16 | Self::Bytes => text.len(),
        }
    }
}

impl TextFormat {
    /// Renders `text` as messages, in order. Each is valid markup on its own, fits the limit and
    /// shows something. There is at least one, unless `text` has only white space and invisible
    /// characters. The time is linear in the length of `text`.
    pub fn render(&self, text: &Text) -> Vec<String> {
        let Markup::Dialect(Dialect { write, fullness }) = self.markup else {
            let (Text::Plain(whole) | Text::Markdown(whole)) = text;
            return vec![whole.clone()];
        };
        let document = match text {
            Text::Plain(text) => Document::plain(text),
            Text::Markdown(source) => markdown::read(source),
        };
        split::messages(&document.with_names_as_code(), |excerpt| {
            let message = write(excerpt);
            (fullness(self, excerpt, &message), message)
        })
    }

    /// Returns the share of the limit that `text` and `extra` further units take up.
    pub fn share(&self, text: &str, extra: usize) -> f64 {
        (self.unit.count(text) + extra) as f64 / self.limit as f64
    }
}
