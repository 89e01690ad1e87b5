//! A folder for each principal in a session, where its shell's state and long outputs are kept between calls.
//! Its commands can read it but not write it, so nothing in it can have been swapped for a link.

use std::fs::{self, DirBuilder, File};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

const OUTPUTS_KEPT: usize = 16;

/// The directory in which one session's shell state and long outputs are kept.
#[derive(Clone, Debug)]
pub struct SessionDir(PathBuf);

impl SessionDir {
    pub(crate) fn at(path: PathBuf) -> Self {
        Self(path)
    }

    pub(crate) fn path(&self) -> &Path {
        &self.0
    }

    pub(crate) fn read(&self, name: &str) -> Option<Vec<u8>> {
        fs::read(self.0.join(name)).ok()
    }

    /// Replaces a file. A crash leaves the old content or the new.
    pub(crate) fn write(&self, name: &str, content: &[u8]) -> io::Result<()> {
        self.create()?;
        let draft = self.0.join(format!("{name}.new"));
        fs::write(&draft, content)?;
        fs::rename(draft, self.0.join(name))
    }

    /// Creates an empty file for a long output, and removes the oldest if there are too many.
    pub(crate) fn new_output(&self) -> io::Result<(File, PathBuf)> {
        self.create()?;
        let mut outputs: Vec<_> =
            entries(&self.0).filter(|(_, path)| path.extension().is_some_and(|it| it == "txt")).collect();
        outputs.sort();
        outputs.iter().rev().skip(OUTPUTS_KEPT - 1).try_for_each(|(_, path)| fs::remove_file(path))?;
        let file = tempfile::Builder::new().prefix("output-").suffix(".txt").tempfile_in(&self.0)?;
        Ok(file.keep()?)
    }

    /// Removes the directories of all sessions that have not changed for `age`.
    pub async fn prune_all(&self, age: Duration) {
        let own = self.0.clone();
        let pruned = tokio::task::spawn_blocking(move || {
            for (changed, path) in own.parent().into_iter().flat_map(entries) {
                if changed.elapsed().is_ok_and(|unchanged| unchanged > age) {
                    fs::remove_dir_all(path).ok();
                }
            }
        });
        pruned.await.ok();
    }

    pub(crate) fn create(&self) -> io::Result<()> {
        DirBuilder::new().recursive(true).mode(0o700).create(&self.0)
    }
}

/// Lists what is in `folder`, with the time at which each entry last changed.
fn entries(folder: &Path) -> impl Iterator<Item = (SystemTime, PathBuf)> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|entry| Some((entry.metadata().ok()?.modified().ok()?, entry.path())))
}
