//! The caps on what is recorded.

/// Folders nested deeper than this are recorded without what they hold. It bounds the stack and the
/// number of open files.
pub(crate) const MAX_DEPTH: usize = 100;

/// The most bytes of a folder that are hashed without being stored. It bounds how long a record takes.
pub(crate) const MAX_HASHED: u64 = 20_000_000_000;

/// The caps that a caller can set. The defaults are 20 MB, 200,000 files and 5 GB.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// The size in bytes of the largest file whose contents are stored.
    pub file_size: u64,
    /// The most files, links and folders in one snapshot. A folder that is left out counts as one.
    pub files: usize,
    /// The most bytes that the store takes on disk, and that one folder's stored files may add up to.
    pub disk: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self { file_size: 20_000_000, files: 200_000, disk: 5_000_000_000 }
    }
}
