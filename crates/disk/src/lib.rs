//! Writing files so that they outlast a power cut. It depends on no other Tenax crate, and blocks the calling thread.
//!
//! Syncing a file saves its content. Its name is part of its folder, which needs a sync of its own.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::{self, Path};

use rustix::io::Errno;
use tempfile::NamedTempFile;

/// Moves `draft` to `path` in one step, and replaces any file that is there.
pub fn persist(draft: NamedTempFile, path: &Path) -> io::Result<()> {
    draft.as_file().sync_all()?;
    draft.persist(path)?;
    sync_parent(path)
}

/// Moves `draft` to `path` in one step, or fails with [`ErrorKind::AlreadyExists`] if a file is there.
pub fn persist_new(draft: NamedTempFile, path: &Path) -> io::Result<()> {
    draft.as_file().sync_all()?;
    draft.persist_noclobber(path)?;
    sync_parent(path)
}

/// Syncs the folder that holds `path`.
pub fn sync_parent(path: &Path) -> io::Result<()> {
    let path = path::absolute(path)?;
    match File::open(path.parent().unwrap_or(&path)) {
        // A folder that may be written but not read, such as a drop box for backups, can't be synced.
        Err(error) if error.kind() == ErrorKind::PermissionDenied => Ok(()),
        folder => sync_folder(folder?),
    }
}

/// Syncs an open folder. Some network file systems can't do that, which is no failure.
pub fn sync_folder(folder: File) -> io::Result<()> {
    match folder.sync_all() {
        Err(error) if matches!(Errno::from_io_error(&error), Some(Errno::INVAL | Errno::NOTSUP)) => Ok(()),
        result => result,
    }
}

/// Syncs the whole file system that holds `folder`, which is far quicker than syncing a tree of new files one by one.
pub fn sync_file_system(folder: &Path) -> io::Result<()> {
    let folder = File::open(folder)?;
    #[cfg(target_os = "linux")]
    rustix::fs::syncfs(&folder)?;
    #[cfg(not(target_os = "linux"))]
    rustix::fs::sync();
    sync_folder(folder)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn draft(folder: &Path, text: &str) -> NamedTempFile {
        let draft = NamedTempFile::new_in(folder).unwrap();
        fs::write(&draft, text).unwrap();
        draft
    }

    #[test]
    fn only_persist_replaces_a_file_and_no_draft_is_left_behind() {
        let folder = tempfile::tempdir().unwrap();
        let (folder, path) = (folder.path(), folder.path().join("file"));
        persist_new(draft(folder, "first"), &path).unwrap();

        let refused = persist_new(draft(folder, "second"), &path).unwrap_err();
        assert_eq!(refused.kind(), ErrorKind::AlreadyExists);
        assert_eq!(fs::read_to_string(&path).unwrap(), "first");

        persist(draft(folder, "third"), &path).unwrap();
        assert_eq!(fs::read_to_string(&path).unwrap(), "third");
        assert_eq!(fs::read_dir(folder).unwrap().count(), 1);
    }

    #[test]
    fn a_bare_name_is_in_the_current_folder_and_a_missing_folder_is_an_error() {
        sync_parent(Path::new("backup.tar.gz")).unwrap();
        assert_eq!(sync_parent(Path::new("missing/backup.tar.gz")).unwrap_err().kind(), ErrorKind::NotFound);
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn a_file_system_that_cannot_sync_a_folder_is_no_failure() {
        assert!(File::open("/proc").unwrap().sync_all().is_err());
        sync_parent(Path::new("/proc/version")).unwrap();
        sync_file_system(Path::new("/proc")).unwrap();
    }
}
