//! What a scan finds, and reading the files among it.

use std::io::{self, Read};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::dir::{self, Dir};
use crate::entry::{Contents, Entry, State};
use crate::error::Error;
use crate::hash::Hash;
use crate::name::Name;
use crate::snapshot::{Node, Omission};
use crate::stat::Stamp;

#[derive(Serialize, Deserialize)]
pub(crate) struct Item {
    pub name: Name,
    pub found: Found,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Found {
    File(FileItem),
    /// Something that needs no more reading.
    Node(Node),
    /// In a stored listing, a file that has to be read again. It equals nothing that a scan finds.
    Stale,
    /// It becomes a node before its parent's listing is stored.
    #[serde(skip)]
    Folder {
        mode: u32,
        items: Vec<Item>,
    },
}

impl Found {
    pub fn omitted(omission: Omission) -> Self {
        Self::Node(Node::Omitted(omission))
    }
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct FileItem {
    pub mode: u32,
    pub stamp: Stamp,
    pub ignored: bool,
    pub treatment: Treatment,
}

/// What is to be done with a file's contents.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) enum Treatment {
    Store,
    Hash,
    Skip,
}

impl FileItem {
    pub fn entry(&self, contents: Contents) -> Entry {
        Entry { state: State::File { mode: self.mode, contents }, ignored: self.ignored }
    }

    /// Reads as many bytes as the scan saw, so that a file which keeps growing stays within the caps.
    pub fn read(&self, dir: &Dir, name: &Path) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(self.stamp.size as usize);
        dir.file(name)?.take(self.stamp.size).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    pub fn hash(&self, dir: &Dir, name: &Path) -> io::Result<Contents> {
        let size = self.stamp.size;
        Ok(Contents::Hashed { size, hash: Hash::of_reader(dir.file(name)?.take(size))? })
    }

    /// Says what to record for a file that could not be read, which is nothing if it has vanished.
    pub fn after_failure(&self, path: &Path, error: io::Error) -> Result<Option<Contents>, Error> {
        if dir::is_exhaustion(&error) {
            return Err(Error::unreadable(path, error));
        }
        Ok((error.kind() != io::ErrorKind::NotFound).then_some(Contents::Unreadable(self.stamp)))
    }
}
