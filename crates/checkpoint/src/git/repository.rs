//! Finding a repository and its git folders.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::dir::Dir;

const MAX_POINTER_SIZE: u64 = 8192;
const MAX_CONFIG_SIZE: u64 = 1_000_000;

/// A git repository's working tree.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Repository {
    /// The canonical path of the working tree's top folder.
    pub root: PathBuf,
    /// The canonical path of `.git`, or of a submodule's git folder, or of a linked worktree's git
    /// folder and then the common one. The last is the repository's identity.
    pub git_dirs: Vec<PathBuf>,
}

impl Repository {
    /// Finds the repository that `folder` is in, looking no higher than `ceiling`.
    ///
    /// A `.git` file counts only if the git folder that it names points back at it, as those of
    /// worktrees and submodules do. So writing such a file lays no claim to another repository.
    pub fn holding(folder: &Path, ceiling: &Path) -> Option<Self> {
        let (folder, ceiling) = (folder.canonicalize().ok()?, ceiling.canonicalize().ok()?);
        folder.ancestors().take_while(|root| root.starts_with(&ceiling)).find_map(|root| {
            let git = GitDirs::open(&Dir::open(root).ok()?, root)?;
            Some(Self { root: root.into(), git_dirs: git.paths })
        })
    }
}

/// The open git folders of one working tree.
pub(crate) struct GitDirs {
    /// The folder with the working tree's HEAD and index.
    pub own: Dir,
    common: Option<Dir>,
    paths: Vec<PathBuf>,
}

impl GitDirs {
    /// Opens them if `dir`, whose canonical path is `root`, is the top of a working tree.
    pub fn open(dir: &Dir, root: &Path) -> Option<Self> {
        let dot_git = root.join(".git");
        if let Ok(own) = dir.child(Path::new(".git")) {
            return Some(Self { own, common: None, paths: vec![dot_git] });
        }
        let path = resolve(root, dir.read(".git", MAX_POINTER_SIZE)?.strip_prefix(b"gitdir:")?)?;
        let own = Dir::open(&path).ok()?;
        if let Some(pointer) = own.read("gitdir", MAX_POINTER_SIZE) {
            let common_path = path.parent().filter(|it| it.ends_with("worktrees"))?.parent()?.to_owned();
            let common = Some(Dir::open(&common_path).ok()?);
            let points_back = resolve(&path, &pointer)? == dot_git;
            return points_back.then(|| Self { own, common, paths: vec![path, common_path] });
        }
        let config = own.read("config", MAX_CONFIG_SIZE)?;
        let worktree = config.split(|byte| *byte == b'\n').find_map(|line| {
            let value = line.trim_ascii().strip_prefix(b"worktree = ")?;
            Some(value.strip_prefix(b"\"").and_then(|it| it.strip_suffix(b"\"")).unwrap_or(value))
        })?;
        (resolve(&path, worktree)? == root).then(|| Self { own, common: None, paths: vec![path] })
    }

    /// The folder with the branches and `info/exclude`.
    pub fn common(&self) -> &Dir {
        self.common.as_ref().unwrap_or(&self.own)
    }
}

fn resolve(base: &Path, pointer: &[u8]) -> Option<PathBuf> {
    base.join(OsStr::from_bytes(pointer.trim_ascii())).canonicalize().ok()
}
