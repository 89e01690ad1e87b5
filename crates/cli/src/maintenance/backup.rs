//! `tenax backup` and `tenax restore`.

use std::fmt::Display;
use std::fs::{self, DirBuilder};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use jiff::Timestamp;
use tenax_config::Installation;
use tenax_store::{Location, OpenError};

use super::archive::{self, DATABASE};
use super::with_spinner;
use crate::daemon::Daemon;

/// Writes a backup. Only the file's path goes to standard output, so that a script can use it.
pub async fn back_up(installation: &Installation, wanted: Option<PathBuf>) -> Result<()> {
    let home = installation.home.root();
    let mut file = std::path::absolute(wanted.unwrap_or_else(|| home.join("backups/")))?;
    if file.is_dir() || file.to_string_lossy().ends_with('/') {
        file.push(Timestamp::now().strftime("tenax-%Y%m%d-%H%M%S.tar.gz").to_string());
    }
    ensure!(!file.exists(), "{} exists already; name a new file", file.display());
    ensure!(!is_database(&file), "a backup is an archive and not a database; end its name in .tar.gz");
    let unwritable =
        || format!("{} can't be written; name a place with room where you may write", file.display());
    let folder = file.parent().with_context(unwritable)?;
    DirBuilder::new().recursive(true).mode(0o700).create(folder).with_context(unwritable)?;

    // Beside the backup, since the home's disk may be the one that is full.
    let scratch = tempfile::tempdir_in(folder).with_context(unwritable)?;
    let (database, snapshot) = (installation.database()?, scratch.path().join(DATABASE));
    with_spinner(format!("Backing up {database}"), async {
        database.snapshot(&snapshot).await?;
        archive::write(&file, &snapshot, home).with_context(unwritable)
    })
    .await?;
    eprintln!("The backup holds your keys and all history, so keep it private. It is in:");
    println!("{}", file.display());
    Ok(())
}

pub async fn restore(installation: &Installation, file: &Path) -> Result<()> {
    ensure!(Daemon::find(installation).await?.is_none(), "the daemon is running; stop it first");
    installation.home.create()?;
    let home = installation.home.root();
    let scratch = tempfile::tempdir_in(home)?;
    let snapshot = scratch.path().join(DATABASE);
    ensure!(file.is_file(), "there is no file {}; name one that `tenax backup` wrote", file.display());
    let refusal = |cause: &dyn Display| {
        let file = file.display();
        anyhow!(
            "nothing was restored, since {file} is no whole backup, or the home has no room for it ({cause})"
        )
    };
    let checked = async {
        match is_database(file) {
            true => Location::sqlite(file).snapshot(&snapshot).await?,
            false => archive::unpack(file, scratch.path())
                .map_err(|cause| OpenError::Inaccessible { path: file.into(), cause })?,
        }
        Location::sqlite(&snapshot).verify().await
    };
    match checked.await {
        Ok(_) => {}
        Err(OpenError::Inaccessible { cause, .. }) => return Err(refusal(&cause)),
        Err(OpenError::Unusable { cause, .. }) => return Err(refusal(&cause)),
        Err(OpenError::TooNew(_)) => return Err(OpenError::TooNew(file.into()).into()),
        Err(_) => return Err(refusal(&"it holds no database of Tenax's")),
    }

    for name in archive::owners_files(scratch.path())? {
        restore_if_missing(&scratch.path().join(&name), &home.join(&name))
            .with_context(|| format!("{name} can't be restored"))?;
    }
    // The settings that were just put back may name it.
    let database = Installation::find()?.database()?;
    let kept = with_spinner(format!("Restoring {database}"), database.restore(&snapshot)).await?;
    println!("Restored {database}.");
    println!("Tenax goes on from the moment of the backup, so what it has done since may be done again.");
    println!("Every browser is signed out of the dashboard. `tenax dashboard` signs one in.");
    if let Some(kept) = kept {
        println!("What it held is kept in {}.", kept.display());
    }
    Ok(())
}

fn is_database(file: &Path) -> bool {
    file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("db"))
}

/// Restores a file only if it is missing, because a key that has been changed since is more likely right than
/// the old one.
fn restore_if_missing(saved: &Path, place: &Path) -> io::Result<()> {
    if place.symlink_metadata().is_err() {
        fs::rename(saved, place)?;
        println!("Restored {}.", place.display());
    } else if saved.symlink_metadata()?.is_dir() && place.is_dir() {
        for entry in fs::read_dir(saved)? {
            let entry = entry?;
            restore_if_missing(&entry.path(), &place.join(entry.file_name()))?;
        }
    } else if fs::read(saved).ok() != fs::read(place).ok() {
        println!(
            "Left {} as it is. It differs from the backup's, which `tar -xzf` takes out.",
            place.display()
        );
    }
    Ok(())
}
