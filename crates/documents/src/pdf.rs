//! The text of a PDF, page by page.

use std::io::Write;
use std::ops::RangeInclusive;
use std::panic::{AssertUnwindSafe, catch_unwind};

use pdf_extract::{Document, Object, PlainTextOutput, output_doc_page};
use unicode_normalization::char::decompose_compatible;

use crate::error::DocumentError;

const LATIN_LIGATURES: RangeInclusive<char> = '\u{fb00}'..='\u{fb06}';

pub fn write_text(content: &[u8], out: &mut impl Write) -> Result<(), DocumentError> {
    // Loading tries the empty password, with which a PDF that only forbids changes opens.
    let mut document = Document::load_mem(content).map_err(DocumentError::damaged)?;
    if document.is_encrypted() {
        return Err(DocumentError::LockedPdf);
    }
    empty_images(&mut document);
    list_widths(&mut document);
    let pages = document.get_pages();
    let (mut has_text, mut has_fault) = (false, pages.is_empty());
    for &number in pages.keys() {
        let (text, is_whole) = read_page(&document, number);
        let text = text.trim();
        let remark = match (is_whole, text.is_empty()) {
            (false, _) => ", which could not be read to its end",
            (true, true) => ", which has no text and may be a scan",
            (true, false) => "",
        };
        writeln!(out, "[page {number} of {}{remark}]", pages.len())?;
        text.lines().try_for_each(|line| writeln!(out, "{}", line.trim_end()))?;
        has_text |= !text.is_empty();
        has_fault |= !is_whole;
    }
    match (has_text, has_fault) {
        (true, _) => Ok(()),
        (false, true) => Err(DocumentError::damaged("no page could be read")),
        (false, false) => Err(DocumentError::Scan),
    }
}

/// Empties every image, because the library would unpack it and take its pixels for drawing commands.
fn empty_images(document: &mut Document) {
    for stream in document.objects.values_mut().filter_map(|object| object.as_stream_mut().ok()) {
        if stream.dict.get(b"Subtype").and_then(Object::as_name).is_ok_and(|name| name == b"Image") {
            stream.set_plain_content(Vec::new());
        }
    }
}

/// Rewrites each font's widths so that they have no ranges. The library misreads those, and then puts spaces
/// within words and numbers.
fn list_widths(document: &mut Document) {
    let rewritten = document.objects.iter().filter_map(|(id, object)| {
        let font = object.as_dict().ok().filter(|it| it.has(b"CIDSystemInfo"))?;
        Some((*id, without_ranges(font.get_deref(b"W", document).and_then(Object::as_array).ok()?)?))
    });
    for (id, widths) in rewritten.collect::<Vec<_>>() {
        if let Ok(font) = document.get_dictionary_mut(id) {
            font.set("W", widths);
        }
    }
}

/// Turns each `first last width` into `first [width width …]`, which is the other form that an entry may have.
fn without_ranges(mut entries: &[Object]) -> Option<Vec<Object>> {
    let mut listed = Vec::new();
    loop {
        entries = match entries {
            [] => return Some(listed),
            [Object::Integer(first), Object::Integer(last), width, rest @ ..] => {
                let glyphs = u16::try_from(*first).ok()?..=u16::try_from(*last).ok()?;
                listed.extend([
                    Object::Integer(*first),
                    Object::Array(glyphs.map(|_| width.clone()).collect()),
                ]);
                rest
            }
            [first, widths, rest @ ..] => {
                listed.extend([first.clone(), widths.clone()]);
                rest
            }
            [_] => return None,
        };
    }
}

/// Returns a page's text, and whether that is all of it. The library panics at what it does not know, such
/// as some fonts, which must not cost the other pages.
fn read_page(document: &Document, number: u32) -> (String, bool) {
    let mut text = String::new();
    let read = || output_doc_page(document, &mut PlainTextOutput::new(&mut text), number);
    let is_whole = matches!(catch_unwind(AssertUnwindSafe(read)), Ok(Ok(())));
    (without_ligatures(&text), is_whole)
}

/// Writes a ligature such as `ﬁ` as its letters, so that a word is spelled as people type it.
fn without_ligatures(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    for character in text.chars() {
        if LATIN_LIGATURES.contains(&character) {
            decompose_compatible(character, |letter| plain.push(letter));
        } else {
            plain.push(character);
        }
    }
    plain
}
