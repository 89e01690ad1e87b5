//! The errors of recording and restoring.

use std::io;
use std::path::{Path, PathBuf};

use rusqlite::ErrorCode;

/// A reason why a checkpoint can't be made or used. The messages are fit for a chat.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "the folder holds more than {limit} files; work in a smaller folder, or list its bulky \
         subfolders in .gitignore"
    )]
    TooManyFiles { limit: usize },

    #[error(
        "the folder's files add up to more than {}; work in a smaller folder, or list its bulky \
         subfolders in .gitignore",
        size(*.limit)
    )]
    TooLarge { limit: u64 },

    #[error("more than {limit} files are protected; use narrower globs")]
    TooManyProtected { limit: usize },

    #[error("checkpoints have used up their {}; delete old sessions to make room", size(*.limit))]
    StoreFull { limit: u64 },

    #[error("the disk that holds the checkpoints is full; free some space on it")]
    DiskFull,

    #[error("that checkpoint is gone: it was pruned, or it was made on another machine")]
    Missing,

    #[error("the checkpoints are damaged; delete their folder in Tenax's home to start afresh")]
    Damaged,

    #[error("can't protect `{glob}`: {cause}; write a path or glob inside the folder, such as `tests/`")]
    BadGlob { glob: String, cause: String },

    #[error("can't read {path}: {cause}; check that it exists and that Tenax may read it")]
    Unreadable { path: PathBuf, cause: io::Error },

    #[error("can't use the checkpoints: {cause}; check their folder in Tenax's home")]
    Store { cause: String },
}

impl Error {
    pub(crate) fn unreadable(path: &Path, cause: io::Error) -> Self {
        Self::Unreadable { path: path.into(), cause }
    }

    pub(crate) fn in_store(cause: io::Error) -> Self {
        match cause.kind() {
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => Self::DiskFull,
            _ => Self::Store { cause: cause.to_string() },
        }
    }
}

impl From<rusqlite::Error> for Error {
    fn from(cause: rusqlite::Error) -> Self {
        match cause.sqlite_error_code() {
            Some(ErrorCode::DiskFull) => Self::DiskFull,
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => Self::Damaged,
            _ => Self::Store { cause: cause.to_string() },
        }
    }
}

impl From<postcard::Error> for Error {
    fn from(_: postcard::Error) -> Self {
        Self::Damaged
    }
}

fn size(bytes: u64) -> String {
    match bytes {
        1_000_000_000.. => format!("{} GB", (bytes / 100_000_000) as f64 / 10.0),
        1_000_000.. => format!("{} MB", bytes / 1_000_000),
        _ => format!("{bytes} bytes"),
    }
}
