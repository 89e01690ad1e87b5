//! Reading a file of settings, and saying what is wrong in it.

use std::fs::File;
use std::io::{ErrorKind, Read};
use std::path::Path;

pub const MAX_FILE_BYTES: u64 = 1 << 20;

/// An error in a settings file, as one line with the file, the place, the cause and the cure. It never holds
/// a secret.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct FileError(String);

/// An error in the text of a settings file. Callers add its line and its keys as they pass it on.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct ParseError {
    pub(crate) line: Option<usize>,
    /// The keys that lead to the error, the outermost first.
    pub(crate) keys: Vec<String>,
    pub(crate) message: String,
}

impl ParseError {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self { line: None, keys: Vec::new(), message: message.into() }
    }

    /// Sets the line number, unless the error has one already: the first is the most exact.
    pub(crate) fn at(self, line: usize) -> Self {
        Self { line: self.line.or(Some(line)), ..self }
    }

    pub(crate) fn in_file(self, path: &Path) -> FileError {
        let line = self.line.map(|line| format!(", line {line}")).unwrap_or_default();
        let keys = if self.keys.is_empty() { String::new() } else { format!(" ({})", self.keys.join(".")) };
        FileError(format!("{}{line}{keys}: {}", path.display(), self.message))
    }
}

/// Reads a settings file, without its byte order mark. A missing file reads as empty.
pub fn read_text(path: &Path) -> Result<String, FileError> {
    let mut text = String::new();
    let message = match File::open(path)
        .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_string(&mut text))
    {
        Ok(length) if length as u64 > MAX_FILE_BYTES => "it is over 1 MB; is it the right file?".to_owned(),
        Ok(_) => return Ok(text.trim_start_matches('\u{feff}').to_owned()),
        Err(error) => match error.kind() {
            ErrorKind::NotFound => return Ok(text),
            ErrorKind::InvalidData => "it is not UTF-8; save it again with that encoding".to_owned(),
            _ => format!("{error}; make it a file that this user can read"),
        },
    };
    Err(ParseError::new(message).in_file(path))
}

/// Returns the line ending that `text` uses.
pub fn line_end(text: &str) -> &'static str {
    if text.contains("\r\n") { "\r\n" } else { "\n" }
}
