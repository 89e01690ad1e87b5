//! The folders in which a chat, a goal or a turn works.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::principal::Principal;

/// A working folder, as it was found when somebody chose it.
///
/// Its repository is looked up only then, so that no command can widen its own rights by rewriting `.git`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Folder {
    /// Its path from the workspace of whoever chose it, which is empty for that workspace itself. It is
    /// absolute for a folder outside, such as one in `tools.write_paths`.
    pub name: String,
    /// Its absolute path.
    pub path: String,
    /// The git directories that it belongs to. The last is the one that all worktrees of the repository share.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub git_dirs: Vec<String>,
}

impl Folder {
    pub fn is_workspace(&self) -> bool {
        self.name.is_empty()
    }

    /// Returns the sentence that says what can't be written from this folder, unless it is the whole workspace.
    pub fn limits(&self) -> Option<&'static str> {
        if self.is_workspace() {
            None
        } else if Path::new(&self.name).is_relative() {
            Some("The rest of the workspace can be read but not written.")
        } else {
            Some("It is outside the workspace, which can be read but not written.")
        }
    }

    /// Returns the path that identifies its git repository, if it is in one.
    pub fn repository(&self) -> Option<&str> {
        self.git_dirs.last().map(String::as_str)
    }
}

/// The folders that belong to a chat, and pass from one of its sessions to the next.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Folders {
    /// What `/cd` chose, for the owners and for each member.
    chosen: Vec<(Principal, Folder)>,
    /// The absolute paths that `/share` has given to the chat's members.
    pub shared: Vec<String>,
}

impl Folders {
    pub fn chosen_by(&self, principal: &Principal) -> Option<&Folder> {
        self.chosen.iter().find(|(it, _)| it == principal).map(|(_, folder)| folder)
    }

    pub fn choose(&mut self, principal: Principal, folder: Option<Folder>) {
        self.chosen.retain(|(it, _)| *it != principal);
        self.chosen.extend(folder.map(|folder| (principal, folder)));
    }

    pub fn is_shared(&self, folder: &Folder) -> bool {
        self.shared.iter().any(|shared| Path::new(&folder.path).starts_with(shared))
    }

    /// Returns whether a folder that a member chose lies in their own, or is still shared.
    pub fn is_open_to_member(&self, folder: &Folder) -> bool {
        Path::new(&folder.name).is_relative() || self.is_shared(folder)
    }

    /// Takes back the shared `paths`, and sends the members who worked in them back to their own folders.
    pub fn unshare(&mut self, paths: &[String]) {
        self.shared.retain(|path| !paths.contains(path));
        let is_taken_back =
            |folder: &Folder| paths.iter().any(|path| Path::new(&folder.path).starts_with(path));
        self.chosen.retain(|(principal, folder)| *principal == Principal::Owner || !is_taken_back(folder));
    }
}
