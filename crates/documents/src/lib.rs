//! The text of PDF, Word and Excel files. It depends on no other crate of Tenax.
//!
//! A bad file can make the parsers loop, panic or take all memory. So [`write_text`] belongs in a process
//! of its own, with limits, and never in the daemon.

mod docx;
mod error;
mod pdf;
mod xlsx;

use std::io::{Cursor, Write};

use zip::ZipArchive;

pub use crate::error::DocumentError;

/// The kind of file that holds a document.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Container {
    Pdf,
    /// A ZIP archive, which may be a docx or an xlsx file.
    Zip,
    /// Office's binary format, which also wraps a docx or an xlsx file that has a password.
    Compound,
}

impl Container {
    /// Tells the kind from the first bytes of a file, whatever its name.
    pub fn of(start: &[u8]) -> Option<Self> {
        match start {
            [b'P', b'K', 3, 4, ..] => Some(Self::Zip),
            [0xd0, 0xcf, 0x11, 0xe0, ..] => Some(Self::Compound),
            _ => {
                let start = start.strip_prefix("\u{feff}".as_bytes()).unwrap_or(start);
                start.trim_ascii_start().starts_with(b"%PDF-").then_some(Self::Pdf)
            }
        }
    }
}

/// Writes a document's text as it is read, so that a reader who wants only the start need not wait for the rest.
pub fn write_text(content: &[u8], out: &mut impl Write) -> Result<(), DocumentError> {
    match Container::of(content).ok_or(DocumentError::OtherFormat)? {
        Container::Pdf => pdf::write_text(content, out),
        Container::Compound => Err(DocumentError::OldOrLocked),
        Container::Zip => {
            let mut archive = ZipArchive::new(Cursor::new(content)).map_err(DocumentError::damaged)?;
            if archive.index_for_name("xl/workbook.xml").is_some() {
                xlsx::write_text(content, out)
            } else {
                docx::write_text(&mut archive, out)
            }
        }
    }
}
