//! Choosing the folder in which a chat or a goal works.

use std::fs;
use std::path::Path;

use tenax_checkpoint::Repository;
use tenax_core::folder::Folder;
use tenax_core::session::Session;
use tenax_tools::{Tools, ToolsError};

use crate::refusal::Refusal;
use crate::services::Services;
use crate::session::SessionTx;

/// The most entries of a folder among which a repository is looked for.
const MOST_SEARCHED: usize = 200;

/// Returns the tools of the session's open turn, or else of its next. A child gets its parent's.
pub fn tools_of(services: &Services, session: &Session) -> Result<Tools, ToolsError> {
    let tools = in_workspace(services, session)?;
    session.working_folder().map_or(Ok(tools.clone()), |folder| tools.in_folder(folder))
}

fn in_workspace(services: &Services, session: &Session) -> Result<Tools, ToolsError> {
    let workspace = services.platforms.terms(&session.chat).workspace;
    services.tools.for_session(session.parent.unwrap_or(session.id), &workspace)
}

/// Finds the folder that was `typed`, or else the chat's own, together with its repository.
pub fn find(tx: &SessionTx<'_>, typed: Option<&str>) -> Result<Folder, Refusal> {
    let name = typed.or(tx.session().folder.as_ref().map(|folder| folder.name.as_str())).unwrap_or_default();
    let tools =
        in_workspace(tx.services(), tx.session()).map_err(|cause| Refusal::NoWorkspace(cause.to_string()))?;
    let folder = tools.sandbox().find_folder(name)?;
    let path = Path::new(&folder.path);
    let repository = Repository::holding(path, tools.sandbox().repository_ceiling(path));
    let git_dirs = repository.into_iter().flat_map(|it| it.git_dirs).map(|dir| dir.display().to_string());
    Ok(Folder { git_dirs: git_dirs.collect(), ..folder })
}

/// Returns whether one of the folders right inside `folder` is a git repository.
pub fn holds_repository(folder: &Folder) -> bool {
    let entries = fs::read_dir(&folder.path).into_iter().flatten().flatten();
    entries.take(MOST_SEARCHED).any(|entry| entry.path().join(".git").exists())
}

/// Carries out `/cd`, and returns its answer.
pub fn change(tx: &mut SessionTx<'_>, typed: &str) -> Result<String, Refusal> {
    if typed.is_empty() {
        let tools = tools_of(tx.services(), tx.session());
        let place = tools.map_or_else(
            |cause| cause.to_string(),
            |tools| format!("Working in {}", tools.folder().display()),
        );
        return Ok(format!(
            "{place}\n/cd <folder> chooses a folder of the workspace, and /cd . the whole of it."
        ));
    }
    tx.ensure_idle("change the folder")?;
    // Names start from the workspace, so `..` could only be refused, and people mean the folder above this one.
    let above =
        tx.session().folder.as_ref().filter(|_| typed == "..").map(|folder| format!("{}/..", folder.name));
    let folder = find(tx, Some(above.as_deref().unwrap_or(typed)))?;
    let mut answer = format!("This chat now works in {}.", folder.path);
    if !folder.is_workspace() {
        answer += " The rest of the workspace can be read but not written.";
    }
    if let Some(goals) =
        tx.session().unfinished_goal().and_then(|goal| goal.folder()).filter(|it| it.name != folder.name)
    {
        answer += &format!(" Its unfinished goal stays in {}.", goals.path);
    }
    tx.set_folder(Some(folder));
    Ok(answer)
}
