//! Carrying out a plan.
//!
//! Read-only folders are unlocked, what must go is removed from the bottom up, what must come back is
//! written from the top down, and folders get their final modes. Each step looks at the disk first, and
//! accepts any state that an interrupted run could have left.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};

use rustix::fs::FileType;

use crate::dir::{self, Dir};
use crate::disk::{self, OWNER_ALL};
use crate::entry::{Entry, State};
use crate::error::Error;
use crate::name::{self, Name};
use crate::plan::{Left, Plan, Reason, Step};
use crate::store::Store;

/// What came of a plan's steps. The paths that the plan itself left alone are not repeated here.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Restored {
    /// The paths that are now as planned, whether this run or an interrupted one did it, sorted.
    pub restored: Vec<PathBuf>,
    /// The paths that could not be put back, sorted.
    pub failed: Vec<Left>,
}

impl From<io::Error> for Reason {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::DirectoryNotEmpty => Self::NotEmpty,
            // A file or link has taken the place of a folder above the path.
            _ if dir::is_absence(&error) => Self::ChangedByOthers,
            _ => Self::Failed(error.to_string()),
        }
    }
}

pub(crate) fn restore(store: &Store, folder: &Path, plan: &Plan) -> Result<Restored, Error> {
    let (_, root) = dir::open_root(folder)?;
    check(store, plan)?;
    let mut failed = BTreeMap::new();
    let modes = final_modes(plan);
    for path in modes.keys() {
        // If a folder stays locked, the steps in it report that.
        unlock(&root, path).ok();
    }
    for step in plan.steps.iter().rev() {
        if let Err(reason) = clear(&root, step) {
            failed.insert(&*step.path, reason);
        }
    }
    for step in &plan.steps {
        if !failed.contains_key(&*step.path)
            && let Err(reason) = put_back(store, &root, step)
        {
            failed.insert(&*step.path, reason);
        }
    }
    let touched = plan.restores().flat_map(|path| path.ancestors().skip(1)).chain(modes.keys().copied());
    for path in touched.collect::<BTreeSet<_>>().into_iter().rev() {
        if let Err(error) = finish_folder(&root, path, modes.get(path).copied())
            && !dir::is_absence(&error)
        {
            failed.entry(path).or_insert(error.into());
        }
    }
    Ok(Restored {
        restored: plan.restores().filter(|path| !failed.contains_key(path)).map(Path::to_owned).collect(),
        failed: failed.into_iter().map(|(path, reason)| Left { path: path.into(), reason }).collect(),
    })
}

/// Refuses a plan before anything is removed, if its paths are not safe or its contents are gone.
fn check(store: &Store, plan: &Plan) -> Result<(), Error> {
    for step in &plan.steps {
        if name::normalize(&step.path).is_none() || step.path.iter().any(|part| Name::new(part).is_git()) {
            return Err(Error::Damaged);
        } else if let Some(hash) = step.target.as_ref().and_then(Entry::stored)
            && !store.contains(hash)?
        {
            return Err(Error::Missing);
        }
    }
    Ok(())
}

/// The mode that each of the plan's folders ends with. One that can't be removed keeps the mode it had.
fn final_modes(plan: &Plan) -> BTreeMap<&Path, u32> {
    let steps = plan.steps.iter().filter_map(|step| {
        step.target.iter().chain(&step.now).find_map(|entry| match entry.state {
            State::Folder { mode } => Some((&*step.path, mode)),
            _ => None,
        })
    });
    plan.read_only.iter().map(|(path, mode)| (&**path, *mode)).chain(steps).collect()
}

/// Lets the owner change what is in the folder at `path`.
fn unlock(root: &Dir, path: &Path) -> io::Result<()> {
    if path.as_os_str().is_empty() {
        return root.set_mode(root.mode()? | OWNER_ALL);
    }
    let (parent, name) = root.parent_of(path)?;
    let stat = parent.stat(name)?;
    if stat.kind == FileType::Directory && stat.mode & OWNER_ALL != OWNER_ALL {
        parent.set_child_mode(name, stat.mode | OWNER_ALL)?;
    }
    Ok(())
}

/// Removes what is at the step's path, unless the target can simply be renamed over it.
fn clear(root: &Dir, step: &Step) -> Result<(), Reason> {
    let (dir, name) = match root.parent_of(&step.path) {
        Err(error) if dir::is_absence(&error) => return Ok(()),
        opened => opened?,
    };
    disk::remove_file(&dir, &disk::temporary_name(name)).ok();
    let (Some(now), Some(stat)) = (step.now.as_ref().filter(|_| is_cleared(step)), disk::stat(&dir, name)?)
    else {
        return Ok(());
    };
    if now.is_folder() && stat.kind == FileType::Directory {
        Ok(disk::remove_folder(&dir, name, &step.caches)?)
    } else if disk::matches(&dir, name, &stat, now)? {
        Ok(disk::remove_file(&dir, name)?)
    } else if step.target.is_none() {
        Err(Reason::ChangedByOthers)
    } else {
        // It may already be the target, which `put_back` finds out.
        Ok(())
    }
}

/// Whether the path is empty between the two passes.
fn is_cleared(step: &Step) -> bool {
    step.now
        .as_ref()
        .zip(step.target.as_ref())
        .is_none_or(|(now, target)| now.is_folder() != target.is_folder())
}

fn put_back(store: &Store, root: &Dir, step: &Step) -> Result<(), Reason> {
    let (Some(target), Some(parent), Some(name)) = (&step.target, step.path.parent(), step.path.file_name())
    else {
        return Ok(());
    };
    let dir = if is_cleared(step) { disk::make_folders(root, parent)? } else { root.descend(parent)? };
    let name = Path::new(name);
    match (disk::stat(&dir, name)?, &step.now) {
        (None, _) if is_cleared(step) => {}
        (Some(stat), _) if target.is_folder() && stat.kind == FileType::Directory => return Ok(()),
        (Some(stat), Some(now)) if disk::matches(&dir, name, &stat, now)? => {}
        (Some(stat), _) if disk::matches(&dir, name, &stat, target)? => return Ok(()),
        _ => return Err(Reason::ChangedByOthers),
    }
    match &target.state {
        State::Folder { mode } => {
            rustix::fs::mkdirat(&dir, name, dir::permissions(mode | OWNER_ALL)).map_err(io::Error::from)?
        }
        State::Link { target } => disk::write_link(&dir, name, target)?,
        State::File { mode, .. } => {
            let bytes = store.contents(target.stored().ok_or(Reason::NotStored)?);
            disk::write_file(&dir, name, *mode, &bytes.map_err(|error| Reason::Failed(error.to_string()))?)?;
        }
    }
    Ok(())
}

/// Gives a folder its final mode, if the plan has one for it, and makes the changes in it durable.
fn finish_folder(root: &Dir, path: &Path, mode: Option<u32>) -> io::Result<()> {
    let dir = root.descend(path)?;
    if let Some(mode) = mode
        && mode != dir.mode()?
    {
        dir.set_mode(mode)?;
    }
    dir.sync()
}
