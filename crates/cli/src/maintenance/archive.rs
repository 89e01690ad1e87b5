//! The file that a backup is: a gzipped tar with the database and the owner's files from the home.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use rustix::fs::{Mode, OFlags};
use tempfile::NamedTempFile;
use walkdir::{DirEntry, WalkDir};

/// The database's name in the archive. It is a SQLite file, even if it came from PostgreSQL.
pub const DATABASE: &str = "tenax.db";
/// The files that are always backed up, in any letter case. The rest is the agent's work, caches, or logins and
/// Matrix's keys, of which an old copy does harm.
const OWNERS_FILES: [&str; 5] = ["config.yaml", ".env", "http-token", "soul.md", "skills"];

/// The workspace's name in the archive, wherever it was.
pub const WORKSPACE: &str = "workspace";

/// Writes the archive, with the `folders` of work under their names. The file is private, and appears only when it is
/// complete. Returns the paths in those folders that could not be read.
pub fn write(
    file: &Path,
    database: &Path,
    home: &Path,
    folders: &[(&str, PathBuf)],
) -> io::Result<Vec<PathBuf>> {
    let draft = NamedTempFile::new_in(file.parent().unwrap_or(file))?;
    let mut archive = tar::Builder::new(GzEncoder::new(draft.as_file(), Compression::fast()));
    archive.append_path_with_name(database, DATABASE)?;
    for name in owners_files(home)? {
        let path = home.join(&name);
        if path.is_dir() {
            // The agent can write there, so a link may lead to what it can't read itself.
            archive.follow_symlinks(false);
            archive.append_dir_all(name, path)?;
            archive.follow_symlinks(true);
        } else {
            archive.append_path_with_name(path, name)?;
        }
    }
    archive.follow_symlinks(false);
    let mut unread = Vec::new();
    for (name, folder) in folders.iter().filter(|(_, folder)| folder.is_dir()) {
        // The backup may be on its way into the very folder that it takes.
        let is_own = |path: &Path| path == draft.path() || Some(path) == database.parent();
        for entry in WalkDir::new(folder).into_iter().filter_entry(|entry| !is_own(entry.path())) {
            match entry {
                Ok(entry) => {
                    let inside =
                        Path::new(name).join(entry.path().strip_prefix(folder).unwrap_or(entry.path()));
                    unread.extend((!append_work(&mut archive, &entry, &inside)?).then(|| entry.into_path()));
                }
                Err(error) => unread.extend(error.path().map(Path::to_owned)),
            }
        }
    }
    archive.into_inner()?.finish()?;
    tenax_disk::persist_new(draft, file)?;
    Ok(unread)
}

/// Adds a file, a folder or a link, and returns whether it could be read. Sockets and FIFOs hold nothing to keep.
fn append_work(archive: &mut tar::Builder<impl Write>, entry: &DirEntry, name: &Path) -> io::Result<bool> {
    let Ok(metadata) = entry.metadata() else { return Ok(false) };
    let mut header = tar::Header::new_gnu();
    header.set_metadata(&metadata);
    if metadata.is_dir() {
        archive.append_data(&mut header, name, io::empty())?;
    } else if metadata.is_symlink() {
        let Ok(target) = fs::read_link(entry.path()) else { return Ok(false) };
        archive.append_link(&mut header, name, target)?;
    } else if metadata.is_file() {
        // A command may have put a link or a FIFO in its place since.
        let flags = OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
        let Ok(file) = rustix::fs::open(entry.path(), flags, Mode::empty()).map(File::from) else {
            return Ok(false);
        };
        // A command may still be writing it, and the archive must get just the length that it was promised.
        archive.append_data(&mut header, name, file.chain(io::repeat(0)).take(metadata.len()))?;
    }
    Ok(true)
}

/// Unpacks the archive onto the disk, so that a power cut can't leave an empty file once it is moved into place.
pub fn unpack(file: &Path, folder: &Path) -> io::Result<()> {
    let mut archive = tar::Archive::new(GzDecoder::new(File::open(file)?));
    archive.unpack(folder)?;
    // The checksum comes after the last file.
    io::copy(&mut archive.into_inner(), &mut io::sink())?;
    tenax_disk::sync_file_system(folder)
}

pub fn owners_files(folder: &Path) -> io::Result<Vec<String>> {
    let names = fs::read_dir(folder)?.flatten().filter_map(|entry| entry.file_name().into_string().ok());
    Ok(names.filter(|name| OWNERS_FILES.contains(&name.to_lowercase().as_str())).collect())
}
