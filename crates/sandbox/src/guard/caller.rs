//! The thread whose call is being judged, as `/proc` shows it.

use std::cell::OnceCell;
use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use rustix::io::Errno;

use crate::processes;

pub struct Caller {
    pub thread: u32,
    memory: OnceCell<Option<File>>,
}

impl Caller {
    pub fn new(thread: u32) -> Self {
        Self { thread, memory: OnceCell::new() }
    }

    /// Returns the path of an entry in the thread's own folder of `/proc`.
    pub fn entry(&self, name: impl AsRef<Path>) -> PathBuf {
        Path::new("/proc").join(self.thread.to_string()).join(name)
    }

    /// Returns the path of the link to one of its open files.
    pub fn descriptor(&self, number: u64) -> PathBuf {
        self.entry(format!("fd/{}", number as i32))
    }

    /// Returns the id of the thread's process.
    pub fn process(&self) -> Option<u32> {
        processes::field(&processes::read(self.thread, "status"), "Tgid")?.try_into().ok()
    }

    pub fn read(&self, address: u64, length: usize) -> Result<Vec<u8>, Errno> {
        let mut bytes = vec![0; length];
        self.memory()?.read_exact_at(&mut bytes, address).map_err(|_| Errno::FAULT)?;
        Ok(bytes)
    }

    /// Reads a path that ends with a NUL.
    pub fn read_path(&self, address: u64) -> Result<PathBuf, Errno> {
        let mut bytes = [0; libc::PATH_MAX as usize];
        // The read is cut short where the caller's memory ends.
        let count = self.memory()?.read_at(&mut bytes, address).map_err(|_| Errno::FAULT)?;
        let end = bytes[..count].iter().position(|&byte| byte == 0).ok_or(Errno::NAMETOOLONG)?;
        Ok(OsStr::from_bytes(&bytes[..end]).into())
    }

    /// Returns the file that the caller means by `path`, with no symlink in it.
    pub fn resolve(&self, path: &Path) -> Result<PathBuf, Errno> {
        let own = ["/proc/self", "/proc/thread-self"].iter().find_map(|own| path.strip_prefix(own).ok());
        let path = own.map_or_else(|| self.entry("cwd").join(path), |rest| self.entry(rest));
        path.canonicalize().map_err(errno)
    }

    fn memory(&self) -> Result<&File, Errno> {
        self.memory.get_or_init(|| File::open(self.entry("mem")).ok()).as_ref().ok_or(Errno::ACCESS)
    }
}

pub fn errno(error: io::Error) -> Errno {
    Errno::from_io_error(&error).unwrap_or(Errno::INVAL)
}
