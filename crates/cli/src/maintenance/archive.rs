//! The file that a backup is: a gzipped tar with the database and the owner's files from the home.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use tempfile::NamedTempFile;

/// The database's name in the archive. It is a SQLite file, even if it came from PostgreSQL.
pub const DATABASE: &str = "tenax.db";
/// The files that are backed up, in any letter case. The rest is the agent's work, caches, or Matrix's keys,
/// of which an old copy does harm.
const OWNERS_FILES: [&str; 5] = ["config.yaml", ".env", "http-token", "soul.md", "skills"];

/// Writes the archive. The file is private, and appears only when it is complete.
pub fn write(file: &Path, database: &Path, home: &Path) -> io::Result<()> {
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
    archive.into_inner()?.finish()?.sync_all()?;
    draft.persist_noclobber(file).map(drop).map_err(|failed| failed.error)
}

pub fn unpack(file: &Path, folder: &Path) -> io::Result<()> {
    let mut archive = tar::Archive::new(GzDecoder::new(File::open(file)?));
    archive.unpack(folder)?;
    // The checksum comes after the last file.
    io::copy(&mut archive.into_inner(), &mut io::sink()).map(drop)
}

pub fn owners_files(folder: &Path) -> io::Result<Vec<String>> {
    let names = fs::read_dir(folder)?.flatten().filter_map(|entry| entry.file_name().into_string().ok());
    Ok(names.filter(|name| OWNERS_FILES.contains(&name.to_lowercase().as_str())).collect())
}
