//! Why a document's text can't be had.

use std::{fmt, io};

/// Each is worded for the model, to follow the file's name.
#[derive(Debug, thiserror::Error)]
pub enum DocumentError {
    #[error("this file is binary, and no PDF, docx or xlsx file; use the shell")]
    OtherFormat,
    #[error(
        "this Office file has a password, or is in an old format such as doc or xls; ask for a docx or xlsx \
         file without a password"
    )]
    OldOrLocked,
    #[error("this PDF has a password; ask for a copy without one")]
    LockedPdf,
    #[error(
        "this PDF has no text, so it is probably a scan; turn its pages into images with the shell, as \
         `pdftoppm -png` does, and read those"
    )]
    Scan,
    #[error("this document has no text; any pictures in it are under word/media when it is unzipped")]
    NoText,
    #[error(
        "this document is damaged, or uses something that Tenax can't read ({0}); try a tool in the shell"
    )]
    Damaged(String),
    /// The text could not be written.
    #[error(transparent)]
    Output(#[from] io::Error),
}

impl DocumentError {
    pub(crate) fn damaged(cause: impl fmt::Display) -> Self {
        Self::Damaged(cause.to_string())
    }
}
