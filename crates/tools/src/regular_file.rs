//! Opening and writing regular files, where a command may have left a pipe or a device instead.

use std::fs::{File, OpenOptions};
use std::io::{self, Seek, SeekFrom, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use rustix::fs::OFlags;

pub fn open_to_read(path: &Path) -> io::Result<File> {
    open(path, OpenOptions::new().read(true))
}

/// Opens a regular file, and refuses any other kind. It never waits, as a FIFO would make it do.
pub fn open(path: &Path, options: &mut OpenOptions) -> io::Result<File> {
    let file = options.custom_flags((OFlags::NONBLOCK | OFlags::NOCTTY).bits().cast_signed()).open(path)?;
    match file.metadata()?.file_type() {
        kind if kind.is_file() => Ok(file),
        kind if kind.is_dir() => Err(io::Error::other("this is a folder; list it with the shell")),
        _ => Err(io::Error::other("this is a pipe or a device, not a file")),
    }
}

/// Replaces a file's content in place, which keeps its links, owner and mode. The part beyond the old end is
/// written first, so that if the disk is full, the write fails while the old content is still whole.
pub fn overwrite(file: &mut File, content: &[u8]) -> io::Result<()> {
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
