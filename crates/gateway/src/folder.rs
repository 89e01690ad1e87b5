//! Choosing the folder in which a chat or a goal works.

use std::fs;
use std::path::Path;

use tenax_checkpoint::Repository;
use tenax_core::author::Author;
use tenax_core::folder::Folder;
use tenax_core::goal::Goal;
use tenax_core::session::Session;
use tenax_tools::{Tools, ToolsError};

use crate::refusal::Refusal;
use crate::services::Services;
use crate::session::SessionTx;

/// The most entries of a folder among which a repository is looked for.
const MOST_SEARCHED: usize = 200;

/// Returns the tools of the session's open turn, whose rights are those of `author`. A child gets its parent's.
pub fn tools_of(services: &Services, session: &Session, author: &Author) -> Result<Tools, ToolsError> {
    in_folder(in_workspace(services, session, author)?, session.working_folder())
}

/// Returns the tools that a turn of `author`'s would have now.
pub fn tools_for(services: &Services, session: &Session, author: &Author) -> Result<Tools, ToolsError> {
    in_folder(
        in_workspace(services, session, author)?,
        session.folder_for(author, session.active_goal().map(Goal::id)),
    )
}

/// Returns the tools of `author` in their whole workspace.
pub fn in_workspace(services: &Services, session: &Session, author: &Author) -> Result<Tools, ToolsError> {
    let workspace = services.platforms.terms(&session.chat).workspace;
    let tools = services.tools().for_session(
        session.parent.map_or(session.id, |it| it.session),
        author,
        &workspace,
    )?;
    Ok(if author.is_owner() { tools } else { tools.with_shared(&session.folders.shared) })
}

fn in_folder(tools: Tools, folder: Option<&Folder>) -> Result<Tools, ToolsError> {
    folder.map_or(Ok(tools.clone()), |folder| tools.in_folder(folder))
}

/// Finds the folder that was `typed`, or else the one that its author has chosen, together with its repository.
pub fn find(tx: &SessionTx<'_>, typed: Option<&str>) -> Result<Folder, Refusal> {
    let name = typed.unwrap_or(chosen_name(tx));
    let tools = in_workspace(tx.services(), tx.session(), &tx.author())
        .map_err(|cause| Refusal::NoWorkspace(cause.to_string()))?;
    let folder = tools.sandbox().find_folder(name)?;
    let path = Path::new(&folder.path);
    let repository = Repository::holding(path, tools.sandbox().repository_ceiling(path));
    let git_dirs = repository.into_iter().flat_map(|it| it.git_dirs).map(|dir| dir.display().to_string());
    Ok(Folder { git_dirs: git_dirs.collect(), ..folder })
}

/// Returns the name of the folder that the transaction's author has chosen, which is empty for their workspace.
pub fn chosen_name<'a>(tx: &'a SessionTx<'_>) -> &'a str {
    chosen(tx).map_or("", |folder| &folder.name)
}

fn chosen<'a>(tx: &'a SessionTx<'_>) -> Option<&'a Folder> {
    tx.session().folders.chosen_by(&tx.author().principal())
}

/// Returns whether one of the folders right inside `folder` is a git repository.
pub fn holds_repository(folder: &Folder) -> bool {
    let entries = fs::read_dir(&folder.path).into_iter().flatten().flatten();
    entries.take(MOST_SEARCHED).any(|entry| entry.path().join(".git").exists())
}

/// Carries out `/cd`, and returns its answer.
pub fn change(tx: &mut SessionTx<'_>, typed: &str) -> Result<String, Refusal> {
    if typed.is_empty() {
        let tools = tools_for(tx.services(), tx.session(), &tx.author());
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
    let above = chosen(tx).filter(|_| typed == "..").map(|folder| format!("{}/..", folder.name));
    let folder = find(tx, Some(above.as_deref().unwrap_or(typed)))?;
    let author = tx.author();
    let who = if author.is_owner() { "This chat now works" } else { "You now work" };
    let mut answer = format!("{who} in {}.", folder.path);
    if let Some(limits) = folder.limits().filter(|_| author.is_owner()) {
        answer += &format!(" {limits}");
    }
    if let Some(goals) =
        tx.session().unfinished_goal().and_then(|goal| goal.folder()).filter(|it| it.path != folder.path)
    {
        answer += &format!(" Its unfinished goal stays in {}.", goals.path);
    }
    tx.folders_mut().choose(author.principal(), Some(folder));
    Ok(answer)
}
