//! A file for each background process that runs, so that the next start knows which ones a restart has ended.

use std::io;
use std::path::{Path, PathBuf};

use tenax_core::ids::SessionId;
use tenax_core::text::headline;
use tokio::fs;

const FOLDER: &str = "processes";
const COMMAND_CHARS: usize = 200;

/// The record of one background process. It stays on the disk until it is removed.
#[derive(Clone, Debug)]
pub struct ProcessRecord {
    pub session: SessionId,
    pub id: String,
    /// The beginning of its command, on one line.
    pub command: String,
    path: PathBuf,
}

impl ProcessRecord {
    pub(crate) async fn create(home: &Path, session: SessionId, id: &str, command: &str) -> io::Result<Self> {
        let (folder, command) = (home.join(FOLDER), headline(command, COMMAND_CHARS));
        let path = folder.join(format!("{session}-{id}"));
        fs::create_dir_all(folder).await?;
        fs::write(&path, &command).await?;
        Ok(Self { session, id: id.to_owned(), command, path })
    }

    /// Reads all the records in `home`.
    pub(crate) fn all(home: &Path) -> Vec<Self> {
        let entries = std::fs::read_dir(home.join(FOLDER)).into_iter().flatten().flatten();
        entries.filter_map(|entry| Self::read(entry.path())).collect()
    }

    fn read(path: PathBuf) -> Option<Self> {
        let (session, id) = path.file_name()?.to_str()?.split_once('-')?;
        let command = std::fs::read_to_string(&path).ok()?;
        Some(Self { session: session.parse().ok()?, id: id.to_owned(), command, path })
    }

    /// Removes the record. If that fails, the next start reports a process that had ended already.
    pub async fn remove(self) {
        fs::remove_file(self.path).await.ok();
    }
}
