//! Reading a file of settings, and saying what is wrong in it.

use std::fs::File;
use std::io::{ErrorKind, Read};
use std::path::Path;

pub(crate) const MAX_FILE_BYTES: u64 = 1 << 20;

/// One line with the file, the place, the cause and the cure. It never holds a secret.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct FileError(String);

/// A mistake in a text. It gains its place as it is handed outward.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub(crate) struct Fault {
    pub(super) line: Option<usize>,
    /// The keys that lead to it, the outermost first.
    pub(super) keys: Vec<String>,
    pub(super) message: String,
}

impl Fault {
    pub(super) fn new(message: impl Into<String>) -> Self {
        Self { line: None, keys: Vec::new(), message: message.into() }
    }

    /// The first line that it is given is the most exact, and stays.
    pub(super) fn at(self, line: usize) -> Self {
        Self { line: self.line.or(Some(line)), ..self }
    }

    pub(super) fn in_file(self, path: &Path) -> FileError {
        let line = self.line.map(|line| format!(", line {line}")).unwrap_or_default();
        let keys = if self.keys.is_empty() { String::new() } else { format!(" ({})", self.keys.join(".")) };
        FileError(format!("{}{line}{keys}: {}", path.display(), self.message))
    }
}

/// The file's text without its byte order mark. A file that is not there is empty.
pub(crate) fn read(path: &Path) -> Result<String, FileError> {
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
    Err(Fault::new(message).in_file(path))
}

/// The one that lines added to `text` should have.
pub(crate) fn line_end(text: &str) -> &'static str {
    if text.contains("\r\n") { "\r\n" } else { "\n" }
}
