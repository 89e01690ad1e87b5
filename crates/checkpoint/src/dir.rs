//! An open folder, in which nothing is reached through a link and no read waits for a writer.

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::path::{Component, Path, PathBuf};

use rustix::fs::{AtFlags, Mode, OFlags, RawMode};
use rustix::io::Errno;

use crate::error::Error;
use crate::name::Name;
use crate::stat::Stat;

const FOLDER: OFlags = OFlags::RDONLY.union(OFlags::DIRECTORY).union(OFlags::CLOEXEC);
/// The access with which a folder is passed through. On Linux that needs no right to list it.
#[cfg(target_os = "linux")]
const LOOKUP: OFlags = OFlags::PATH;
#[cfg(not(target_os = "linux"))]
const LOOKUP: OFlags = OFlags::RDONLY;

/// Methods that take a `name` expect a single component.
pub(crate) struct Dir(OwnedFd);

impl Dir {
    /// Opens a folder that the caller chose. Only this path may hold links.
    pub fn open(path: &Path) -> io::Result<Self> {
        Ok(Self(rustix::fs::open(path, FOLDER, Mode::empty())?))
    }

    pub fn child(&self, name: &Path) -> io::Result<Self> {
        Ok(Self(rustix::fs::openat(self, name, FOLDER | OFlags::NOFOLLOW, Mode::empty())?))
    }

    /// Opens the folder at a relative path.
    pub fn descend(&self, path: &Path) -> io::Result<Self> {
        path.components().try_fold(Self(self.0.try_clone()?), |dir, part| match part {
            Component::Normal(name) => dir.child(Path::new(name)),
            _ => Err(io::ErrorKind::InvalidInput.into()),
        })
    }

    /// Opens the folder that holds a relative path, and gives the path's last name with it.
    pub fn parent_of<'a>(&self, path: &'a Path) -> io::Result<(Self, &'a Path)> {
        let (parent, name) = path.parent().zip(path.file_name()).ok_or(io::ErrorKind::InvalidInput)?;
        Ok((self.descend(parent)?, Path::new(name)))
    }

    /// Lists up to `limit` names, sorted.
    pub fn names(&self, limit: usize) -> io::Result<Vec<Name>> {
        let mut names = Vec::new();
        for entry in rustix::fs::Dir::read_from(self)? {
            if names.len() == limit {
                break;
            }
            match entry?.file_name().to_bytes() {
                b"." | b".." => {}
                name => names.push(Name::from_bytes(name)),
            }
        }
        names.sort_unstable();
        Ok(names)
    }

    pub fn stat(&self, name: &Path) -> io::Result<Stat> {
        Ok(rustix::fs::statat(self, name, AtFlags::SYMLINK_NOFOLLOW)?.into())
    }

    pub fn mode(&self) -> io::Result<u32> {
        Ok(Stat::from(rustix::fs::fstat(self)?).mode)
    }

    pub fn read_link(&self, name: &Path) -> io::Result<Name> {
        Ok(Name::from_bytes(rustix::fs::readlinkat(self, name, Vec::new())?.into_bytes()))
    }

    /// Opens a regular file for reading.
    pub fn file(&self, name: &Path) -> io::Result<File> {
        let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
        let file = File::from(rustix::fs::openat(self, name, flags, Mode::empty())?);
        if file.metadata()?.is_file() { Ok(file) } else { Err(io::ErrorKind::InvalidInput.into()) }
    }

    /// Reads the regular file at a relative path, if there is one of at most `limit` bytes.
    pub fn read(&self, path: impl AsRef<Path>, limit: u64) -> Option<Vec<u8>> {
        let (parent, name) = self.parent_of(path.as_ref()).ok()?;
        let file = parent.file(name).ok()?;
        let size = file.metadata().ok().map(|it| it.len()).filter(|size| *size <= limit)?;
        let mut bytes = Vec::with_capacity(size as usize);
        file.take(size).read_to_end(&mut bytes).ok()?;
        Some(bytes)
    }

    /// Sets the mode of a folder in this one, even of one that its owner may not open.
    #[cfg(target_os = "linux")]
    pub fn set_child_mode(&self, name: &Path, mode: u32) -> io::Result<()> {
        use std::os::fd::AsRawFd;

        if let Ok(child) = self.child(name) {
            return child.set_mode(mode);
        }
        // Linux's `fchmodat` follows links, and its `fchmod` refuses a descriptor that is only a path.
        let child = rustix::fs::openat(self, name, FOLDER | OFlags::PATH | OFlags::NOFOLLOW, Mode::empty())?;
        Ok(rustix::fs::chmod(format!("/proc/self/fd/{}", child.as_raw_fd()), permissions(mode))?)
    }

    /// Sets the mode of a folder in this one, even of one that its owner may not open.
    #[cfg(not(target_os = "linux"))]
    pub fn set_child_mode(&self, name: &Path, mode: u32) -> io::Result<()> {
        Ok(rustix::fs::chmodat(self, name, permissions(mode), AtFlags::SYMLINK_NOFOLLOW)?)
    }

    pub fn set_mode(&self, mode: u32) -> io::Result<()> {
        Ok(rustix::fs::fchmod(self, permissions(mode))?)
    }

    pub fn sync(self) -> io::Result<()> {
        tenax_disk::sync_folder(self.0.into())
    }
}

impl AsFd for Dir {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

/// Opens the folder that a caller named by its canonical path, and gives that path. A link on the way has
/// been put there since, and could lead to what the caller must not show or change, so none is followed.
pub(crate) fn open_root(folder: &Path) -> Result<(PathBuf, Dir), Error> {
    let open = || {
        let on_the_way = LOOKUP | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        let start = rustix::fs::open("/", on_the_way, Mode::empty())?;
        let found = folder
            .iter()
            .try_fold(start, |above, name| rustix::fs::openat(above, name, on_the_way, Mode::empty()))?;
        rustix::fs::openat(found, ".", FOLDER, Mode::empty())
    };
    open()
        .map(|opened| (folder.to_owned(), Dir(opened)))
        .map_err(|cause| Error::unreadable(folder, cause.into()))
}

pub(crate) fn permissions(mode: u32) -> Mode {
    Mode::from_bits_truncate(mode as RawMode)
}

/// Whether an error comes from this process running out of something, and so says nothing of the file.
pub(crate) fn is_exhaustion(error: &io::Error) -> bool {
    matches!(Errno::from_io_error(error), Some(Errno::MFILE | Errno::NFILE | Errno::NOMEM))
}

/// Whether an error means that nothing is at the path, or that a parent of it is not a real folder.
pub(crate) fn is_absence(error: &io::Error) -> bool {
    matches!(Errno::from_io_error(error), Some(Errno::NOENT | Errno::NOTDIR | Errno::LOOP))
}
