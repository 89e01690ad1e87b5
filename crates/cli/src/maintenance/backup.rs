//! `tenax backup` and `tenax restore`.

use std::fmt::Display;
use std::fs::{self, DirBuilder};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use jiff::Timestamp;
use tenax_config::Installation;
use tenax_core::text::listed;
use tenax_store::{Location, OpenError};
use tenax_tools::GUEST_FOLDERS;

use super::archive::{self, DATABASE, WORKSPACE};
use super::with_spinner;
use crate::daemon::Daemon;

/// The folders of work that a backup takes, if it is asked to.
#[derive(Clone, Copy)]
pub struct Extras {
    pub workspace: bool,
    /// The folders of members and webhook routes.
    pub members: bool,
}

impl Extras {
    /// Lists the folders, each with its name in the archive.
    fn folders(self, installation: &Installation) -> Result<Vec<(&'static str, PathBuf)>> {
        let mut folders = Vec::new();
        if self.workspace {
            folders.push((WORKSPACE, installation.tools()?.folder().to_owned()));
        }
        if self.members {
            folders.extend(GUEST_FOLDERS.map(|name| (name, installation.home.root().join(name))));
        }
        Ok(folders)
    }

    fn left_out(self) -> String {
        let parts = [
            (!self.workspace).then_some("the workspace (--workspace takes it)"),
            (!self.members).then_some("the folders of members and routes (--members takes them)"),
            Some(
                "checkpoints, the HOME of your commands, webhook sessions' files, logins, and Matrix's keys",
            ),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
    }
}

/// Writes a backup. Only the file's path goes to standard output, so that a script can use it.
pub async fn back_up(installation: &Installation, wanted: Option<PathBuf>, extras: Extras) -> Result<()> {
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
    let folders = extras.folders(installation)?;
    let unread = with_spinner(format!("Backing up {database}"), async {
        database.snapshot(&snapshot).await?;
        archive::write(&file, &snapshot, home, &folders).with_context(unwritable)
    })
    .await?;
    eprintln!("Left out: {}.", extras.left_out());
    if !unread.is_empty() {
        let paths: Vec<_> = unread.iter().map(|path| format!("{path:?}")).collect();
        eprintln!("Also left out, since they can't be read: {}.", listed(&paths, 20));
    }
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
    // The settings that were just put back may name the workspace and the database.
    let installation = Installation::find()?;
    let has = |name: &str| scratch.path().join(name).is_dir();
    for (name, place) in (Extras { workspace: has(WORKSPACE), members: true }).folders(&installation)? {
        if has(name) {
            restore_work(&scratch.path().join(name), &place)
                .with_context(|| format!("{} can't be restored", place.display()))?;
        }
    }
    tenax_disk::sync_file_system(home).with_context(|| format!("{} can't be written", home.display()))?;
    let database = installation.database()?;
    let kept = with_spinner(format!("Restoring {database}"), database.restore(&snapshot)).await?;
    println!("Restored {database}.");
    println!("Tenax goes on from the moment of the backup, so what it has done since may be done again.");
    println!("Every browser is signed out of the dashboard. `tenax dashboard` signs one in.");
    if let Some(kept) = kept {
        println!("What it held is kept in {}.", kept.display());
    }
    Ok(())
}

/// Restores a folder of work if its place is missing or empty. Otherwise the backup's is put in the home, since
/// old files mixed into newer work would do harm.
fn restore_work(saved: &Path, place: &Path) -> io::Result<()> {
    if fs::rename(saved, place).is_ok() {
        println!("Restored {}.", place.display());
        return Ok(());
    }
    let (name, home) = (saved.file_name().unwrap_or_default(), saved.ancestors().nth(2).unwrap_or(saved));
    let aside =
        home.join(format!("{}-restored-{}", name.display(), Timestamp::now().strftime("%Y%m%d-%H%M%S")));
    fs::rename(saved, &aside)?;
    println!(
        "Left {} as it is, since it is not empty or is on another disk. The backup's is in {}.",
        place.display(),
        aside.display()
    );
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
