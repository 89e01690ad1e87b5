//! The file tools. They do their work inside the sandbox, so the kernel holds them to the same
//! bounds as a command.

mod edit;
mod read;
mod search;
mod transfer;
mod write;

use std::fs::{File, OpenOptions};
use std::io::{self, Seek, SeekFrom, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;
use rustix::fs::OFlags;
use tenax_core::text::headline;

pub use self::edit::EditFile;
pub use self::read::{NAME as READ_FILE, ReadFile, concern_about_reading};
pub use self::search::Search;
pub use self::transfer::{load, save_upload};
pub use self::write::WriteFile;
use crate::sandbox::{Reach, Sandbox};

const BOM: &str = "\u{feff}";

/// Sessions share the workspace, and one's edit must not undo another's.
static CHANGING: Mutex<()> = Mutex::new(());

/// Runs `work` on the file that the model calls `path`. `setting` is the one that would allow it.
async fn in_sandbox<T: Send + 'static>(
    sandbox: &Arc<Sandbox>,
    path: &str,
    setting: &str,
    work: impl FnOnce(&Path) -> io::Result<T> + Send + 'static,
) -> Result<T, String> {
    let resolved = sandbox.resolve(path);
    sandbox.confine(Reach::Files, move || work(&resolved)).await.map_err(|cause| {
        let path = headline(path, 300);
        if cause.kind() == io::ErrorKind::PermissionDenied && sandbox.is_enforced() {
            format!(
                "{path}: permission denied. If it is outside the sandbox, the user can add it to {setting}."
            )
        } else {
            format!("{path}: {cause}.")
        }
    })
}

pub fn open_to_read(path: &Path) -> io::Result<File> {
    open(path, OpenOptions::new().read(true))
}

/// Opens without waiting, which a FIFO would otherwise make us do, and admits only regular files.
fn open(path: &Path, options: &mut OpenOptions) -> io::Result<File> {
    let file = options.custom_flags((OFlags::NONBLOCK | OFlags::NOCTTY).bits().cast_signed()).open(path)?;
    match file.metadata()?.file_type() {
        kind if kind.is_file() => Ok(file),
        kind if kind.is_dir() => Err(io::Error::other("this is a folder; list it with the shell")),
        _ => Err(io::Error::other("this is a pipe or a device, not a file")),
    }
}

/// Writes in place, which keeps the file's links, owner and mode. What is beyond the old end goes
/// first, so that a full disk is met while the old content is still whole.
fn overwrite(file: &mut File, content: &[u8]) -> io::Result<()> {
    let old_length = file.seek(SeekFrom::End(0))?;
    let (within, beyond) = content.split_at(old_length.min(content.len() as u64) as usize);
    if let Err(cause) = file.write_all(beyond) {
        file.set_len(old_length)?;
        return Err(cause);
    }
    file.rewind()?;
    file.write_all(within)?;
    file.set_len(content.len() as u64)
}
