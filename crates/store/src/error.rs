//! What can go wrong with the database.

use std::io;
use std::path::PathBuf;

use tokio::task::JoinError;

pub type Result<T, E = StoreError> = std::result::Result<T, E>;

/// An operation changed nothing, though after [`Lost`](Self::Lost) there is no telling. It is
/// `Clone` because a failed commit fails its whole group.
#[derive(Clone, Debug, thiserror::Error)]
pub enum StoreError {
    #[error("the database failed ({0}); `tenax doctor` may tell why")]
    Database(String),
    #[error("the database's disk is full or failing ({0}); make room on it, and Tenax goes on by itself")]
    Full(String),
    #[error("the database is damaged ({0}); put a backup in its place with `tenax restore FILE`")]
    Damaged(String),
    #[error("the connection to the database was lost ({0})")]
    Lost(String),
    #[error("a stored value can't be read ({0}); the database may be damaged, so restore a backup")]
    Unreadable(String),
    #[error("a database operation hit a bug; please report it with the log")]
    Panicked,
    #[error("the database is closed, because Tenax is stopping")]
    Closed,
}

impl StoreError {
    pub(crate) fn unreadable(cause: impl ToString) -> Self {
        Self::Unreadable(cause.to_string())
    }

    /// Returns whether every other operation would fail too, until the store is [writable](crate::Store::writable).
    pub fn concerns_all(&self) -> bool {
        matches!(self, Self::Full(_) | Self::Damaged(_) | Self::Lost(_))
    }

    pub(crate) fn into_loss(self) -> Self {
        match self {
            Self::Database(cause) => Self::Lost(cause),
            Self::Lost(_) => self,
            other => Self::Lost(other.to_string()),
        }
    }
}

/// Work that was moved to another thread fails only if it panics, or if the runtime shuts down first.
impl From<JoinError> for StoreError {
    fn from(error: JoinError) -> Self {
        if error.is_panic() { Self::Panicked } else { Self::Closed }
    }
}

/// The reason why a database can't be opened. For PostgreSQL, each path is its address without the password.
#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error(
        "another Tenax is already using {0}. Stop that one first, or give this one a home of its own with \
         TENAX_HOME"
    )]
    InUse(PathBuf),
    #[error(
        "another Tenax is active on {0}. Give the command where that one runs, or stop it and its standbys"
    )]
    Taken(PathBuf),
    #[error(
        "can't open {path}: {cause}. Check that its folder exists, has room, and that you may write there"
    )]
    Inaccessible { path: PathBuf, cause: io::Error },
    /// It may mend by itself.
    #[error("can't reach {path}: {cause}. Check that the server runs, and the host and port in database.url")]
    Unreachable { path: PathBuf, cause: String },
    #[error(
        "{path} was refused: {cause}. Check the user, password, database and sslmode in database.url, and that \
         the user may create tables there"
    )]
    Refused { path: PathBuf, cause: String },
    #[error(
        "{0}. Write it as in sqlite:///var/lib/tenax/tenax.db or postgres://user:password@host/tenax, with \
         any signs in the password percent-encoded"
    )]
    BadAddress(String),
    #[error("{0} was written by a newer version of Tenax. Upgrade Tenax to use it")]
    TooNew(PathBuf),
    #[error("{0} holds another program's tables, and was left as it is. Give Tenax a database of its own")]
    Foreign(PathBuf),
    #[error("{0} holds nothing of Tenax's. Check the address, or start Tenax on it first")]
    Missing(PathBuf),
    #[error("{0} already holds data, and was left as it is. Copy to a new, empty database")]
    NotEmpty(PathBuf),
    #[error(
        "can't use {path} as the database: {cause}. It was left as it is. If it is damaged, put a backup in \
         its place with `tenax restore FILE`, or move it away to start afresh"
    )]
    Unusable { path: PathBuf, cause: String },
}
