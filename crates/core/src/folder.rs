//! The folder in which a chat, a goal or a turn works.

use serde::{Deserialize, Serialize};

/// A working folder, as it was found when somebody chose it.
///
/// Its repository is looked up only then, so that no command can widen its own rights by rewriting `.git`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Folder {
    /// Its path from the chat's workspace, which is empty for the workspace itself. It is absolute
    /// for a folder in `tools.write_paths`.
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

    /// Returns the path that identifies its git repository, if it is in one.
    pub fn repository(&self) -> Option<&str> {
        self.git_dirs.last().map(String::as_str)
    }
}
