//! The recorded state of one path.

use serde::{Deserialize, Serialize};

use crate::hash::Hash;
use crate::name::Name;
use crate::stat::Stamp;

/// A file, link or folder as a snapshot holds it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    pub(crate) state: State,
    pub(crate) ignored: bool,
}

/// What sort of thing an [`Entry`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntryKind {
    File,
    Link,
    Folder,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum State {
    File { mode: u32, contents: Contents },
    Link { target: Name },
    Folder { mode: u32 },
}

/// What is known of a file's contents.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Contents {
    Stored {
        size: u64,
        hash: Hash,
    },
    /// The file is too large to store, but it is tracked or protected, so it was read.
    Hashed {
        size: u64,
        hash: Hash,
    },
    TooLarge(Stamp),
    Unreadable(Stamp),
}

impl Contents {
    pub fn hash(&self) -> Option<Hash> {
        match self {
            Self::Stored { hash, .. } | Self::Hashed { hash, .. } => Some(*hash),
            Self::TooLarge(_) | Self::Unreadable(_) => None,
        }
    }

    pub fn same_as(&self, other: &Self) -> bool {
        self == other || (self.hash().is_some() && self.hash() == other.hash())
    }
}

impl Entry {
    pub(crate) fn folder(mode: u32) -> Self {
        Self { state: State::Folder { mode }, ignored: false }
    }

    /// Whether it is a file, a link or a folder.
    pub fn kind(&self) -> EntryKind {
        match self.state {
            State::File { .. } => EntryKind::File,
            State::Link { .. } => EntryKind::Link,
            State::Folder { .. } => EntryKind::Folder,
        }
    }

    /// Whether the ignore rules covered it. Such a file is restored, but shown by name only.
    pub fn is_ignored(&self) -> bool {
        self.ignored
    }

    pub(crate) fn is_folder(&self) -> bool {
        self.kind() == EntryKind::Folder
    }

    /// The hash of a file whose contents are in the store.
    pub(crate) fn stored(&self) -> Option<Hash> {
        match self.state {
            State::File { contents: Contents::Stored { hash, .. }, .. } => Some(hash),
            _ => None,
        }
    }

    pub(crate) fn can_be_restored(&self) -> bool {
        self.kind() != EntryKind::File || self.stored().is_some()
    }
}

/// Whether two records of a path show the same thing on disk, whatever rules each was made under.
pub(crate) fn same(a: Option<&Entry>, b: Option<&Entry>) -> bool {
    match (a.map(|it| &it.state), b.map(|it| &it.state)) {
        (Some(State::File { mode, contents }), Some(State::File { mode: b_mode, contents: b_contents })) => {
            mode == b_mode && contents.same_as(b_contents)
        }
        (a, b) => a == b,
    }
}
