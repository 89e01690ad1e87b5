//! Trying whether the sandbox lets the workspace be used.

use std::io::{self, Write};

use crate::confine::Purpose;
use crate::sandbox::Sandbox;

impl Sandbox {
    /// Opens a new file for reading and writing in the working folder, inside the sandbox. The error names the cure.
    pub async fn try_workspace(&self) -> Result<(), String> {
        let folder = self.folder().to_owned();
        // The file has no name, so that a checkpoint which is taken meanwhile does not record it.
        let trial = move || tempfile::tempfile_in(&folder)?.write_all(b"trial");
        let Err(cause) = self.confine(Purpose::Files, trial.clone()).await else { return Ok(()) };
        let works_outside = matches!(tokio::task::spawn_blocking(trial).await, Ok(io::Result::Ok(())));
        let cure = if works_outside {
            "The sandbox can't grant folders on its file system, as happens under /mnt/c in WSL2 and in Docker \
             Desktop's bind mounts. Set tools.workspace to a folder on a Linux file system or in a Docker volume."
        } else {
            "Let Tenax's user write there, or set tools.workspace to another folder."
        };
        Err(format!(
            "The agent can't use its workspace, {}: {}. {cure}",
            self.folder().display(),
            cause.kind()
        ))
    }
}
