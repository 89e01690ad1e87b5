//! The file of typed lines.

use std::fs::{File, Permissions};
use std::io;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::Path;

use reedline::{FileBackedHistory, HISTORY_SIZE};

/// Opens the history's file. People paste secrets into chats, so only the owner may read it.
pub(super) fn open(path: &Path) -> io::Result<FileBackedHistory> {
    let file = File::options().create(true).append(true).mode(0o600).open(path)?;
    file.set_permissions(Permissions::from_mode(0o600))?;
    FileBackedHistory::with_file(HISTORY_SIZE, path.to_owned()).map_err(io::Error::from)
}

#[cfg(test)]
mod tests {
    use reedline::{History, HistoryItem, HistoryItemId};

    use super::*;

    #[test]
    fn lines_come_back_from_a_file_that_only_its_owner_can_read() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("history");
        open(&path).unwrap().save(HistoryItem::from_command_line("two\nlines")).unwrap();
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);
        assert_eq!(open(&path).unwrap().load(HistoryItemId::new(0)).unwrap().command_line, "two\nlines");
    }
}
