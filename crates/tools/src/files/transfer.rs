//! Files on their way from a chat into the working folder, and back.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::PathBuf;

use tenax_core::file::{Document, megabytes, safe_name};
use tenax_sandbox::{Purpose, Sandbox};

use super::access::in_sandbox;
use crate::regular_file::open_to_read;

const UPLOADS: &str = "uploads";

/// Saves a file in `uploads` under a safe form of its name, and returns its path. It never replaces a file.
pub async fn save_upload(sandbox: &Sandbox, Document { name, content }: Document) -> io::Result<PathBuf> {
    let (folder, name) = (sandbox.folder().join(UPLOADS), safe_name(&name));
    let saved = sandbox.confine(Purpose::Files, move || {
        fs::create_dir_all(&folder)?;
        let (stem, extension) = name.split_at(name.find('.').unwrap_or(name.len()));
        let mut path = folder.join(&name);
        for number in 2.. {
            match File::create_new(&path) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                    path = folder.join(format!("{stem}-{number}{extension}"));
                }
                file => {
                    // The history will say that the file is saved, so it must outlast a power cut too.
                    let mut file = file?;
                    file.write_all(&content)?;
                    file.sync_all()?;
                    tenax_disk::sync_parent(&path)?;
                    tenax_disk::sync_parent(&folder)?;
                    return Ok(path);
                }
            }
        }
        Err(io::ErrorKind::AlreadyExists.into())
    });
    saved.await
}

/// Reads the file that the model calls `path`, within the file tools' bounds. The error is for the model.
pub async fn load(sandbox: &Sandbox, path: &str, largest: usize) -> Result<Document, String> {
    in_sandbox(sandbox, path, "tools.read_paths", move |path| {
        let mut content = Vec::new();
        match open_to_read(path)?.take(largest as u64 + 1).read_to_end(&mut content)? {
            0 => Err(io::Error::other("the file is empty")),
            size if size > largest => Err(io::Error::other(format!(
                "this chat takes files of up to {}; compress or split it",
                megabytes(largest)
            ))),
            _ => {
                let name = safe_name(&path.file_name().unwrap_or_default().to_string_lossy());
                Ok(Document { name, content })
            }
        }
    })
    .await
}
