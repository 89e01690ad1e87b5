//! One login's file, in the folder `logins` of the home. The daemon and other commands share it.

use std::fmt::Display;
use std::fs::{self, DirBuilder, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;
use tempfile::NamedTempFile;

use crate::error::LoginError;

/// The place of one login. Reading needs no lock, since a write replaces the file in one step.
#[derive(Clone, Debug)]
pub struct LoginFile {
    folder: PathBuf,
    /// The login's name, encoded so that it can't lead out of the folder.
    stem: String,
}

/// The sole right, among all processes, to change a login. It ends when it is dropped.
pub struct LoginLock {
    _file: File,
}

impl LoginFile {
    pub fn new(home: &Path, name: &str) -> Self {
        let stem = url::form_urlencoded::byte_serialize(name.as_bytes()).collect();
        Self { folder: home.join("logins"), stem }
    }

    fn path(&self) -> PathBuf {
        self.folder.join(format!("{}.json", self.stem))
    }

    pub fn read<T: DeserializeOwned>(&self) -> Result<Option<T>, LoginError> {
        match fs::read(self.path()) {
            // The parser's own message may quote a token.
            Ok(bytes) => serde_json::from_slice(&bytes)
                .map_err(|_| self.error("it is damaged; delete it, and sign in again")),
            Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
            Err(cause) => Err(self.error(cause)),
        }
    }

    /// Waits for the lock, which the caller of [`write`](Self::write) and [`remove`](Self::remove) must hold.
    pub async fn lock(&self) -> Result<LoginLock, LoginError> {
        let (folder, path) = (self.folder.clone(), self.path().with_extension("lock"));
        let locked = tokio::task::spawn_blocking(move || {
            DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
            let file = File::options().append(true).create(true).mode(0o600).open(path)?;
            file.lock().map(|()| LoginLock { _file: file })
        });
        locked.await.map_err(io::Error::other).flatten().map_err(|cause| self.error(cause))
    }

    /// Replaces the file, with mode 0600, and returns once that would outlast a loss of power.
    pub fn write(&self, login: &impl Serialize) -> Result<(), LoginError> {
        let write = || {
            let draft = NamedTempFile::new_in(&self.folder)?;
            fs::write(&draft, serde_json::to_vec_pretty(login)?)?;
            tenax_disk::persist(draft, &self.path())?;
            tenax_disk::sync_parent(&self.folder)
        };
        write().map_err(|cause| self.error(cause))
    }

    pub fn remove(&self) -> Result<(), LoginError> {
        match fs::remove_file(self.path()) {
            Err(cause) if cause.kind() != ErrorKind::NotFound => Err(self.error(cause)),
            _ => Ok(()),
        }
    }

    fn error(&self, cause: impl Display) -> LoginError {
        LoginError::File { path: self.path(), cause: cause.to_string() }
    }
}
