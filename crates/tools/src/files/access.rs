//! The way in which every file tool reaches a file.

use std::io;
use std::path::Path;

use parking_lot::Mutex;
use tenax_core::text::headline;
use tenax_sandbox::command::ShellState;
use tenax_sandbox::{Purpose, Sandbox};

/// The lock under which a file is changed, so that one session's edit can't undo another's.
pub static WRITE_LOCK: Mutex<()> = Mutex::new(());

/// Runs `work` on the file that the model calls `path`. `setting` is the one that would allow it.
pub async fn in_sandbox<T: Send + 'static>(
    sandbox: &Sandbox,
    path: &str,
    setting: &str,
    work: impl FnOnce(&Path) -> io::Result<T> + Send + 'static,
) -> Result<T, String> {
    let resolved = ShellState::resolve(sandbox, path);
    // Nobody is asked to approve a reviewer's reads. So where the kernel enforces no sandbox, they are kept
    // within the working folder here.
    let bound = (sandbox.is_for_review() && !sandbox.is_enforced()).then(|| sandbox.folder().to_owned());
    let is_beside_folder = resolved.starts_with(sandbox.workspace())
        && !resolved.starts_with(sandbox.folder())
        || sandbox.folder() != sandbox.workspace() && path.starts_with("..");
    let worked = sandbox.confine(Purpose::Files, move || match bound {
        Some(folder) if !resolved.canonicalize()?.starts_with(&folder) => {
            Err(io::Error::other("it is outside the folder"))
        }
        _ => work(&resolved),
    });
    worked.await.map_err(|cause| {
        let path = headline(path, 300);
        if cause.kind() == io::ErrorKind::PermissionDenied && is_beside_folder {
            format!("{path}: permission denied. Outside the working folder, the workspace can only be read.")
        } else if cause.kind() == io::ErrorKind::PermissionDenied && sandbox.is_enforced() {
            format!(
                "{path}: permission denied. If it is outside the sandbox, the user can add it to {setting}."
            )
        } else {
            format!("{path}: {cause}.")
        }
    })
}
