//! Checking, writing and removing single things in the folder, for a rollback.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use rustix::fs::{AtFlags, FileType, Mode, OFlags};

use crate::dir::{self, Dir};
use crate::entry::{Contents, Entry, State};
use crate::hash::Hash;
use crate::limits::MAX_DEPTH;
use crate::name::Name;
use crate::stat::Stat;

/// The permission bits that let a folder's owner list it, enter it and change it.
pub(crate) const OWNER_ALL: u32 = 0o700;

/// Gives `None` if nothing is there.
pub(crate) fn stat(dir: &Dir, name: &Path) -> io::Result<Option<Stat>> {
    dir.stat(name).map(Some).or_else(|error| if dir::is_absence(&error) { Ok(None) } else { Err(error) })
}

/// Whether the thing called `name`, with this `stat`, is what `entry` recorded.
pub(crate) fn matches(dir: &Dir, name: &Path, stat: &Stat, entry: &Entry) -> io::Result<bool> {
    Ok(match (&entry.state, stat.kind) {
        (State::Folder { mode }, FileType::Directory) => *mode == stat.mode,
        (State::Link { target }, FileType::Symlink) => dir.read_link(name)? == *target,
        (State::File { mode, contents }, FileType::RegularFile) if *mode == stat.mode => match contents {
            Contents::Stored { size, hash } | Contents::Hashed { size, hash } => {
                *size == stat.stamp.size && Hash::of_reader(dir.file(name)?.take(*size))? == *hash
            }
            Contents::TooLarge(stamp) | Contents::Unreadable(stamp) => *stamp == stat.stamp,
        },
        _ => false,
    })
}

/// Describes what is at `path`: as one of the `likely` entries if it matches, and else by its metadata.
pub(crate) fn current(root: &Dir, path: &Path, likely: &[Option<&Entry>]) -> io::Result<Option<Entry>> {
    let (dir, name) = match root.parent_of(path) {
        Err(error) if dir::is_absence(&error) => return Ok(None),
        opened => opened?,
    };
    let Some(stat) = stat(&dir, name)? else { return Ok(None) };
    for entry in likely.iter().flatten() {
        if matches(&dir, name, &stat, entry)? {
            return Ok(Some((*entry).clone()));
        }
    }
    let state = match stat.kind {
        FileType::Directory => State::Folder { mode: stat.mode },
        FileType::Symlink => State::Link { target: dir.read_link(name)? },
        FileType::RegularFile => State::File { mode: stat.mode, contents: Contents::Unreadable(stat.stamp) },
        _ => return Err(io::Error::other("a socket, FIFO or device is in its place")),
    };
    Ok(Some(Entry { state, ignored: false }))
}

/// The temporary name is the same on every run, so that a rerun finds what a crash left behind.
pub(crate) fn temporary_name(name: &Path) -> Name {
    let hash = Hash::of_contents(name.as_os_str().as_encoded_bytes()).to_string();
    Name::new(format!(".tenax-restore-{hash:.16}"))
}

pub(crate) fn write_file(dir: &Dir, name: &Path, mode: u32, bytes: &[u8]) -> io::Result<()> {
    replace(dir, name, |temporary| {
        let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
        let mut file = File::from(rustix::fs::openat(dir, temporary, flags, Mode::RUSR | Mode::WUSR)?);
        file.write_all(bytes)?;
        rustix::fs::fchmod(&file, dir::permissions(mode))?;
        Ok(rustix::fs::fsync(&file)?)
    })
}

pub(crate) fn write_link(dir: &Dir, name: &Path, target: &Path) -> io::Result<()> {
    replace(dir, name, |temporary| Ok(rustix::fs::symlinkat(target, dir, temporary)?))
}

/// Has `create` make a file or a link under a temporary name, and renames that to `name`. Renaming is atomic,
/// and doesn't write through a symbolic or a hard link.
fn replace(dir: &Dir, name: &Path, create: impl FnOnce(&Path) -> io::Result<()>) -> io::Result<()> {
    let temporary = temporary_name(name);
    let result = create(&temporary).and_then(|()| Ok(rustix::fs::renameat(dir, &*temporary, dir, name)?));
    if result.is_err() {
        remove_file(dir, &temporary).ok();
    }
    result
}

pub(crate) fn remove_file(dir: &Dir, name: &Path) -> io::Result<()> {
    Ok(rustix::fs::unlinkat(dir, name, AtFlags::empty())?)
}

/// Opens the folder at a relative path, and makes whatever part of it is missing.
pub(crate) fn make_folders(root: &Dir, path: &Path) -> io::Result<Dir> {
    path.iter().map(Path::new).try_fold(root.descend(Path::new(""))?, |dir, name| {
        if stat(&dir, name)?.is_none() {
            rustix::fs::mkdirat(&dir, name, dir::permissions(0o777))?;
        }
        dir.child(name)
    })
}

/// Removes a folder if all that it holds is among `caches`.
pub(crate) fn remove_folder(parent: &Dir, name: &Path, caches: &[Name]) -> io::Result<()> {
    let dir = parent.child(name)?;
    let names = dir.names(caches.len() + 1)?;
    for name in &names {
        if !caches.contains(name) || !is_disposable(&dir.child(name)?, MAX_DEPTH)? {
            return Err(io::ErrorKind::DirectoryNotEmpty.into());
        }
    }
    for name in &names {
        remove_tree(&dir, name, MAX_DEPTH + 1)?;
    }
    Ok(rustix::fs::unlinkat(parent, name, AtFlags::REMOVEDIR)?)
}

/// Whether a cache holds no repository, and is nested no more than `depth` levels.
fn is_disposable(dir: &Dir, depth: usize) -> io::Result<bool> {
    for name in dir.names(usize::MAX)? {
        let is_folder = dir.stat(&name)?.kind == FileType::Directory;
        if name.is_git() || (is_folder && (depth == 0 || !is_disposable(&dir.child(&name)?, depth - 1)?)) {
            return Ok(false);
        }
    }
    Ok(true)
}

fn remove_tree(parent: &Dir, name: &Name, depth: usize) -> io::Result<()> {
    if name.is_git() {
        return Err(io::ErrorKind::DirectoryNotEmpty.into());
    } else if parent.stat(name)?.kind != FileType::Directory {
        return remove_file(parent, name);
    }
    let depth = depth.checked_sub(1).ok_or(io::ErrorKind::DirectoryNotEmpty)?;
    let dir = parent.child(name)?;
    // Some tools make their caches read-only. If this fails, so does the first removal that needs it.
    dir.set_mode(OWNER_ALL).ok();
    for name in dir.names(usize::MAX)? {
        remove_tree(&dir, &name, depth)?;
    }
    Ok(rustix::fs::unlinkat(parent, &**name, AtFlags::REMOVEDIR)?)
}
