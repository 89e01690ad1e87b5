//! Narrowing a sandbox to one folder of its workspace.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use tenax_core::folder::Folder;
use tenax_core::text::{headline, nearest};

use crate::sandbox::Sandbox;

/// The most entries of a folder that are searched for a name like the one that was typed.
const MOST_NEIGHBOURS: usize = 1000;

/// A reason why a folder can't be worked in.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FolderError {
    #[error("There is no folder \"{typed}\" in {workspace}. {}", cure(.nearest))]
    Missing { typed: String, workspace: PathBuf, nearest: Option<String> },
    #[error("{0} is a file. Name the folder that it is in.")]
    NotAFolder(PathBuf),
    #[error("{path} is outside the workspace, {workspace}. To work there, add it to tools.write_paths.")]
    Outside { path: PathBuf, workspace: PathBuf },
    #[error("{0} is neither in your own folder nor shared with this chat. An owner can give it with /share.")]
    NotShared(PathBuf),
    #[error("The name of {0} is not UTF-8. Rename it, or choose another folder.")]
    BadName(PathBuf),
    #[error(
        "The folder {0} is gone, or has become a link. Bring it back, or choose another with /cd or a new goal."
    )]
    Gone(PathBuf),
}

fn cure(nearest: &Option<String>) -> String {
    match nearest {
        Some(name) => format!("Did you mean {name}?"),
        None => "Ask me to make it first.".to_owned(),
    }
}

impl Sandbox {
    /// Finds the folder that a person has typed, starting from the workspace. Its git directories are left empty.
    pub fn find_folder(&self, typed: &str) -> Result<Folder, FolderError> {
        let workspace = self.workspace();
        let path = match (typed, typed.strip_prefix("~/").zip(self.policy.paths.user_home.as_ref())) {
            ("" | "." | "/" | "~", _) => workspace.to_owned(),
            (_, Some((rest, user_home))) => self.resolve(typed, user_home.join(rest))?,
            (_, None) => self.resolve(typed, workspace.join(typed)).or_else(|error| {
                self.in_shared(typed).map_or(Err(error), |path| self.resolve(typed, path))
            })?,
        };
        let text =
            |part: &Path| part.to_str().map(str::to_owned).ok_or_else(|| FolderError::BadName(path.clone()));
        let name = text(path.strip_prefix(workspace).unwrap_or(&path))?;
        Ok(Folder { name, path: text(&path)?, git_dirs: Vec::new() })
    }

    /// Returns the same sandbox working in `folder`. The rest of the workspace can then only be read,
    /// apart from the folder's git directories.
    pub fn in_folder(&self, folder: &Folder) -> Result<Self, FolderError> {
        // A shared folder goes by its path, since its name starts from the workspace of whoever chose it.
        let path = match self.is_shared(Path::new(&folder.path)) {
            true => PathBuf::from(&folder.path),
            false => self.workspace().join(&folder.name),
        };
        if path == self.workspace() {
            return Ok(self.clone());
        }
        if !path.canonicalize().is_ok_and(|real| real == path && real.is_dir()) {
            return Err(FolderError::Gone(path));
        }
        self.ensure_writable(&path)?;
        let git_dirs = folder
            .git_dirs
            .iter()
            .map(PathBuf::from)
            .filter(|dir| dir.starts_with(self.workspace()) || self.is_shared(dir));
        Ok(self.narrowed(path, git_dirs.collect()))
    }

    /// Returns the highest folder in which to look for the repository of `path`. One that also holds
    /// Tenax's home, as a repository of dotfiles does, is nobody's project.
    pub fn repository_ceiling<'a>(&self, path: &'a Path) -> &'a Path {
        path.ancestors().take_while(|above| !self.home().starts_with(above)).last().unwrap_or(path)
    }

    /// Returns the path that `typed` stands for, if it begins with the last name of a shared folder.
    fn in_shared(&self, typed: &str) -> Option<PathBuf> {
        let (first, rest) = typed.split_once('/').unwrap_or((typed, ""));
        let is_named = |name: &OsStr| name.to_string_lossy().to_lowercase() == first.to_lowercase();
        Some(self.shared.iter().find(|folder| folder.file_name().is_some_and(is_named))?.join(rest))
    }

    fn is_shared(&self, path: &Path) -> bool {
        self.shared.iter().any(|folder| path.starts_with(folder))
    }

    /// Follows the links in `path`. A phone capitalises a name, so one that differs only in case will do.
    fn resolve(&self, typed: &str, path: PathBuf) -> Result<PathBuf, FolderError> {
        let found = path.canonicalize().or_else(|_| {
            let (wanted, neighbours) =
                (path.file_name().unwrap_or_default().to_string_lossy(), self.neighbours(&path));
            let mut same = neighbours.iter().filter(|name| name.to_lowercase() == wanted.to_lowercase());
            let only = same.next().filter(|_| same.next().is_none());
            only.and_then(|name| path.with_file_name(name).canonicalize().ok()).ok_or_else(|| {
                let like = nearest(&wanted, neighbours.iter().map(String::as_str));
                FolderError::Missing {
                    typed: headline(typed, 100),
                    workspace: self.workspace().to_owned(),
                    nearest: like.map(|name| Path::new(typed).with_file_name(name).display().to_string()),
                }
            })
        })?;
        self.ensure_writable(&found)?;
        if found.is_dir() { Ok(found) } else { Err(FolderError::NotAFolder(found)) }
    }

    /// Lists the visible folders beside `path`, if it is in a place that may be worked in.
    fn neighbours(&self, path: &Path) -> Vec<String> {
        let parent = path.parent().and_then(|parent| parent.canonicalize().ok());
        let entries =
            parent.filter(|it| self.ensure_writable(it).is_ok()).and_then(|it| fs::read_dir(it).ok());
        let entries = entries.into_iter().flatten().flatten().take(MOST_NEIGHBOURS);
        let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
        folders
            .filter_map(|entry| entry.file_name().into_string().ok())
            .filter(|it| !it.starts_with('.'))
            .collect()
    }

    fn ensure_writable(&self, path: &Path) -> Result<(), FolderError> {
        let mut roots = self
            .account
            .allowance
            .write_paths
            .iter()
            .chain(&self.shared)
            .map(PathBuf::as_path)
            .chain([self.workspace()]);
        match roots.any(|root| path.starts_with(root)) {
            true => Ok(()),
            false if !self.account.is_owner() => Err(FolderError::NotShared(path.to_owned())),
            false => {
                Err(FolderError::Outside { path: path.to_owned(), workspace: self.workspace().to_owned() })
            }
        }
    }
}
